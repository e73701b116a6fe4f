//! Shows the steps of the operator's operation as those of the user's.

use skerry_core::provider::{Progress, Step};
use skerry_crds::cluster::Operation;

/// Passes on what is new in each state of an operation.
pub struct Relay<'a> {
    progress: &'a dyn Progress,
    /// The ids of the steps that have been begun.
    begun: Vec<String>,
    is_step_open: bool,
    notices: Vec<String>,
}

impl<'a> Relay<'a> {
    /// `known` are the notices that the user has had already.
    pub fn new(progress: &'a dyn Progress, known: &[String]) -> Self {
        Self { progress, begun: Vec::new(), is_step_open: false, notices: known.into() }
    }

    /// Begins a step of the app's own, which lasts until the operator's first.
    pub fn begin(&mut self, step: &Step) {
        self.finish();
        self.progress.begin_step(step);
        self.begun.push(step.id.to_string());
        self.is_step_open = true;
    }

    pub fn show(&mut self, operation: &Operation) {
        for step in &operation.steps {
            if !self.begun.contains(&step.id) {
                self.begin(&Step::new(step.id.as_str(), &step.title));
            }
            if self.is_step_open && self.begun.last() == Some(&step.id) {
                self.progress.advance(step.detail.as_deref().unwrap_or_default(), None);
                if step.done {
                    self.finish();
                }
            }
        }
        for notice in &operation.notices {
            if !self.notices.contains(notice) {
                self.progress.notice(notice);
                self.notices.push(notice.clone());
            }
        }
    }

    pub fn finish(&mut self) {
        if std::mem::take(&mut self.is_step_open) {
            self.progress.finish();
        }
    }
}
