//! Shows a running operation in the cluster's status, and tells it when to give up.

use std::convert::Infallible;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use kube::runtime::reflector::ObjectRef;
use skerry_core::error::LogError;
use skerry_core::provider::{Progress, Step};
use skerry_core::spec::values::Seconds;
use skerry_core::{Code, Error, Result};
use skerry_crds::cluster::{self, ClusterResource, Operation};
use skerry_crds::conditions::{READY, Verdict, now};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use super::controller::Clusters;
use super::state::State;
use super::status::{StatusWriter, reason_during};

/// The status is written no more often than this.
const PUBLISH_INTERVAL: Duration = Duration::from_millis(500);
/// How often the cache is checked for a deletion or a new spec.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// A step that has taken this long may be stuck on what a new spec corrects, such as a size that fits no node.
const PATIENCE: Duration = Duration::from_secs(30);

/// What ends an operation before its steps' own time limits do.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    /// Whether deleting the resource does, or the end of its lifetime.
    pub yields_to_deletion: bool,
    /// Whether a new spec does, once a step seems stuck.
    pub yields_to_new_spec: bool,
    /// The time for the whole operation, which takes the place of the steps' own.
    pub timeout: Option<Seconds>,
}

/// The [`Progress`] of one operation.
pub struct Reporter<'a> {
    clusters: &'a Clusters,
    resource: &'a ClusterResource,
    state: &'a State,
    status: &'a StatusWriter,
    began: Instant,
    current: Mutex<(Limits, Instant)>,
    changed: Notify,
}

impl<'a> Reporter<'a> {
    pub fn new(
        clusters: &'a Clusters,
        resource: &'a ClusterResource,
        state: &'a State,
        status: &'a StatusWriter,
        limits: Limits,
    ) -> Self {
        let began = Instant::now();
        Self {
            clusters,
            resource,
            state,
            status,
            began,
            current: Mutex::new((limits, began)),
            changed: Notify::new(),
        }
    }

    /// Runs `work`, and meanwhile writes its progress.
    pub async fn publish_during<T>(&self, work: impl Future<Output = T>) -> T {
        tokio::select! {
            outcome = work => outcome,
            never = self.publish() => match never {},
        }
    }

    async fn publish(&self) -> Infallible {
        loop {
            sleep(PUBLISH_INTERVAL).await;
            self.changed.notified().await;
            self.status.save().await.or_log("writing an operation's progress");
        }
    }

    /// Lets the clean-up after a failure run to its end.
    pub fn lift_limits(&self) {
        self.current.lock().unwrap_or_else(PoisonError::into_inner).0 = Limits::default();
    }

    /// Changes the operation, and has the Ready condition say where it is.
    fn update(&self, change: impl FnOnce(&mut Operation)) {
        let mut status = self.status.get();
        let Some(operation) = &mut status.operation else { return };
        change(operation);
        if let Some(message) = position(operation) {
            let verdict = Verdict::no(reason_during(operation.kind), message);
            status.conditions.set(READY, verdict, self.resource.metadata.generation);
        }
        self.changed.notify_one();
    }

    fn reason_to_stop(&self, since: Instant, step_timeout: Duration) -> Option<Error> {
        let (limits, step_began) = *self.current.lock().unwrap_or_else(PoisonError::into_inner);
        let own = &self.resource.metadata;
        let latest = self.clusters.store.get(&ObjectRef::from_obj(self.resource));
        let latest = latest.as_ref().map(|latest| &latest.metadata);
        let living = latest.filter(|latest| latest.uid == own.uid && latest.deletion_timestamp.is_none());
        if limits.yields_to_deletion && living.is_none() {
            return Some(Error::new(Code::Cancelled, "Cancelled, since the cluster is being deleted."));
        }
        // The user may have given it more time since the operation began.
        let end = self
            .status
            .get()
            .expires_at
            .filter(|_| living.is_some_and(|latest| latest.annotations == own.annotations));
        if limits.yields_to_deletion && end.is_some_and(|end| end <= now()) {
            return Some(Error::new(Code::Cancelled, "Cancelled, since the cluster's lifetime is over."));
        }
        let has_new_spec = living.is_some_and(|latest| latest.generation > own.generation);
        if limits.yields_to_new_spec && has_new_spec && step_began.elapsed() >= PATIENCE {
            return Some(Error::new(Code::Cancelled, "Cancelled, since the spec has changed."));
        }
        let (since, timeout) =
            limits.timeout.map_or((since, step_timeout), |whole| (self.began, whole.into()));
        (since.elapsed() >= timeout).then(|| {
            let place = self.status.get().operation.as_ref().and_then(position).unwrap_or_default();
            Error::new(
                Code::Timeout,
                format!("Gave up after {} at “{place}”.", Seconds(timeout.as_secs() as u32)),
            )
            .remedy(
                "Look at the Events of its node pods. A create can be given more time with timeouts.create.",
            )
        })
    }
}

/// Returns the last step that has begun, with what it is doing.
fn position(operation: &Operation) -> Option<String> {
    let step = operation.steps.last()?;
    Some(match step.detail.as_ref().filter(|_| !step.done) {
        Some(detail) => format!("{}: {detail}", step.title),
        None => step.title.clone(),
    })
}

impl Progress for Reporter<'_> {
    fn begin(&self, step: &str) {
        self.begin_step(&step.into());
    }

    fn begin_step(&self, Step { id, title }: &Step) {
        self.current.lock().unwrap_or_else(PoisonError::into_inner).1 = Instant::now();
        let step = cluster::Step { id: id.to_string(), title: title.clone(), detail: None, done: false };
        self.update(|operation| operation.steps.push(step));
    }

    fn advance(&self, detail: &str, _percent: Option<u8>) {
        let detail = Some(detail.to_owned()).filter(|detail| !detail.is_empty());
        self.update(|operation| {
            operation.steps.last_mut().into_iter().for_each(|step| step.detail.clone_from(&detail))
        });
    }

    fn finish(&self) {
        self.update(|operation| operation.steps.last_mut().into_iter().for_each(|step| step.done = true));
    }

    fn notice(&self, text: &str) {
        self.update(|operation| operation.notices.push(text.into()));
    }

    /// Only the size is logged, since one namespace's output is not for whoever reads the operator's log. The lines
    /// that explain a failure are in its error.
    fn log(&self, source: &str, text: &str) {
        tracing::debug!(source, bytes = text.len(), "an operation had output");
    }

    fn interruption(&self, timeout: Duration) -> BoxFuture<'_, Error> {
        let since = Instant::now();
        let waiting = async move {
            loop {
                if let Some(reason) = self.reason_to_stop(since, timeout) {
                    return reason;
                }
                sleep(POLL_INTERVAL).await;
            }
        };
        waiting.boxed()
    }

    fn persist_files(&self) -> BoxFuture<'_, Result<()>> {
        self.state.persist(&self.clusters.context, self.resource).boxed()
    }
}
