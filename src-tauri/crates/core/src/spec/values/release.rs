//! Kubernetes releases (`1.34`) and exact versions (`v1.34.3`).

use std::{fmt, str::FromStr};

use crate::error::ValueError;
use crate::text::{quoted, serde_as_text};

/// A minor line of Kubernetes, such as 1.34.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    /// The first number, which has always been 1.
    pub major: u32,
    /// The second number.
    pub minor: u32,
}

impl Release {
    /// Returns the release `1.minor`.
    pub const fn v1(minor: u32) -> Self {
        Self { major: 1, minor }
    }

    /// Returns the release after this one.
    pub fn next(self) -> Self {
        Self { minor: self.minor.saturating_add(1), ..self }
    }

    /// Returns the release of an exact version such as `v1.34.3` or `v1.35.0-rc.1`.
    pub fn of_version(version: &str) -> Option<Self> {
        let (line, patch) = version.trim().split(['-', '+']).next()?.rsplit_once('.')?;
        patch.parse::<u32>().ok().and(line.parse().ok())
    }
}

impl FromStr for Release {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let bare = text.trim().trim_start_matches(['v', 'V']);
        let numbers: Option<Vec<u32>> = bare.split('.').map(|part| part.parse().ok()).collect();
        match numbers.as_deref() {
            Some(&[major, minor]) => Ok(Self { major, minor }),
            Some([major, minor, _]) => Err(ValueError::new(
                format!("{} is an exact version, but a release is a minor line.", quoted(text)),
                format!("Write {major}.{minor}. On Docker, a node image pins the patch."),
            )),
            _ => Err(ValueError::new(format!("{} is not a release.", quoted(text)), "Write it like 1.34.")),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

serde_as_text!(Release);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_minor_lines_and_refuses_patches() {
        assert_eq!("1.30".parse(), Ok(Release::v1(30)));
        assert_eq!(" v1.34 ".parse(), Ok(Release::v1(34)));
        assert!("1.34.3".parse::<Release>().unwrap_err().remedy.starts_with("Write 1.34."));
        assert!("latest".parse::<Release>().is_err());
    }

    #[test]
    fn finds_the_release_of_a_version() {
        assert_eq!(Release::of_version("v1.35.0-rc.1\n"), Some(Release::v1(35)));
        assert_eq!(Release::of_version("v1.34"), None);
    }
}
