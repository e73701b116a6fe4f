//! A queue of names to reconcile.
//!
//! kube's `Controller` reconciles only what is in its own store. This also takes the name of a resource that has gone,
//! and leaves the cache to its caller.

use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::lock::Mutex;
use futures::stream::FuturesUnordered;
use kube::runtime::scheduler::{ScheduleRequest, scheduler};
use skerry_core::error::LogError;
use tokio::time::Instant;

use crate::metrics::Metrics;

const CONCURRENCY: usize = 16;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(500);
const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(60);
/// How long one reconciliation may take, so that a request without an answer holds up no name for good.
const TIMEOUT: Duration = Duration::from_secs(60);

/// When to look again although nothing has happened, if ever.
pub type Outcome = kube::Result<Option<Duration>>;

pub struct WorkQueue {
    sender: UnboundedSender<ScheduleRequest<String>>,
    receiver: Mutex<UnboundedReceiver<ScheduleRequest<String>>>,
}

impl Default for WorkQueue {
    fn default() -> Self {
        let (sender, receiver) = unbounded();
        Self { sender, receiver: Mutex::new(receiver) }
    }
}

impl WorkQueue {
    /// Has the name reconciled after the delay at the latest. Requests that are waiting together count as one.
    pub fn add(&self, name: &str, delay: Duration) {
        let request = ScheduleRequest { message: name.into(), run_at: Instant::now() + delay };
        self.sender.unbounded_send(request).or_log("queueing a reconciliation");
    }

    /// Reconciles names for ever, never one twice at once. `kind` is for the metrics and the log.
    pub async fn run<F>(&self, kind: &str, metrics: &Metrics, reconcile: impl Fn(String) -> F)
    where
        F: Future<Output = Outcome>,
    {
        let mut receiver = self.receiver.lock().await;
        let mut due = pin!(scheduler(&mut *receiver));
        let mut running = HashSet::new();
        let mut tasks = FuturesUnordered::new();
        let mut retry_delays = HashMap::new();
        loop {
            let next = async { due.as_mut().hold_unless(|name| !running.contains(name)).next().await };
            tokio::select! {
                Some(name) = next, if tasks.len() < CONCURRENCY => {
                    running.insert(name.clone());
                    let work = Box::pin(within_timeout(reconcile(name.clone())));
                    tasks.push(async move { (name, work.await) });
                }
                Some((name, outcome)) = tasks.next() => {
                    running.remove(&name);
                    metrics.count_reconciliation(kind, outcome.as_ref().err().is_none_or(is_race));
                    self.follow_up(kind, &name, outcome, &mut retry_delays);
                }
                else => return,
            }
        }
    }

    fn follow_up(&self, kind: &str, name: &str, outcome: Outcome, delays: &mut HashMap<String, Duration>) {
        let last_delay = delays.remove(name);
        match outcome {
            Ok(again) => again.into_iter().for_each(|delay| self.add(name, delay)),
            Err(error) => {
                if !is_race(&error) {
                    tracing::warn!(kind, name, "a reconciliation failed: {error}");
                }
                let delay = last_delay.map_or(FIRST_RETRY_DELAY, |last| LONGEST_RETRY_DELAY.min(2 * last));
                delays.insert(name.into(), delay);
                self.add(name, delay);
            }
        }
    }
}

async fn within_timeout(work: impl Future<Output = Outcome>) -> Outcome {
    tokio::time::timeout(TIMEOUT, work).await.map_err(|elapsed| kube::Error::Service(elapsed.into()))?
}

/// Returns whether someone else has changed or deleted the object first, which its watch is about to report.
fn is_race(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if [404, 409].contains(&status.code))
}
