//! The record of an operation, which is one plan being carried out as a series of timed steps.

use serde::{Deserialize, Serialize};
use skerry_core::lifecycle::operation::{OperationKind, OperationStatus};
use skerry_core::provider::{Step as PlannedStep, StepId};
use skerry_core::{Error, serde_with_unknown};
use specta::Type;

/// A running or past operation on a cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    /// The operation's number in the history of its home.
    pub id: u32,
    /// The name of the cluster.
    pub cluster: String,
    /// What the operation does.
    pub kind: OperationKind,
    /// Who started it.
    pub origin: Origin,
    /// Whether it is running, or how it ended.
    pub status: OperationStatus,
    /// When it started, in RFC 3339.
    pub started_at: String,
    /// How long it took. This is absent while it runs, and if it was interrupted.
    pub duration_ms: Option<u32>,
    /// Whether a cancel would be honoured now.
    pub cancellable: bool,
    /// Whether its failure has been taken off the list of clusters.
    pub dismissed: bool,
    /// The summaries of the plan's actions.
    pub actions: Vec<String>,
    /// The steps that have begun, and while it runs also those that are planned.
    pub steps: Vec<Step>,
    /// What the user was told along the way.
    pub notices: Vec<String>,
    /// Why it did not succeed.
    pub error: Option<Error>,
}

impl Operation {
    /// Returns whether the step with that id has begun.
    pub(crate) fn has_step(&self, id: &StepId) -> bool {
        self.steps
            .iter()
            .any(|step| step.id.as_deref() == Some(id.as_str()) && step.status != StepStatus::Pending)
    }

    /// Returns whether the operation failed, was cancelled or was interrupted in the step with this id.
    pub(crate) fn stopped_in(&self, id: &StepId) -> bool {
        let is_that_step = |step: &&Step| step.id.as_deref() == Some(id.as_str());
        self.steps.iter().filter(is_that_step).any(|step| step.status == StepStatus::Stopped)
    }
}

/// Who started an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(remote = "Self", rename_all = "lowercase")]
pub enum Origin {
    /// The user started it on the command line.
    Cli,
    /// The user started it in the window.
    Window,
    /// The user started it from the tray.
    Tray,
    /// The keeper started it, for an expiry, a ready pool, or what a killed `skerry run` left.
    Keeper,
    /// A change to a followed file was applied without asking.
    File,
    /// A newer Skerry has stored an origin that this one does not know.
    Unknown,
}

serde_with_unknown!(Origin);

/// The progress of one step of an operation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// What programs know the step by, whatever its title says. Steps that were stored before format 7 have none.
    pub id: Option<String>,
    /// The title of the step.
    pub name: String,
    /// How far the step has come.
    pub status: StepStatus,
    /// When it began, counted from the start of the operation.
    pub start_ms: Option<u32>,
    /// How long it took, once it has ended.
    pub duration_ms: Option<u32>,
    /// What it was last reported to be doing.
    pub detail: Option<String>,
    /// How much of it is done, if it is running and that is known.
    pub percent: Option<u8>,
}

/// How far a step has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(remote = "Self", rename_all = "lowercase")]
pub enum StepStatus {
    /// It is planned, and has not begun.
    Pending,
    /// It has begun.
    Running,
    /// It has succeeded.
    Done,
    /// The operation failed, was cancelled or was interrupted in this step.
    Stopped,
    /// A newer Skerry has stored a status that this one does not know.
    Unknown,
}

serde_with_unknown!(StepStatus);

/// One piece of an operation's log.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct LogEntry {
    /// Where the text comes from, such as a node or the plan.
    pub source: String,
    /// The text, which may have many lines.
    pub text: String,
}

impl Step {
    pub(crate) fn pending(planned: &PlannedStep) -> Self {
        Self {
            id: Some(planned.id.to_string()),
            name: planned.title.clone(),
            status: StepStatus::Pending,
            start_ms: None,
            duration_ms: None,
            detail: None,
            percent: None,
        }
    }
}
