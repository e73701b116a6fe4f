//! Rules for objects that cannot be changed in place, and so are deleted and created again.

use k8s_openapi::api::core::v1::Pod;
use serde_json::Value;
use skerry_kubernetes::object::{CRD, ObjectKey, items, text};
use skerry_kubernetes::{ApiError, ApiResult, WriteMode};

use super::api::Api;

pub const CLAIM: &str = "PersistentVolumeClaim";
pub const VOLUME: &str = "PersistentVolume";

/// Says who created an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Creator {
    /// An add-on created it.
    Addon,
    /// It was there before an add-on took it over.
    Other,
}

/// A pod that mounts a claim, and so keeps it from being deleted.
pub struct ClaimUser {
    pub pod: ObjectKey,
    /// Whether a controller would create the pod again.
    pub has_controller: bool,
}

/// Returns whether a change was refused only because of the object as it is now, so that the server would take the
/// same object as a new one.
pub async fn would_help(api: &Api, object: &Value, manager: &str, refusal: &ApiError) -> ApiResult<bool> {
    let is_immutable = refusal.is_immutable_field();
    if !(refusal.status == Some(422) || (is_immutable && matches!(refusal.status, Some(400 | 403)))) {
        return Ok(false);
    }
    // The server validates an object before it finds that the name is taken.
    match api.client.create(object, manager, WriteMode::DryRun).await {
        Ok(_) | Err(ApiError { status: Some(409), .. }) => Ok(true),
        Err(unanswered @ ApiError { status: None, .. }) => Err(unanswered),
        // The old object still holds its ports and its share of a quota.
        Err(error) => Ok(is_immutable && error.is_allocation_conflict()),
    }
}

/// Returns the claim that a volume is bound to, or the reverse. A volume cannot be deleted before its claim, nor
/// serve a new one.
pub fn bound_to(live: &Value) -> Option<ObjectKey> {
    if text(live, "/status/phase") != "Bound" {
        return None;
    }
    let key = ObjectKey::of(live);
    if key.is(VOLUME) {
        Some(ObjectKey {
            api_version: "v1".into(),
            kind: CLAIM.into(),
            namespace: Some(text(live, "/spec/claimRef/namespace").into()),
            name: text(live, "/spec/claimRef/name").into(),
        })
    } else if key.is(CLAIM) {
        let name = text(live, "/spec/volumeName").into();
        Some(ObjectKey { api_version: "v1".into(), kind: VOLUME.into(), namespace: None, name })
    } else {
        None
    }
}

/// Returns the pods that mount a claim. For an object of another kind there are none.
pub async fn claim_users(api: &Api, key: &ObjectKey) -> ApiResult<Vec<ClaimUser>> {
    let Some(namespace) = key.namespace.as_deref().filter(|_| key.is(CLAIM)) else { return Ok(Vec::new()) };
    let pods = api.client.list::<Pod>(namespace, "").await?;
    let is_claim = |volume: &Value| text(volume, "/persistentVolumeClaim/claimName") == key.name;
    let users =
        pods.iter().filter(|pod| items(pod, "/spec/volumes").iter().any(is_claim)).map(|pod| ClaimUser {
            pod: ObjectKey::of_item("v1", "Pod", pod),
            has_controller: !items(pod, "/metadata/ownerReferences").is_empty(),
        });
    Ok(users.collect())
}

/// If Skerry does not replace the object itself, returns a remedy that says what the user has to delete, and why.
pub async fn blocker(api: &Api, key: &ObjectKey, creator: Creator) -> ApiResult<Option<String>> {
    let reason = if key.is(CRD) || key.is("Namespace") {
        "deleting it would take other objects along"
    } else if creator == Creator::Other && !key.is("Job") {
        "it was there before the add-on"
    } else {
        let bare = claim_users(api, key).await?.into_iter().find(|user| !user.has_controller);
        return Ok(bare.map(|user| {
            format!("Delete {}, which uses it and has no controller, and apply again.", user.pod)
        }));
    };
    Ok(Some(format!("Skerry does not replace it, since {reason}. Delete it yourself, and apply again.")))
}

/// Returns a clause about what else a replacement brings with it, which may be empty.
pub fn consequence(key: &ObjectKey) -> &'static str {
    match key.kind.as_str() {
        _ if !key.is_builtin() => ", and its controller may delete what it has made for it",
        CLAIM => ", and the pods that use it restart",
        "StatefulSet" => ", and any claims that it keeps stay as they are",
        "Service" => ", and its addresses may change",
        _ => "",
    }
}
