//! Whether a connection is fit to run clusters.

use serde::Serialize;
use specta::Type;

use crate::error::{Code, Error};
use crate::spec::values::release::Release;

/// What is about to be asked of the connection.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    /// The number of nodes that are about to start.
    pub new_nodes: u32,
    /// The release that they will run, if that is known.
    pub release: Option<Release>,
}

impl Demand {
    /// The demand for a check that is not about a particular cluster.
    pub const TYPICAL: Self = Self { new_nodes: 3, release: None };
}

/// The result of checking a connection.
#[derive(Clone, Debug, Default, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    /// What answers, such as `Docker 28.2`. It is absent when nothing does.
    pub engine: Option<String>,
    /// The memory of the host, where there is one.
    pub memory: Option<MemoryUse>,
    /// The result of each check.
    pub findings: Vec<Finding>,
}

/// How much of a host's memory is in use.
#[derive(Clone, Copy, Debug, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct MemoryUse {
    /// The memory that is in use.
    pub used_bytes: u64,
    /// All the memory that the host has.
    pub total_bytes: u64,
}

/// How serious a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The check passed.
    Ok,
    /// The work can go ahead, but may not go well.
    Warning,
    /// The work cannot go ahead.
    Error,
}

/// The result of one check.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Finding {
    /// The name of the check, for people.
    pub check: String,
    /// How serious the result is.
    pub level: Level,
    /// What was found.
    pub message: String,
    /// What the user can do about it, unless the check passed.
    pub remedy: Option<String>,
}

impl Finding {
    /// Makes the finding of a check that passed.
    pub fn ok(check: &str, message: impl Into<String>) -> Self {
        Self { check: check.into(), level: Level::Ok, message: message.into(), remedy: None }
    }

    /// Makes the finding of a check that found something wrong.
    pub fn problem(check: &str, level: Level, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { check: check.into(), level, message: message.into(), remedy: Some(remedy.into()) }
    }

    /// Makes the finding of a check that ended in an error.
    pub fn failed(check: &str, error: Error) -> Self {
        Self { check: check.into(), level: Level::Error, message: error.message, remedy: error.remedy }
    }
}

impl Diagnosis {
    /// Returns the first finding that rules the work out, as an error.
    pub fn blocker(&self) -> Option<Error> {
        let finding = self.findings.iter().find(|finding| finding.level == Level::Error)?;
        Some(Error { remedy: finding.remedy.clone(), ..Error::new(Code::HostUnfit, &finding.message) })
    }

    /// Returns each warning together with its remedy.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let warnings = self.findings.iter().filter(|finding| finding.level == Level::Warning);
        warnings
            .map(|finding| format!("{} {}", finding.message, finding.remedy.as_deref().unwrap_or_default()))
    }
}
