//! How a provider reports its work, and learns that it should stop.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use futures::future::{BoxFuture, Either, select};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Identifies a step within an operation, whatever its title says.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StepId(Cow<'static, str>);

impl StepId {
    /// Makes an id that can be a constant.
    pub const fn new(id: &'static str) -> Self {
        Self(Cow::Borrowed(id))
    }

    /// Returns the id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for StepId {
    fn from(id: &str) -> Self {
        Self(Cow::Owned(id.into()))
    }
}

impl From<String> for StepId {
    fn from(id: String) -> Self {
        Self(Cow::Owned(id))
    }
}

impl fmt::Display for StepId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// One step of an operation. A step that begins is matched by its id with the one that was planned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// What programs know the step by.
    pub id: StepId,
    /// What the user reads, such as `Start 2 workers`.
    pub title: String,
}

impl Step {
    /// Makes a step from its id and its title.
    pub fn new(id: impl Into<StepId>, title: impl Into<String>) -> Self {
        Self { id: id.into(), title: title.into() }
    }
}

/// A bare title is its own id.
impl<T: AsRef<str> + ?Sized> From<&T> for Step {
    fn from(title: &T) -> Self {
        Self::new(title.as_ref(), title.as_ref())
    }
}

/// A bare title is its own id.
impl From<String> for Step {
    fn from(title: String) -> Self {
        Self::from(&title)
    }
}

impl From<&Step> for Step {
    fn from(step: &Step) -> Self {
        step.clone()
    }
}

/// Receives the progress of one operation. Steps follow one another, and `advance` and `finish` refer to the one
/// that began last.
pub trait Progress: Send + Sync {
    /// Begins a step whose title is also its id.
    fn begin(&self, step: &str);

    /// Begins a step. An implementation that tells steps apart by their ids overrides this.
    fn begin_step(&self, step: &Step) {
        self.begin(&step.title);
    }

    /// Reports what the current step is doing, and how far it is if that is known.
    fn advance(&self, detail: &str, percent: Option<u8>);

    /// Marks the current step as done.
    fn finish(&self);

    /// Tells the user something that they should know although the work goes on.
    fn notice(&self, text: &str);

    /// Adds the output of `source`, such as a node, to the operation's log.
    fn log(&self, source: &str, text: &str);

    /// Resolves, with the reason, once the user cancels or the current step has used up `timeout`.
    fn interruption(&self, timeout: Duration) -> BoxFuture<'_, Error>;

    /// Resolves once the cluster's files, as they are now, would outlive this process. It is awaited between writing
    /// down an intent and acting on it, since the operator's disk goes with its pod.
    fn persist_files(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(std::future::ready(Ok(())))
    }
}

// Each of these boxes `work` at once. Nested by value, the steps of a long sequence would overflow a thread's stack.
impl dyn Progress + '_ {
    /// Runs `work`, and drops it on a cancel or after `timeout`.
    pub fn within<T>(
        &self,
        timeout: Duration,
        work: impl Future<Output = Result<T>>,
    ) -> impl Future<Output = Result<T>> {
        let work = Box::pin(work);
        async move {
            match select(self.interruption(timeout), work).await {
                Either::Left((reason, _)) => Err(reason),
                Either::Right((result, _)) => result,
            }
        }
    }

    /// Fails if the user has cancelled.
    pub async fn checkpoint(&self) -> Result<()> {
        self.within(Duration::from_secs(1), async { Ok(()) }).await
    }

    /// Runs `work` as a step, and drops it on a cancel or after `timeout`.
    pub fn step<T>(
        &self,
        step: impl Into<Step>,
        timeout: Duration,
        work: impl Future<Output = Result<T>>,
    ) -> impl Future<Output = Result<T>> {
        self.firm_step(step, self.within(timeout, work))
    }

    /// Runs `work` as a step, to its end even after a cancel. A request that makes a resource must not be dropped,
    /// or the resource could appear after the clean-up. `work` has to bound its own time.
    pub fn firm_step<T>(
        &self,
        step: impl Into<Step>,
        work: impl Future<Output = Result<T>>,
    ) -> impl Future<Output = Result<T>> {
        let step = step.into();
        let work = Box::pin(work);
        async move {
            self.begin_step(&step);
            work.await.inspect(|_| self.finish())
        }
    }
}
