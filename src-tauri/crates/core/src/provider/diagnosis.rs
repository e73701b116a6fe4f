//! Whether a connection is fit to run clusters.

use serde::Serialize;
use specta::Type;

use crate::error::{Code, Error};
use crate::spec::values::release::Release;

/// What is about to be asked of the connection.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub new_nodes: u32,
    pub release: Option<Release>,
}

impl Demand {
    /// For a check that is not about a particular cluster.
    pub const TYPICAL: Self = Self { new_nodes: 3, release: None };
}

#[derive(Clone, Debug, Default, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    /// Such as `Docker 28.2`. Absent when nothing answers.
    pub engine: Option<String>,
    pub memory: Option<MemoryUse>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct MemoryUse {
    pub used_bytes: u64,
    pub total_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Finding {
    pub check: String,
    pub level: Level,
    pub message: String,
    pub remedy: Option<String>,
}

impl Finding {
    pub fn ok(check: &str, message: impl Into<String>) -> Self {
        Self { check: check.into(), level: Level::Ok, message: message.into(), remedy: None }
    }

    pub fn problem(check: &str, level: Level, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { check: check.into(), level, message: message.into(), remedy: Some(remedy.into()) }
    }

    pub fn failed(check: &str, error: Error) -> Self {
        Self { check: check.into(), level: Level::Error, message: error.message, remedy: error.remedy }
    }
}

impl Diagnosis {
    /// The first finding that rules the work out.
    pub fn blocker(&self) -> Option<Error> {
        let finding = self.findings.iter().find(|finding| finding.level == Level::Error)?;
        Some(Error { remedy: finding.remedy.clone(), ..Error::new(Code::HostUnfit, &finding.message) })
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let warnings = self.findings.iter().filter(|finding| finding.level == Level::Warning);
        warnings
            .map(|finding| format!("{} {}", finding.message, finding.remedy.as_deref().unwrap_or_default()))
    }
}
