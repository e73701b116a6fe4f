//! Says why the hub refuses an object or holds a pod back. All code that looks at the hub's wording is in this file.

use std::time::Duration;

use k8s_openapi::api::core::v1::{Pod, PodCondition};
use kube::ResourceExt;
use skerry_core::text::printable;
use skerry_core::{Code, Error, Result};

/// A quota counts a pod for a moment after it has gone.
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(10);
/// This is time enough for the hub's autoscaler to add a node, or for its provisioner to make a disk.
const SCHEDULING_TIMEOUT: Duration = Duration::from_secs(240);
/// The kubelet tries a pull or a start four times in this while.
pub const START_TIMEOUT: Duration = Duration::from_secs(90);

/// What keeps a node's pod from running.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    pub error: Error,
    /// How long it may last before the node is given up.
    pub timeout: Duration,
}

impl Obstacle {
    fn new(code: Code, message: String, remedy: &str, timeout: Duration) -> Self {
        Self { error: Error::new(code, message).remedy(remedy), timeout }
    }

    /// Returns the obstacle of a pod that could not be made.
    pub fn refused(error: Error) -> Self {
        Self { error, timeout: REFUSAL_TIMEOUT }
    }

    /// Returns the obstacle of a pod whose volume claim has no volume.
    pub fn unbound_claim(name: &str) -> Self {
        Self::new(
            Code::Blocked,
            format!("The volume claim {name} is not bound."),
            "The hub needs a working StorageClass: its default, or the chart's nodes.storageClassName.",
            SCHEDULING_TIMEOUT,
        )
    }

    /// Returns the obstacle that a pod's status tells of, if any.
    pub fn of_pod(pod: &Pod) -> Option<Self> {
        let name = pod.name_any();
        if let Some(verdict) = condition(pod, "PodScheduled").filter(|verdict| verdict.status == "False") {
            let why = verdict.message.as_deref().unwrap_or_default();
            if why.contains("unbound immediate") || why.contains("persistent volumes to bind") {
                return Some(Self::unbound_claim(&name));
            }
            // The rest is about preemption.
            let why = sentence(why.split(". ").next().unwrap_or_default());
            return Some(Self::new(
                Code::Blocked,
                format!("The pod {name} is unschedulable: {why}"),
                "Choose smaller or fewer nodes, or ask the hub's administrator for more room.",
                SCHEDULING_TIMEOUT,
            ));
        }
        let container = pod.status.as_ref()?.container_statuses.as_ref()?.first()?;
        let waiting = container.state.as_ref()?.waiting.as_ref()?;
        let reason = waiting.reason.as_deref()?;
        let why = sentence(waiting.message.as_deref().unwrap_or(reason));
        match reason {
            "ContainerCreating" | "PodInitializing" => None,
            _ if reason.contains("Image") || reason == "RegistryUnavailable" => Some(Self::new(
                Code::ImageUnavailable,
                format!("The hub cannot pull the image {} of {name}: {why}", printable(&container.image)),
                "Ask its administrator to check the chart's nodeImages and nodes.imagePullSecrets.",
                START_TIMEOUT,
            )),
            _ => Some(Self::new(
                Code::Provider,
                format!("The pod {name} cannot start: {why}"),
                "See `kubectl describe` and `kubectl logs` of that pod.",
                START_TIMEOUT,
            )),
        }
    }
}

/// Returns the pod's condition of that type.
pub fn condition<'a>(pod: &'a Pod, kind: &str) -> Option<&'a PodCondition> {
    pod.status.as_ref()?.conditions.iter().flatten().find(|condition| condition.type_ == kind)
}

/// The remedy for a quota without room.
pub const QUOTA_REMEDY: &str = "Choose smaller or fewer nodes, delete other clusters, or ask the hub's administrator to raise the quota.";

/// Converts the result of a request to the hub.
pub trait HubResult<T> {
    /// Names what the request was for. `job` completes the sentence "The operator could not …".
    fn for_job(self, job: &str) -> Result<T>;
}

impl<T> HubResult<T> for kube::Result<T> {
    fn for_job(self, job: &str) -> Result<T> {
        self.map_err(|error| match error {
            kube::Error::Api(status) => refusal(status.code, &status.message, job),
            other => {
                let message = format!("The operator could not {job}: {}", sentence(&other.to_string()));
                Error::new(Code::EngineUnavailable, message).remedy("Check the hub's API server.")
            }
        })
    }
}

fn refusal(status: u16, message: &str, job: &str) -> Error {
    let why = sentence(message.split_once("is forbidden: ").map_or(message, |(_, why)| why));
    let (code, cause, remedy) = match status {
        403 if why.starts_with("failed quota") => (
            Code::Blocked,
            "A quota",
            "Ask the hub's administrator for a LimitRange with defaults, since a control plane has no limits.",
        ),
        403 if why.contains("quota:") => (Code::Blocked, "A quota", QUOTA_REMEDY),
        403 if why.contains("violates PodSecurity") => {
            return Error::new(
                Code::Blocked,
                format!("Pod Security does not let the operator {job}, since node pods are privileged."),
            )
            .remedy("Ask the hub's administrator to label the namespace pod-security.kubernetes.io/enforce=privileged.");
        }
        400 | 403 | 422 => (Code::Blocked, "The hub", "Ask the hub's administrator."),
        _ => {
            return Error::new(Code::Provider, format!("The operator could not {job}: {why}"))
                .remedy("Check the hub's API server.");
        }
    };
    Error::new(code, format!("{cause} does not let the operator {job}: {why}")).remedy(remedy)
}

fn sentence(text: &str) -> String {
    format!("{}.", printable(text.trim().trim_end_matches('.')))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn message(status: Value) -> Option<String> {
        let pod = serde_json::from_value(json!({"metadata": {"name": "a-web-1"}, "status": status})).unwrap();
        Obstacle::of_pod(&pod).map(|obstacle| obstacle.error.message)
    }

    #[test]
    fn a_claim_is_told_from_a_lack_of_room() {
        let unscheduled = |why| {
            message(json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": why}]}))
        };
        assert_eq!(
            unscheduled("0/2 nodes are available: 2 Insufficient cpu. preemption: not helpful.").unwrap(),
            "The pod a-web-1 is unschedulable: 0/2 nodes are available: 2 Insufficient cpu."
        );
        assert_eq!(
            unscheduled("0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims.")
                .unwrap(),
            "The volume claim a-web-1 is not bound."
        );
    }

    #[test]
    fn a_pull_that_fails_is_an_obstacle_and_one_that_runs_is_none() {
        let waiting = |reason| {
            let state = json!({"waiting": {"reason": reason, "message": "not found"}});
            message(json!({"containerStatuses": [{"image": "node:v1.34.3", "state": state}]}))
        };
        assert_eq!(waiting("ContainerCreating"), None);
        assert_eq!(
            waiting("ErrImagePull").unwrap(),
            "The hub cannot pull the image node:v1.34.3 of a-web-1: not found."
        );
        assert!(waiting("CrashLoopBackOff").unwrap().contains("cannot start"));
    }

    #[test]
    fn each_refusal_has_its_own_remedy() {
        let explained =
            |why| refusal(403, &format!("pods \"a\" is forbidden: {why}"), "create a").explanation();
        assert!(explained("exceeded quota: small, requested: pods=1").contains("raise the quota"));
        assert!(explained("failed quota: small: must specify limits.cpu").contains("LimitRange"));
        assert!(explained("violates PodSecurity \"baseline:latest\"").contains("enforce=privileged"));
        assert!(explained("RuntimeClass \"kata\" not found").starts_with("The hub does not let"));
    }
}
