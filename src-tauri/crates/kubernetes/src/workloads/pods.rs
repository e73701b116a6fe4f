//! Answers questions about a single pod.

use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::ResourceExt;
use kube::core::{Selector, SelectorExt};

/// Returns the name of the node to which the pod is assigned.
pub fn node_of(pod: &Pod) -> Option<&str> {
    pod.spec.as_ref()?.node_name.as_deref()
}

/// Returns `namespace/name`.
pub fn full_name(object: &impl ResourceExt) -> String {
    format!("{}/{}", object.namespace().unwrap_or_default(), object.name_any())
}

/// Returns whether the pod runs or is yet to run.
pub fn is_active(pod: &Pod) -> bool {
    !matches!(pod.status.as_ref().and_then(|status| status.phase.as_deref()), Some("Succeeded" | "Failed"))
}

/// Returns whether a drain evicts the pod. As with `kubectl drain`, static pods and those of DaemonSets stay.
pub fn is_evictable(pod: &Pod) -> bool {
    is_active(pod) && !pod.owner_references().iter().any(|owner| matches!(&*owner.kind, "DaemonSet" | "Node"))
}

/// Returns whether the budget covers the pod and allows no disruption now.
pub fn is_held_by(pod: &Pod, budget: &PodDisruptionBudget) -> bool {
    // The API server accepts no budget whose selector is invalid.
    let selector = budget.spec.as_ref().and_then(|spec| Selector::try_from(spec.selector.clone()?).ok());
    budget.namespace() == pod.namespace()
        && budget.status.as_ref().is_some_and(|status| serde_json::json!(status)["disruptionsAllowed"] == 0)
        && selector.is_some_and(|selector| selector.matches(pod.labels()))
}
