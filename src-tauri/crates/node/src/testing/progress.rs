//! A progress that records its steps, and cancels the operation before it needs an API server.

use std::sync::Mutex;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use skerry_core::provider::{Progress, Step};
use skerry_core::{Code, Error};

#[derive(Default)]
pub struct RecordingProgress {
    begun: Mutex<Vec<Step>>,
    last_step: Option<Step>,
}

impl RecordingProgress {
    /// Returns a progress that cancels as soon as the step begins, so that none of the step's work is done.
    pub fn cancelling_at(step: Step) -> Self {
        Self { last_step: Some(step), ..Self::default() }
    }

    /// Returns the steps that have begun, in their order.
    pub fn begun(&self) -> Vec<Step> {
        self.begun.lock().unwrap().clone()
    }
}

impl Progress for RecordingProgress {
    fn begin(&self, title: &str) {
        panic!("the step {title:?} has lost its id");
    }

    fn begin_step(&self, step: &Step) {
        self.begun.lock().unwrap().push(step.clone());
    }

    fn advance(&self, _: &str, _: Option<u8>) {}
    fn finish(&self) {}
    fn notice(&self, _: &str) {}
    fn log(&self, _: &str, _: &str) {}

    fn interruption(&self, _: Duration) -> BoxFuture<'_, Error> {
        let waiting = async {
            if !self.last_step.as_ref().is_some_and(|step| self.begun().contains(step)) {
                std::future::pending::<()>().await;
            }
            Error::new(Code::Cancelled, "Cancelled.")
        };
        waiting.boxed()
    }
}
