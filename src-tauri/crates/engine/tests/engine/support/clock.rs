//! A time of day that moves only when a test moves it.

use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
use skerry_engine::Clock;

/// A clock that stands still. It starts long ago, so that any use of the real clock shows.
pub struct FakeClock {
    seconds: AtomicI64,
}

impl FakeClock {
    pub fn new() -> Self {
        Self { seconds: AtomicI64::new(1_000_000_000) }
    }

    /// Moves the clock on, or back if `seconds` is negative.
    pub fn advance(&self, seconds: i64) {
        self.seconds.fetch_add(seconds, Ordering::SeqCst);
    }

    /// Returns the time that is `seconds` from now, as the engine writes an expiry.
    pub fn in_seconds(&self, seconds: i64) -> Option<String> {
        Some(Timestamp::from_second(self.now().as_second() + seconds).unwrap().to_string())
    }
}

impl Clock for FakeClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_second(self.seconds.load(Ordering::SeqCst)).unwrap()
    }
}
