//! Judges objects by their status, as the cluster reports it.

use serde_json::Value;
use skerry_kubernetes::object::{CRD, ObjectKey, items, text};
use skerry_kubernetes::{ApiResult, in_parallel};

use crate::cluster::api::Api;

/// The health of an object, ordered from the best to the worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Healthy,
    /// It is not healthy yet, for this reason.
    Waiting(String),
    /// It has failed for this reason, and waiting would not help.
    Failed(String),
}

fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    items(object, "/status/conditions").iter().find(|condition| condition["type"] == kind)
}

/// Returns whether the status condition of this type is true.
pub fn has_condition(object: &Value, kind: &str) -> bool {
    condition(object, kind).is_some_and(|condition| condition["status"] == "True")
}

/// Judges one object. Of a kind that is not known here, only the condition `Ready` counts, if it has one.
pub fn health_of(key: &ObjectKey, object: &Value) -> Health {
    let number = |pointer: &str| object.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
    let healthy_if = |is_done: bool, reason: &str| {
        if is_done { Health::Healthy } else { Health::Waiting(format!("{key} {reason}")) }
    };
    let is_observed = number("/status/observedGeneration") >= number("/metadata/generation");
    let rollout = |ready: u64, wanted: u64, is_replaced: bool| {
        healthy_if(
            is_observed && is_replaced && ready >= wanted,
            &format!("has {ready} of {wanted} pods ready"),
        )
    };
    // With these, old pods stay until someone deletes them.
    let keeps_old = text(object, "/spec/updateStrategy/type") == "OnDelete"
        || number("/spec/updateStrategy/rollingUpdate/partition") > 0;
    let wanted = number("/spec/replicas");
    let updated = number("/status/updatedReplicas");
    match Some(key.kind.as_str()).filter(|kind| key.is(kind)) {
        Some(CRD) => healthy_if(has_condition(object, "Established"), "is not established"),
        Some("APIService") => healthy_if(has_condition(object, "Available"), "is not available"),
        Some("Deployment") => {
            let is_replaced = object["spec"]["paused"] == true
                || (updated >= wanted && number("/status/replicas") == updated);
            rollout(number("/status/availableReplicas").min(updated), wanted, is_replaced)
        }
        Some("StatefulSet") => {
            rollout(number("/status/readyReplicas"), wanted, keeps_old || updated >= wanted)
        }
        Some("DaemonSet") => {
            let wanted = number("/status/desiredNumberScheduled");
            rollout(
                number("/status/numberAvailable"),
                wanted,
                keeps_old || number("/status/updatedNumberScheduled") >= wanted,
            )
        }
        Some("Job") if has_condition(object, "Failed") => Health::Failed(format!("{key} has failed")),
        Some("Job") => healthy_if(
            has_condition(object, "Complete") || object["spec"]["suspend"] == true,
            "is not complete",
        ),
        Some("Pod") if text(object, "/status/phase") == "Failed" => {
            Health::Failed(format!("{key} has failed"))
        }
        Some("Pod") => healthy_if(
            has_condition(object, "Ready") || text(object, "/status/phase") == "Succeeded",
            "is not ready",
        ),
        _ => {
            healthy_if(condition(object, "Ready").is_none() || has_condition(object, "Ready"), "is not ready")
        }
    }
}

/// Reads those of the objects that can be unhealthy, and returns the worst health among them.
pub async fn worst_health(api: &Api, keys: &[ObjectKey]) -> ApiResult<Health> {
    let has_health =
        |key: &&ObjectKey| key.runs_pods() || key.is(CRD) || key.is("APIService") || !key.is_builtin();
    let checks = keys.iter().filter(has_health).map(|key| async move {
        ApiResult::Ok(match api.client.get(key).await? {
            Some(object) => health_of(key, &object),
            // A Job that has finished may have been deleted.
            None if key.is("Job") => Health::Healthy,
            None => Health::Waiting(format!("{key} is missing")),
        })
    });
    Ok(in_parallel(checks).await?.into_iter().max().unwrap_or(Health::Healthy))
}
