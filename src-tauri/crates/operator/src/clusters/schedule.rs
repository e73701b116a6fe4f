//! When a cluster is looked at again, and when it is planned again. A look is cheap; a plan renders the add-ons.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::memory::{LastPlan, PlanInputs};

/// How soon a resource is looked at again if the cache was behind. The watch normally comes first.
pub const OUTDATED: Duration = Duration::from_secs(1);
pub const LOOK_INTERVAL: Duration = Duration::from_secs(30);
const RECOVERY_LOOK_INTERVAL: Duration = Duration::from_secs(2);
/// How long a cluster has to recover by itself, as it does from an evicted node pod, before a repair is planned.
const RECOVERY_TIME: Duration = Duration::from_secs(180);
const DRIFT_INTERVAL: Duration = Duration::from_secs(60);
/// A service limits the rate of requests.
const MANAGED_DRIFT_INTERVAL: Duration = Duration::from_secs(300);

pub fn until(time: Timestamp) -> Duration {
    time.duration_since(Timestamp::now()).try_into().unwrap_or_default()
}

/// Returns how long a plan stands if nothing is known to have changed.
pub fn drift_interval(is_managed: bool) -> Duration {
    if is_managed { MANAGED_DRIFT_INTERVAL } else { DRIFT_INTERVAL }
}

/// Returns the delay after a plan could not be made. It starts short, since `kubectl apply` may be about to create
/// the missing Secret.
pub fn delay_after_failures(failures: u32) -> Duration {
    Duration::from_secs(1 << failures.min(6)).min(DRIFT_INTERVAL)
}

/// What is known of a cluster at one look.
pub struct Look<'a> {
    pub last_plan: Option<&'a LastPlan>,
    pub inputs: &'a PlanInputs,
    /// The reason of its Ready condition.
    pub health: &'a str,
    pub has_changed_source: bool,
    pub unwell_since: Option<Instant>,
    /// Whether its status is about its present spec, and no operation on it has been cut short.
    pub is_settled: bool,
}

impl Look<'_> {
    fn is_recovering(&self) -> bool {
        self.unwell_since.is_some_and(|since| since.elapsed() < RECOVERY_TIME)
    }

    pub fn needs_plan(&self) -> bool {
        if !self.is_settled || self.has_changed_source {
            return true;
        }
        match self.last_plan {
            Some(last) if last.inputs != *self.inputs => true,
            // A change that could not be planned, or had to wait, while the cluster was down may be possible now.
            Some(last) => {
                !self.is_recovering() && (last.next <= Instant::now() || last.health != self.health)
            }
            None => !self.is_recovering(),
        }
    }
}

/// Returns how long to wait before the next look. It varies, so that clusters that were made together drift apart.
pub fn next_look(next_plan: Option<Instant>, unwell_since: Option<Instant>, is_managed: bool) -> Duration {
    let is_recovering = unwell_since.is_some_and(|since| since.elapsed() < RECOVERY_TIME);
    if is_recovering {
        return if is_managed { LOOK_INTERVAL / 3 } else { RECOVERY_LOOK_INTERVAL };
    }
    let usual = LOOK_INTERVAL.mul_f32(0.8 + 0.4 * fastrand::f32());
    next_plan.map_or(usual, |next| usual.min(next.saturating_duration_since(Instant::now())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inputs(generation: i64) -> PlanInputs {
        PlanInputs { generation: Some(generation), labels: [].into(), annotations: [].into() }
    }

    #[test]
    fn a_cluster_gets_time_to_recover_unless_its_resource_changes() {
        let (same, edited) = (inputs(1), inputs(2));
        let last =
            LastPlan { inputs: same.clone(), health: "Usable".into(), next: Instant::now(), failures: 0 };
        let look = |inputs, unwell_since| Look {
            last_plan: Some(&last),
            inputs,
            health: "Degraded",
            has_changed_source: false,
            unwell_since,
            is_settled: true,
        };
        assert!(!look(&same, Some(Instant::now())).needs_plan());
        assert!(look(&edited, Some(Instant::now())).needs_plan());
        assert!(look(&same, None).needs_plan());
    }
}
