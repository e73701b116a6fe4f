//! Spaces out the retries of work that keeps failing.

use serde::{Deserialize, Serialize};

use crate::error::Error;

const FIRST_DELAY_SECONDS: i64 = 10;
const LONGEST_DELAY_SECONDS: i64 = 600;

/// A run of consecutive failures. The delay before the next try doubles with each, up to ten minutes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Backoff {
    /// The number of consecutive failures.
    pub count: u32,
    /// The time from which the work may be tried again.
    pub retry_at: i64,
    /// The error of the last failure.
    pub error: Error,
    /// What kind of failure the last one was.
    #[serde(default, skip_serializing_if = "BackoffCause::is_default")]
    pub cause: BackoffCause,
}

/// The kind of failure that led to a [`Backoff`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum BackoffCause {
    /// The work itself failed.
    #[default]
    Failure,
    /// A member of a ready pool was built, and became unhealthy afterwards.
    UnhealthyMember,
}

impl BackoffCause {
    fn is_default(&self) -> bool {
        *self == Self::Failure
    }
}

impl Backoff {
    /// Returns the back-off after one more failure. `earlier` is the back-off so far, if there is one.
    pub fn after(earlier: Option<&Self>, error: Error, now: i64) -> Self {
        let count = earlier.map_or(0, |earlier| earlier.count);
        let delay = (FIRST_DELAY_SECONDS << count.min(10)).min(LONGEST_DELAY_SECONDS);
        Self { count: count + 1, retry_at: now + delay, error, cause: BackoffCause::Failure }
    }

    /// Returns whether the work may be tried again. A clock that has been set back does not prolong the wait.
    pub fn is_due(&self, now: i64) -> bool {
        !(1..=LONGEST_DELAY_SECONDS).contains(&(self.retry_at - now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Code;

    fn fail(earlier: Option<&Backoff>, now: i64) -> Backoff {
        Backoff::after(earlier, Error::new(Code::Provider, "No."), now)
    }

    #[test]
    fn the_delay_doubles_up_to_ten_minutes() {
        let failures = std::iter::successors(Some(fail(None, 0)), |last| Some(fail(Some(last), 0)));
        let delays: Vec<_> = failures.take(80).map(|backoff| backoff.retry_at).collect();
        assert_eq!(delays[..7], [10, 20, 40, 80, 160, 320, 600]);
        assert_eq!(delays[79], 600);
    }

    #[test]
    fn a_clock_that_was_set_back_does_not_prolong_the_wait() {
        let backoff = fail(None, 5000);
        assert_eq!([5009, 5010, 1000].map(|now| backoff.is_due(now)), [false, true, true]);
    }
}
