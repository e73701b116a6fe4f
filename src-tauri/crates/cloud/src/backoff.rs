//! The one rule for how long to wait before the next request.

use std::time::Duration;

/// How often a request that failed is sent again.
pub const MAX_RETRIES: u32 = 5;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(500);
const FIRST_POLL_INTERVAL: Duration = Duration::from_millis(200);
const POLL_GROWTH: f32 = 1.5;

/// A series of growing delays. A service that asks for a longer delay gets it.
pub struct RequestBackoff {
    next: Duration,
    growth: Growth,
    count: u32,
}

enum Growth {
    Linear,
    Exponential { max: Duration },
}

impl RequestBackoff {
    /// Returns the delays for repeating a request that failed. Each is half a second longer than the last.
    pub fn for_retries() -> Self {
        Self { next: FIRST_RETRY_DELAY, growth: Growth::Linear, count: 0 }
    }

    /// Returns the delays for watching work. They start short, so that quick work is seen at once, and grow to `max`,
    /// so that slow work costs few requests.
    pub fn for_polling(max: Duration) -> Self {
        Self { next: FIRST_POLL_INTERVAL, growth: Growth::Exponential { max }, count: 0 }
    }

    /// Returns how many delays have been used.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// Uses up the next delay and returns it. `retry_after` is the delay that the service asked for.
    pub fn next_delay(&mut self, retry_after: Option<Duration>) -> Duration {
        let delay = retry_after.unwrap_or_default().max(self.next);
        self.count = self.count.saturating_add(1);
        self.next = match self.growth {
            Growth::Linear => self.next + FIRST_RETRY_DELAY,
            Growth::Exponential { max } => self.next.mul_f32(POLL_GROWTH).min(max),
        };
        delay
    }

    /// Sleeps for the next delay.
    pub async fn wait(&mut self, retry_after: Option<Duration>) {
        tokio::time::sleep(self.next_delay(retry_after)).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn milliseconds(backoff: &mut RequestBackoff) -> [u64; 4] {
        [(); 4].map(|()| (backoff.next_delay(None).as_secs_f64() * 1000.0).round() as u64)
    }

    #[test]
    fn retries_grow_evenly_and_polls_grow_to_their_limit() {
        assert_eq!(milliseconds(&mut RequestBackoff::for_retries()), [500, 1000, 1500, 2000]);
        assert_eq!(
            milliseconds(&mut RequestBackoff::for_polling(Duration::from_millis(500))),
            [200, 300, 450, 500]
        );
    }

    #[test]
    fn a_service_can_lengthen_one_delay_but_not_shorten_it() {
        let mut backoff = RequestBackoff::for_retries();
        assert_eq!(backoff.next_delay(Some(Duration::from_secs(9))), Duration::from_secs(9));
        assert_eq!(backoff.next_delay(Some(Duration::ZERO)), Duration::from_secs(1));
        assert_eq!(backoff.count(), 2);
    }
}
