//! Waits for conditions.

use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// No test is about speed. This is below the limit in `.config/nextest.toml`, so that a failure says what it waited for.
fn timeout() -> Duration {
    let seconds = std::env::var("SKERRY_TEST_WAIT_SECONDS").map_or(180, |seconds| seconds.parse().unwrap());
    Duration::from_secs(seconds)
}

/// Looks until something is found, or returns `None` at the deadline.
pub fn poll<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + timeout();
    let mut pause = FIRST_PAUSE;
    loop {
        let found = look();
        if found.is_some() || Instant::now() > deadline {
            return found;
        }
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 3 / 2);
    }
}

/// Returns what `look` finds, as soon as it finds something.
#[track_caller]
pub fn eventually<T>(what: &str, look: impl FnMut() -> Option<T>) -> T {
    let Some(found) = poll(look) else { panic!("gave up waiting for {what}") };
    found
}

/// Returns as soon as the condition holds.
#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}
