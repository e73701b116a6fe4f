//! Writes a running operation's progress to the store, where every front end reads it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use skerry_core::error::LogError;
use skerry_core::lifecycle::operation::{OperationKind, OperationStatus};
use skerry_core::provider::{Progress, Step as PlannedStep};
use skerry_core::spec::values::Seconds;
use skerry_core::{Code, Error, Result};
use tokio::time::Instant;

use crate::state::operation::{Step, StepStatus};
use crate::state::store::Store;

const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The shortest time between two stored percentages. A download reports far more often than anyone can read.
const PERCENT_INTERVAL: Duration = Duration::from_millis(150);

/// Receives the progress of one operation.
pub struct Recorder {
    store: Arc<Store>,
    id: u32,
    kind: OperationKind,
    started: Instant,
    state: Mutex<RecorderState>,
}

struct RecorderState {
    /// The steps that have begun. The last of them is the current one.
    begun: Vec<Step>,
    /// The steps that are planned, and have not begun.
    planned: Vec<PlannedStep>,
    notices: Vec<String>,
    /// The user's own timeout for the whole operation, which replaces those of its steps.
    timeout: Option<Seconds>,
    cancellable: bool,
    saved: Instant,
}

impl RecorderState {
    fn current(&mut self) -> Option<&mut Step> {
        self.begun.last_mut().filter(|step| step.status == StepStatus::Running)
    }

    fn close_current(&mut self, status: StepStatus, now_ms: u32) {
        if let Some(step) = self.current() {
            step.status = status;
            step.percent = None;
            step.duration_ms = step.start_ms.map(|start| now_ms.saturating_sub(start));
        }
    }

    /// Returns all steps, as front ends show them.
    fn steps(&self) -> Vec<Step> {
        self.begun.iter().cloned().chain(self.planned.iter().map(Step::pending)).collect()
    }
}

impl Recorder {
    pub fn new(
        store: Arc<Store>,
        id: u32,
        kind: OperationKind,
        planned: Vec<PlannedStep>,
        timeout: Option<Seconds>,
    ) -> Self {
        let started = Instant::now();
        let state = RecorderState {
            begun: Vec::new(),
            planned,
            notices: Vec::new(),
            timeout,
            cancellable: kind.is_cancellable(),
            saved: started,
        };
        Self { store, id, kind, started, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, RecorderState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn elapsed_ms(&self) -> u32 {
        self.started.elapsed().as_millis().try_into().unwrap_or(u32::MAX)
    }

    fn update(&self, change: impl FnOnce(&mut RecorderState)) {
        let mut state = self.state();
        change(&mut state);
        state.saved = Instant::now();
        // Lost progress is no reason to stop the work. `end` reports a store that stays broken.
        self.store
            .save_progress(self.id, &state.steps(), &state.notices)
            .or_debug("saving an operation's progress");
    }

    /// Gives up on the remaining steps. What follows is clean-up, which nothing may cut short.
    pub fn abandon(&self) {
        self.update(|state| {
            state.close_current(StepStatus::Stopped, self.elapsed_ms());
            state.planned.clear();
            state.timeout = None;
            state.cancellable = false;
        });
    }

    /// Records how the operation has ended.
    pub fn end(&self, outcome: &Result<()>) -> Result<()> {
        self.abandon();
        let status = match outcome {
            Ok(()) => OperationStatus::Succeeded,
            Err(error) if error.code == Code::Cancelled => OperationStatus::Cancelled,
            Err(_) => OperationStatus::Failed,
        };
        match outcome {
            Ok(()) => tracing::info!(duration_ms = self.elapsed_ms(), "the operation succeeded"),
            // The message is only in the history, since that of an add-on may quote a chart's values.
            Err(error) => tracing::warn!(?status, code = ?error.code, "the operation did not succeed"),
        }
        self.store.end_operation(self.id, status, Some(self.elapsed_ms()), outcome.as_ref().err())
    }

    fn timeout_error(&self, timeout: Seconds) -> Error {
        let place = match self.state().current() {
            Some(Step { name, detail: Some(detail), .. }) => format!(" at “{name}” ({detail})"),
            Some(Step { name, .. }) => format!(" at “{name}”"),
            None => String::new(),
        };
        let is_create = self.kind == OperationKind::Create;
        let means = if is_create { "--timeout or timeouts.create" } else { "--timeout on the command line" };
        Error::new(Code::Timeout, format!("Gave up after {timeout}{place}."))
            .remedy(format!("Run `skerry doctor`. On a slow machine, allow more time with {means}."))
    }
}

impl Progress for Recorder {
    fn begin(&self, title: &str) {
        self.begin_step(&PlannedStep::from(title));
    }

    fn begin_step(&self, step: &PlannedStep) {
        tracing::info!(step = %step.id, "beginning a step");
        self.update(|state| {
            // Steps that were planned before this one have turned out not to be needed.
            if let Some(index) = state.planned.iter().position(|planned| planned.id == step.id) {
                state.planned.drain(..=index);
            }
            state.begun.push(Step {
                status: StepStatus::Running,
                start_ms: Some(self.elapsed_ms()),
                ..Step::pending(step)
            });
        });
    }

    fn advance(&self, detail: &str, percent: Option<u8>) {
        let is_news = {
            let mut state = self.state();
            let is_due = percent.is_none() || state.saved.elapsed() >= PERCENT_INTERVAL;
            state.current().is_some_and(|step| {
                let differs = step.detail.as_deref() != Some(detail) || step.percent != percent;
                differs && (is_due || step.percent.is_none())
            })
        };
        if is_news {
            self.update(|state| {
                if let Some(step) = state.current() {
                    step.detail = Some(detail.to_owned()).filter(|detail| !detail.is_empty());
                    step.percent = percent;
                }
            });
        }
    }

    fn finish(&self) {
        self.update(|state| state.close_current(StepStatus::Done, self.elapsed_ms()));
    }

    fn notice(&self, text: &str) {
        self.update(|state| state.notices.push(text.into()));
    }

    fn log(&self, source: &str, text: &str) {
        self.store.add_log(self.id, source, text).or_log("saving an operation's log");
    }

    fn interruption(&self, step_timeout: Duration) -> BoxFuture<'_, Error> {
        let state = self.state();
        let cancellable = state.cancellable;
        let from = if state.timeout.is_some() { self.started } else { Instant::now() };
        let timeout = state.timeout.unwrap_or(Seconds(step_timeout.as_secs() as u32));
        drop(state);
        // A cancel goes through the store, so that any process can ask for it.
        let is_cancelled = move || {
            cancellable
                && self.store.is_cancel_requested(self.id).or_debug("looking for a cancel").unwrap_or(false)
        };
        let waiting = async move {
            while !is_cancelled() {
                if from.elapsed() >= Duration::from(timeout) {
                    return self.timeout_error(timeout);
                }
                tokio::time::sleep(CANCEL_POLL_INTERVAL).await;
            }
            Error::new(Code::Cancelled, "Cancelled.")
        };
        waiting.boxed()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::home::Home;

    #[test]
    fn steps_are_matched_by_id_and_skipped_ones_are_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Home::open(folder.path().into()).unwrap().0).unwrap();
        let planned = ["pull", "boot", "dns"].map(|id| PlannedStep::new(id, id.to_uppercase()));
        let recorder = Recorder::new(store.into(), 1, OperationKind::Create, planned.into(), None);
        recorder.begin("DNS");
        recorder.finish();
        recorder.begin_step(&PlannedStep::new("boot", "Boot 2 nodes"));
        let steps = recorder.state().steps();
        let shown: Vec<_> = steps.iter().map(|step| (step.name.as_str(), step.status)).collect();
        assert_eq!(
            shown,
            [("DNS", StepStatus::Done), ("Boot 2 nodes", StepStatus::Running), ("DNS", StepStatus::Pending)]
        );
    }
}
