//! Sizes and durations as people type them.

use std::{fmt, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::error::ValueError;
use crate::text::{quoted, serde_as_text, typed_as};

/// The number of bytes in a mebibyte.
pub const MIB: u64 = 1 << 20;
/// The number of bytes in a gibibyte.
pub const GIB: u64 = 1 << 30;

/// Splits a leading unsigned decimal number from what follows it.
fn leading_number(text: &str) -> Option<(f64, &str)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    Some((text[..end].parse().ok()?, text[end..].trim_start()))
}

/// A size of memory or of a disk, in bytes. Every unit is binary, since memory is sold so: `2 GB` is `2Gi`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ByteSize(pub u64);

impl ByteSize {
    /// Returns the size rounded for reading, such as `1.5 GiB`.
    pub fn rounded(self) -> String {
        match self.0 {
            bytes if bytes >= GIB => format!("{} GiB", (bytes as f64 / GIB as f64 * 10.0).round() / 10.0),
            bytes => format!("{} MiB", (bytes + MIB / 2) / MIB),
        }
    }
}

impl FromStr for ByteSize {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let unreadable =
            || ValueError::new(format!("{} is not a size.", quoted(text)), "Write it like 2Gi or 512Mi.");
        let (number, unit) = leading_number(text.trim()).ok_or_else(unreadable)?;
        let scale = match unit.to_lowercase().as_str() {
            "k" | "ki" | "kb" | "kib" => 1 << 10,
            "m" | "mi" | "mb" | "mib" => MIB,
            "g" | "gi" | "gb" | "gib" => GIB,
            "t" | "ti" | "tb" | "tib" => GIB << 10,
            "" => {
                let remedy = format!("Write {number}Gi or {number}Mi.");
                return Err(ValueError::new(format!("The size {} has no unit.", quoted(text)), remedy));
            }
            _ => return Err(unreadable()),
        };
        let mebibytes = (number * scale as f64 / MIB as f64).round() as u64;
        let too_large = || {
            ValueError::new(format!("{} is too large a size.", quoted(text)), "Write it like 2Gi or 512Mi.")
        };
        mebibytes.checked_mul(MIB).map(Self).ok_or_else(too_large)
    }
}

impl fmt::Display for ByteSize {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            bytes if bytes > 0 && bytes.is_multiple_of(GIB) => write!(formatter, "{}Gi", bytes / GIB),
            bytes => write!(formatter, "{}Mi", bytes / MIB),
        }
    }
}

serde_as_text!(ByteSize);

/// A number of processor cores, held in thousandths. It is serialised as a number of cores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Cores(pub u32);

impl From<f64> for Cores {
    fn from(cores: f64) -> Self {
        Self((cores * 1000.0).round() as u32)
    }
}

impl From<Cores> for f64 {
    fn from(cores: Cores) -> Self {
        f64::from(cores.0) / 1000.0
    }
}

impl FromStr for Cores {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        match leading_number(text.trim()) {
            Some((cores, "" | "core" | "cores")) => Ok(cores.into()),
            Some((thousandths, "m")) => Ok((thousandths / 1000.0).into()),
            _ => Err(ValueError::new(
                format!("{} is not a number of cores.", quoted(text)),
                "Write it like 2, 0.5 or 500m.",
            )),
        }
    }
}

impl fmt::Display for Cores {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        f64::from(*self).fmt(formatter)
    }
}

typed_as!(Cores, u32);

/// A length of time in whole seconds, such as `90m` or `1h30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seconds(pub u32);

/// The seconds in each unit of time, with the names that it is read by. The first name is the one that is written.
const TIME_UNITS: [(u32, &[&str]); 4] = [
    (86_400, &["d", "day", "days"]),
    (3_600, &["h", "hr", "hrs", "hour", "hours"]),
    (60, &["m", "min", "mins", "minute", "minutes"]),
    (1, &["s", "sec", "secs", "second", "seconds"]),
];

impl From<Seconds> for Duration {
    fn from(seconds: Seconds) -> Self {
        Self::from_secs(seconds.0.into())
    }
}

impl FromStr for Seconds {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let unreadable = || {
            ValueError::new(
                format!("{} is not a length of time.", quoted(text)),
                "Give at least a second, with a unit: 90s, 15m or 1h30m.",
            )
        };
        let lowered = text.trim().to_lowercase();
        let mut rest = lowered.as_str();
        let mut seconds = 0.0;
        while !rest.is_empty() {
            let (number, tail) = leading_number(rest).ok_or_else(unreadable)?;
            let (unit, tail) = tail.split_at(tail.find(|c: char| !c.is_alphabetic()).unwrap_or(tail.len()));
            let (scale, _) =
                TIME_UNITS.iter().find(|(_, names)| names.contains(&unit)).ok_or_else(unreadable)?;
            seconds += number * f64::from(*scale);
            rest = tail.trim_start();
        }
        if seconds > f64::from(u32::MAX) {
            let remedy = format!("Give at most {} days.", u32::MAX / TIME_UNITS[0].0);
            return Err(ValueError::new(format!("{} is too long a time.", quoted(text)), remedy));
        }
        if seconds < 1.0 {
            return Err(unreadable());
        }
        Ok(Self(seconds.round() as u32))
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        for (scale, names) in TIME_UNITS {
            if rest >= scale {
                write!(formatter, "{}{}", rest / scale, names[0])?;
                rest %= scale;
            }
        }
        Ok(())
    }
}

serde_as_text!(Seconds);

/// The processor cores and memory of one node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Type)]
pub struct NodeSize {
    /// The node's share of the processors.
    pub cores: Cores,
    /// The node's memory.
    pub memory: ByteSize,
}

/// Reads a number of nodes. A blank text is refused, and shown as a question mark.
pub fn parse_count(text: &str) -> Result<u32, ValueError> {
    let text = text.trim();
    text.parse().map_err(|_| {
        let shown = if text.is_empty() { "?" } else { text };
        ValueError::new(
            format!("{} is not a number of nodes.", quoted(shown)),
            "Write a whole number, 0 or more.",
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_means_what_people_intend() {
        for text in ["2Gi", "2GiB", "2 GB", "2g", "2048Mi", "2048 mb", " 2.0Gi "] {
            assert_eq!(text.parse(), Ok(ByteSize(2 * GIB)), "{text}");
        }
        assert_eq!("1.5Gi".parse::<ByteSize>().unwrap().to_string(), "1536Mi");
        assert!("2048".parse::<ByteSize>().unwrap_err().message.contains("no unit"));
        for text in ["", "-1Gi", "1,5Gi", "two", "2Gx", "99999999999999999999Ti"] {
            assert!(text.parse::<ByteSize>().is_err(), "{text}");
        }
    }

    #[test]
    fn cores_may_be_fractions() {
        assert_eq!("500m".parse(), Ok(Cores(500)));
        assert_eq!("0.5".parse(), Ok(Cores(500)));
        assert_eq!(Cores(2000).to_string(), "2");
        assert!("NaN".parse::<Cores>().is_err());
    }

    #[test]
    fn durations_add_their_parts() {
        for text in ["90m", "1h30m", "1.5h", "1 h 30 min", "5400s"] {
            assert_eq!(text.parse(), Ok(Seconds(5400)), "{text}");
        }
        assert_eq!(Seconds(5400).to_string(), "1h30m");
        for text in ["", "90", "0s", "1h30", "soon", "99999999d"] {
            assert!(text.parse::<Seconds>().is_err(), "{text}");
        }
        assert_eq!("7000000000000 days".parse::<Seconds>().unwrap_err().remedy, "Give at most 49710 days.");
        assert!("49710 days".parse::<Seconds>().is_ok());
    }
}
