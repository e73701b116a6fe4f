//! Classifies the `provisioningState` and `powerState` of clusters and pools. Nothing else looks at those words.

use serde_json::Value;
use skerry_core::provider::{Activity, ServiceState};

/// What a `provisioningState` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ProvisioningState {
    Succeeded,
    /// The last operation failed or was cancelled.
    Failed,
    Starting,
    Stopping,
    Deleting,
    /// AKS is doing other work, such as creating, scaling or upgrading.
    Working,
}

impl ProvisioningState {
    fn classify(word: &str) -> Self {
        match word.to_lowercase().as_str() {
            "succeeded" => Self::Succeeded,
            "failed" | "canceled" => Self::Failed,
            "starting" => Self::Starting,
            "stopping" => Self::Stopping,
            "deleting" | "deleted" => Self::Deleting,
            _ => Self::Working,
        }
    }

    fn of(properties: &Value) -> Self {
        Self::classify(provisioning_state(properties))
    }

    /// Returns the kind of work that AKS is doing, or `None` if it is doing none.
    fn activity(self) -> Option<Activity> {
        match self {
            Self::Succeeded | Self::Failed => None,
            Self::Stopping => Some(Activity::Stopping),
            Self::Deleting => Some(Activity::Deleting),
            Self::Starting | Self::Working => Some(Activity::Other),
        }
    }
}

fn provisioning_state(properties: &Value) -> &str {
    properties["provisioningState"].as_str().unwrap_or("Succeeded")
}

/// Returns the state of the cluster with these properties. Its pools count too, since work on a pool need not show in
/// the cluster's own state.
pub fn of_cluster(properties: &Value) -> (ServiceState, Activity) {
    let pools = properties["agentPoolProfiles"].as_array().into_iter().flatten();
    let parts: Vec<_> = std::iter::once(properties).chain(pools).collect();
    for part in &parts {
        if let Some(activity) = ProvisioningState::of(part).activity() {
            return (ServiceState::Working(provisioning_state(part).into()), activity);
        }
    }
    let state = if is_stopped(properties) {
        ServiceState::Stopped
    } else if let Some(part) = parts.iter().find(|part| has_failed(part)) {
        ServiceState::Failed(provisioning_state(part).into())
    } else {
        ServiceState::Ready
    };
    (state, Activity::Other)
}

/// Returns whether the last operation on the cluster or pool with these properties did not succeed.
pub fn has_failed(properties: &Value) -> bool {
    ProvisioningState::of(properties) == ProvisioningState::Failed
}

/// Returns whether the machines of the cluster or pool with these properties are switched off.
pub fn is_stopped(properties: &Value) -> bool {
    properties["powerState"]["code"] == "Stopped"
}

/// Returns whether the cluster is stopped, or on its way there or back.
pub fn is_off(state: &ServiceState) -> bool {
    match state {
        ServiceState::Working(word) => {
            matches!(
                ProvisioningState::classify(word),
                ProvisioningState::Stopping | ProvisioningState::Starting
            )
        }
        state => *state == ServiceState::Stopped,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn state(cluster: &str, pool: &str, power: &str) -> (ServiceState, Activity) {
        of_cluster(&json!({
            "provisioningState": cluster,
            "powerState": {"code": power},
            "agentPoolProfiles": [{"provisioningState": pool}],
        }))
    }

    #[test]
    fn work_counts_before_a_stop_and_a_stop_before_a_failure() {
        let working = |word: &str| ServiceState::Working(word.into());
        assert_eq!(state("Succeeded", "Succeeded", "Running"), (ServiceState::Ready, Activity::Other));
        assert_eq!(state("Failed", "Scaling", "Running"), (working("Scaling"), Activity::Other));
        assert_eq!(state("Stopping", "Succeeded", "Stopped"), (working("Stopping"), Activity::Stopping));
        assert_eq!(state("deleting", "Scaling", "Running"), (working("deleting"), Activity::Deleting));
        assert_eq!(state("Failed", "Succeeded", "Stopped").0, ServiceState::Stopped);
        assert_eq!(state("Succeeded", "Canceled", "Running").0, ServiceState::Failed("Canceled".into()));
    }
}
