//! Decides when a cluster's lifetime is over, and makes sure that its user is warned first.

use super::state::Lifecycle;

/// How long before the end the user is warned.
const WARNING_SECONDS: i64 = 600;
/// How long the user has to react to a warning that comes late.
const GRACE_SECONDS: i64 = 300;
/// A keeper that is later than this was asleep, or not running.
const PUNCTUAL_SECONDS: i64 = 15;

/// What is to be done about a cluster's expiry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpiryAction {
    /// Warn the user that the end is near.
    Warn,
    /// Move the end to after a grace period and warn the user, since nobody could have seen a warning in time.
    Postpone,
    /// Go back to the original end, since the clock that caused a postponement has been set back.
    UndoPostponement,
    /// Request the deletion of the cluster.
    Delete,
}

/// Returns what is to be done at `now`, if anything.
pub fn decide(lifecycle: &Lifecycle, now: i64) -> Option<ExpiryAction> {
    if lifecycle.deletion.is_requested {
        return None;
    }
    let expiry = lifecycle.lifetime.expiry?;
    let left = expiry.at - now;
    let is_long = expiry.at - expiry.since > WARNING_SECONDS;
    let missed_warning = is_long && !expiry.is_announced && left < GRACE_SECONDS;
    if expiry.postponed_from.is_some() && left > GRACE_SECONDS + PUNCTUAL_SECONDS {
        Some(ExpiryAction::UndoPostponement)
    } else if left < -PUNCTUAL_SECONDS || missed_warning {
        Some(ExpiryAction::Postpone)
    } else if left <= 0 {
        Some(ExpiryAction::Delete)
    } else if left <= WARNING_SECONDS && !expiry.is_announced {
        Some(ExpiryAction::Warn)
    } else {
        None
    }
}

/// Records in `lifecycle` what [`decide`] asks for, and returns that. Warning the user is left to the caller.
pub fn advance(lifecycle: &mut Lifecycle, now: i64) -> Option<ExpiryAction> {
    let action = decide(lifecycle, now)?;
    let expiry = lifecycle.lifetime.expiry.as_mut()?;
    match action {
        ExpiryAction::Warn => expiry.is_announced = true,
        ExpiryAction::Postpone => {
            expiry.postponed_from.get_or_insert(expiry.at);
            expiry.at = now + GRACE_SECONDS;
            expiry.is_announced = true;
        }
        ExpiryAction::UndoPostponement => {
            expiry.at = expiry.postponed_from.take()?;
            expiry.is_announced = false;
        }
        ExpiryAction::Delete => lifecycle.deletion.is_requested = true,
    }
    Some(action)
}

#[cfg(test)]
mod tests {
    use super::ExpiryAction::{Delete, Postpone, UndoPostponement, Warn};
    use super::*;
    use crate::spec::values::Seconds;

    fn living_for(seconds: u32) -> Lifecycle {
        let mut lifecycle = Lifecycle::default();
        lifecycle.live_for(Some(Seconds(seconds)), 0);
        lifecycle
    }

    #[test]
    fn waking_just_before_the_end_still_gives_time_to_react() {
        let long = living_for(3600);
        assert_eq!([2999, 3000, 3590].map(|now| decide(&long, now)), [None, Some(Warn), Some(Postpone)]);
        let short = living_for(20);
        assert_eq!([1, 20, 60].map(|now| decide(&short, now)), [Warn, Delete, Postpone].map(Some));
    }

    #[test]
    fn the_user_is_warned_once_and_the_deletion_is_requested_once() {
        let mut lifecycle = living_for(3600);
        let actions = [3000, 3001, 3600, 3601].map(|now| advance(&mut lifecycle, now));
        assert_eq!(actions, [Some(Warn), None, Some(Delete), None]);
        assert!(lifecycle.deletion.is_due(3601));
    }

    #[test]
    fn a_clock_that_jumps_ahead_and_back_costs_no_lifetime() {
        let mut lifecycle = living_for(3600);
        let actions = [90_000, 100].map(|now| advance(&mut lifecycle, now));
        assert_eq!(actions, [Some(Postpone), Some(UndoPostponement)]);
        assert_eq!(lifecycle, living_for(3600));
    }
}
