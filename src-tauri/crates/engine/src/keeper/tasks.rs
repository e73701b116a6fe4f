//! Runs the keeper's work in the background, one task of each kind at a time.

use std::collections::HashMap;
use std::sync::Arc;

use skerry_core::lifecycle::approval::Approval;
use skerry_core::lifecycle::backoff::Backoff;
use skerry_core::{Code, Error, Result};
use tokio::task::{JoinError, JoinHandle};

use crate::connections::connector::Endpoint;
use crate::host::notice::Notice;
use crate::operations::Operations;
use crate::planning::request::Request;
use crate::state::operation::Origin;
use crate::support::joined;

/// Identifies a piece of background work. Tasks that concern one cluster carry its id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    Delete(String),
    /// Each account or container engine builds one member at a time, so that a slow one holds up no other.
    Build {
        connection: String,
        endpoint: Endpoint,
    },
    CheckHealth,
    CheckFiles,
    CheckDrift(String),
    Follow(String),
    LoadRebuilt(String),
    Renew,
    AskHubs,
}

/// The tasks that are running, and when the recurring ones are due.
#[derive(Default)]
pub struct Tasks {
    running: HashMap<Task, JoinHandle<Vec<Notice>>>,
    /// The tasks whose last try panicked. They back off as other failures do.
    panicked: HashMap<Task, Backoff>,
    /// When the interval of each recurring task last began.
    interval_starts: HashMap<Task, i64>,
    /// The time of the current tick.
    now: i64,
}

impl Tasks {
    pub fn is_running(&self, task: &Task) -> bool {
        self.running.contains_key(task)
    }

    /// Spawns `work`, unless that task is running already or is backing off after a panic.
    pub fn begin(&mut self, task: Task, work: impl Future<Output = Vec<Notice>> + Send + 'static) {
        if self.panicked.get(&task).is_none_or(|backoff| backoff.is_due(self.now)) {
            self.running.entry(task).or_insert_with(|| tokio::spawn(work));
        }
    }

    /// Returns whether a recurring task is due, and if so begins its next interval. A task that has never run is due,
    /// and a clock that has been set back does not delay one.
    pub fn is_time_for(&mut self, task: Task, interval_seconds: i64) -> bool {
        let is_time =
            self.interval_starts.get(&task).is_none_or(|last| (self.now - last).abs() >= interval_seconds);
        if is_time {
            self.interval_starts.insert(task, self.now);
        }
        is_time
    }

    /// Makes a task that has never run wait for a whole interval first.
    pub fn delay_first_run(&mut self, task: Task) {
        self.interval_starts.entry(task).or_insert(self.now);
    }

    /// Starts a tick at `now`, and returns the notices of the tasks that have ended.
    pub async fn reap(&mut self, now: i64) -> Vec<Notice> {
        self.now = now;
        let ended = self.running.extract_if(|_, task| task.is_finished()).collect();
        self.join(ended).await
    }

    /// Waits for all tasks, and returns their notices.
    pub async fn settle(&mut self) -> Vec<Notice> {
        let all = self.running.drain().collect();
        self.join(all).await
    }

    pub async fn join(&mut self, tasks: Vec<(Task, JoinHandle<Vec<Notice>>)>) -> Vec<Notice> {
        let mut notices = Vec::new();
        for (task, handle) in tasks {
            match handle.await {
                Ok(news) => {
                    self.panicked.remove(&task);
                    notices.extend(news);
                }
                Err(panic) => notices.extend(self.back_off(task, &panic)),
            }
        }
        notices
    }

    /// Delays the next try of a task that has panicked. Only the first panic in a row is announced.
    fn back_off(&mut self, task: Task, panic: &JoinError) -> Option<Notice> {
        tracing::error!(?task, %panic, "a task of the keeper broke down");
        let error = Error::new(Code::Interrupted, panic.to_string());
        let backoff = Backoff::after(self.panicked.get(&task), error, self.now);
        self.panicked.insert(task, backoff).is_none().then(|| Notice {
            title: "Skerry broke down in its background work".into(),
            body: "It keeps trying. Please report this, with logs/skerry.log from Skerry's data folder."
                .into(),
        })
    }
}

/// Carries out a request in the keeper's name. A panic counts as a failure, so that it shows on its cluster or pool.
pub async fn run_request(operations: Arc<Operations>, request: Request, endpoint: Endpoint) -> Result<()> {
    let work =
        async move { operations.run(&request, &Approval::OF_DELETION, Origin::Keeper, &endpoint).await };
    joined(tokio::spawn(work).await)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use tracing::span::{Attributes, Id, Record};
    use tracing::{Event, Metadata, Subscriber};

    use super::*;

    /// Counts the log events that mention the panic.
    struct PanicCounter(Arc<AtomicUsize>);

    impl Subscriber for PanicCounter {
        fn event(&self, event: &Event<'_>) {
            self.0.fetch_add(format!("{event:?}").matches("out of order").count(), Ordering::SeqCst);
        }
        fn enabled(&self, _: &Metadata<'_>) -> bool {
            true
        }
        fn new_span(&self, _: &Attributes<'_>) -> Id {
            Id::from_u64(1)
        }
        fn record(&self, _: &Id, _: &Record<'_>) {}
        fn record_follows_from(&self, _: &Id, _: &Id) {}
        fn enter(&self, _: &Id) {}
        fn exit(&self, _: &Id) {}
    }

    #[tokio::test]
    async fn a_panic_is_announced_once_logged_and_backed_off_from() {
        let logged = Arc::new(AtomicUsize::new(0));
        tracing::subscriber::set_global_default(PanicCounter(logged.clone())).unwrap();
        let mut tasks = Tasks::default();
        let mut rounds = Vec::new();
        for now in [0, 1, 9, 10, 29, 30] {
            tasks.reap(now).await;
            tasks.begin(Task::Renew, async { panic!("out of order") });
            rounds.push((tasks.is_running(&Task::Renew), tasks.settle().await.len()));
        }
        assert_eq!(rounds, [(true, 1), (false, 0), (false, 0), (true, 0), (false, 0), (true, 0)]);
        assert_eq!(logged.load(Ordering::SeqCst), 3);
    }
}
