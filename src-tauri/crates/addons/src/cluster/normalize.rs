//! Brings rendered objects into the form in which a server would store them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use skerry_kubernetes::ApiResult;
use skerry_kubernetes::object::{CRD, ObjectKey};

use super::api::Api;

/// Files that were saved from a cluster have these fields in their metadata, and a server refuses them.
const SERVER_FIELDS: [&str; 5] =
    ["uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"];

/// Gives `default_namespace` to each object that needs a namespace and has none, and takes the namespace from those
/// whose kind has no namespaces. It also removes the fields that a server sets, and encodes a Secret's `stringData`.
///
/// Where no server knows a kind, its scope comes from a CRD among the objects, or from the list of built-in kinds.
pub async fn normalize(objects: &mut [Value], default_namespace: &str, api: Option<&Api>) -> ApiResult<()> {
    let cluster_wide_kinds: Vec<_> = objects
        .iter()
        .filter(|object| ObjectKey::of(object).is(CRD) && object["spec"]["scope"] == "Cluster")
        .map(|crd| crd["spec"]["names"]["kind"].clone())
        .collect();
    for object in objects {
        let key = ObjectKey::of(object);
        let discovered = match api {
            Some(api) => api.client.is_namespaced(&key).await?,
            None => None,
        };
        let is_namespaced = discovered.unwrap_or_else(|| {
            !key.is_cluster_wide_builtin() && !cluster_wide_kinds.contains(&key.kind.as_str().into())
        });
        if key.is("Secret") {
            fold_string_data(object);
        }
        let Some(metadata) = object["metadata"].as_object_mut() else { continue };
        for field in SERVER_FIELDS {
            metadata.remove(field);
        }
        metadata.remove("namespace");
        if is_namespaced {
            metadata.insert("namespace".into(), key.namespace.as_deref().unwrap_or(default_namespace).into());
        }
    }
    Ok(())
}

/// Moves `stringData` into `data`, as the server would. The server does not track who owns a key that came as
/// `stringData`, and so would never remove one.
fn fold_string_data(secret: &mut Value) {
    let texts = secret["stringData"].as_object().into_iter().flatten();
    let encoded: Option<Vec<_>> = texts
        .map(|(key, value)| Some((key.clone(), BASE64_STANDARD.encode(value.as_str()?).into())))
        .collect();
    let mut data = secret["data"].as_object().cloned().unwrap_or_default();
    if let Some(encoded) = encoded
        && !encoded.is_empty()
        && let Some(fields) = secret.as_object_mut()
    {
        data.extend(encoded);
        fields.remove("stringData");
        fields.insert("data".into(), data.into());
    }
}
