//! The time of day. The engine reads it only through a [`Clock`], and measures durations on tokio's clock, so that a
//! test can control both.

use jiff::Timestamp;

/// A source of the time of day.
pub trait Clock: Send + Sync {
    /// Returns the current time.
    fn now(&self) -> Timestamp;
}

impl dyn Clock {
    /// Returns the current time in seconds since 1970.
    pub(crate) fn seconds(&self) -> i64 {
        self.now().as_second()
    }

    /// Returns the current time in RFC 3339, to the millisecond.
    pub(crate) fn rfc3339(&self) -> String {
        format!("{:.3}", self.now())
    }
}

/// The computer's own clock.
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }
}

/// Returns the time on the computer's own clock, in seconds since 1970.
pub fn unix_time() -> i64 {
    SystemClock.now().as_second()
}

/// Writes seconds since 1970 in RFC 3339. Returns `None` for a time beyond the calendar.
pub fn format_time(seconds: i64) -> Option<String> {
    Some(Timestamp::from_second(seconds).ok()?.to_string())
}

/// Says how long it is until `end` on the computer's own clock, rounded up to the minute, such as `5 h 12 min`.
pub fn time_left(end: &str) -> String {
    let seconds = end.parse::<jiff::Timestamp>().map_or(0, |end| end.as_second() - unix_time());
    match u64::try_from(seconds).unwrap_or(0).div_ceil(60) {
        minutes @ ..60 => format!("{minutes} min"),
        minutes @ ..2880 if minutes.is_multiple_of(60) => format!("{} h", minutes / 60),
        minutes @ ..2880 => format!("{} h {} min", minutes / 60, minutes % 60),
        minutes => format!("{} days", minutes / 1440),
    }
}
