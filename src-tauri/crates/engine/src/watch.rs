//! Keeps an overview up to date with what any process, or the engine itself, does.

use std::collections::BTreeMap;
use std::task::Poll;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt};
use notify::{RecursiveMode, Watcher};
use skerry_core::Result;
use skerry_core::spec::DEFAULT_CONNECTION;
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use crate::overview::{ClusterView, Overview};
use crate::sight::{LONG_LOOK, Seen, Sight};
use crate::store::Snapshot;
use crate::{Engine, Status};

/// While something changes, and otherwise. Neither Kubernetes' own changes nor a killed process raise an event.
const LOCAL_PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(10)];
/// A service counts requests.
const REMOTE_PAUSES: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(30)];
/// How long the first overview waits for every connection, so that the list does not flicker.
const FIRST_PATIENCE: Duration = Duration::from_secs(2);
const RECONNECT_PAUSE: Duration = Duration::from_secs(2);
/// Stands in for file events where the system has no inotify instance left.
const STORE_POLL: Duration = Duration::from_millis(400);

pub type OverviewFeed = watch::Receiver<Option<Result<Overview>>>;

impl Engine {
    /// Holds `None` until the first look is done. The watching ends with the last receiver.
    pub fn watch(&self) -> OverviewFeed {
        let (sender, receiver) = watch::channel(None);
        let engine = self.clone();
        tokio::spawn(async move {
            let (provider_changed, provider_changes) = mpsc::channel(1);
            tokio::select! {
                () = sender.closed() => {}
                () = engine.follow_docker(provider_changed) => {}
                () = engine.publish(&sender, provider_changes) => {}
            }
        });
        receiver
    }

    async fn follow_docker(&self, changed: mpsc::Sender<()>) {
        loop {
            if let Ok(provider) = self.provider_named(DEFAULT_CONNECTION)
                && let Ok(changes) = provider.changes().await
            {
                // Gaining and losing the connection are changes too.
                let once = || futures::stream::iter([()]);
                once()
                    .chain(changes)
                    .chain(once())
                    .for_each(|()| async { changed.try_send(()).unwrap_or(()) })
                    .await;
            }
            tokio::time::sleep(RECONNECT_PAUSE).await;
        }
    }

    fn follow_store(&self, changed: mpsc::Sender<()>) -> notify::Result<impl Watcher + use<>> {
        let signal = self.home.change_signal();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let is_signal = |path: &std::path::PathBuf| path.file_name() == signal.file_name();
            if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_signal)) {
                changed.try_send(()).ok();
            }
        })?;
        watcher.watch(&self.home.root, RecursiveMode::NonRecursive)?;
        Ok(watcher)
    }

    /// Progress comes from the store alone, so it never waits for a slow provider.
    async fn publish(
        &self,
        sender: &watch::Sender<Option<Result<Overview>>>,
        mut provider_changes: mpsc::Receiver<()>,
    ) {
        let (store_changed, mut store_changes) = mpsc::channel(1);
        let watcher = self.follow_store(store_changed);
        let mut lookout =
            Lookout { engine: self, sight: Sight::new(), looks: BTreeMap::new(), due: BTreeMap::new() };
        let (mut first_deadline, mut shown) = (Some(Instant::now() + FIRST_PATIENCE), None::<Overview>);
        loop {
            match self.store.snapshot() {
                Ok(snapshot) => {
                    lookout.start_due(&snapshot);
                    let is_complete = lookout.due.keys().all(|name| lookout.sight.contains_key(name));
                    // A slow Docker is worth waiting for if there is nothing else to show.
                    let may_show =
                        is_complete || (first_deadline.is_none() && lookout.due.len() > 1) || shown.is_some();
                    if may_show {
                        let overview = lookout.overview(&snapshot, shown.as_ref());
                        let news = Some(Ok(shown.insert(overview).clone()));
                        sender.send_if_modified(|old| std::mem::replace(old, news) != *old);
                    }
                }
                Err(error) => {
                    sender.send_replace(Some(Err(error)));
                    tokio::time::sleep(RECONNECT_PAUSE).await;
                    continue;
                }
            }
            let next = lookout.next_due().into_iter().chain(first_deadline).min();
            tokio::select! {
                () = tokio::time::sleep_until(next.unwrap_or_else(Instant::now)), if next.is_some() => {
                    first_deadline.take_if(|deadline| *deadline <= Instant::now());
                }
                () = lookout.next_answer() => {}
                Some(()) = provider_changes.recv() => drop(lookout.due.insert(DEFAULT_CONNECTION.into(), Instant::now())),
                Some(()) = store_changes.recv() => {}
                () = tokio::time::sleep(STORE_POLL), if watcher.is_err() => {}
            }
        }
    }
}

/// Looks at each connection at its own pace, so that none waits for another.
struct Lookout<'a> {
    engine: &'a Engine,
    sight: Sight,
    /// Those under way, each with how many operations had ended when it began.
    looks: BTreeMap<String, (u32, BoxFuture<'a, Result<Seen>>)>,
    due: BTreeMap<String, Instant>,
}

fn pauses(connection: &str) -> [Duration; 2] {
    if connection == DEFAULT_CONNECTION { LOCAL_PAUSES } else { REMOTE_PAUSES }
}

impl Lookout<'_> {
    fn start_due(&mut self, snapshot: &Snapshot) {
        let (engine, in_use) = (self.engine, self.engine.connections_in_use(&snapshot.records));
        self.due.retain(|name, _| in_use.contains(name));
        self.sight.retain(|name, _| in_use.contains(name));
        for name in in_use {
            let records = snapshot.records.iter().filter(|record| record.cluster.spec.connection() == name);
            let mut operations = records
                .filter_map(|record| snapshot.latest.iter().find(|it| it.cluster == record.cluster.name));
            let is_outdated =
                self.sight.get(&name).is_some_and(|seen| operations.any(|it| seen.predates(it)));
            let due = self.due.entry(name.clone()).or_insert_with(Instant::now);
            let should_start = match self.looks.get(&name) {
                Some((ended, _)) => is_outdated && *ended != snapshot.ended,
                None => is_outdated || *due <= Instant::now(),
            };
            if should_start {
                *due = Instant::now() + pauses(&name)[1];
                let connection = name.clone();
                let look = async move { engine.look_at(&connection, LONG_LOOK).await };
                self.looks.insert(name, (snapshot.ended, look.boxed()));
            }
        }
    }

    fn next_due(&self) -> Option<Instant> {
        self.due.iter().filter(|(name, _)| !self.looks.contains_key(*name)).map(|(_, due)| *due).min()
    }

    async fn next_answer(&mut self) {
        let (name, answer) = std::future::poll_fn(|context| {
            let mut answers = self
                .looks
                .iter_mut()
                .map(|(name, (_, look))| look.poll_unpin(context).map(|it| (name.clone(), it)));
            answers.find(Poll::is_ready).unwrap_or(Poll::Pending)
        })
        .await;
        self.looks.remove(&name);
        match answer {
            Ok(seen) => drop(self.sight.insert(name, seen)),
            // Only the store can fail here, and the next snapshot tells of that.
            Err(_) => tokio::time::sleep(RECONNECT_PAUSE).await,
        }
    }

    /// A cluster whose operation has just ended stays as it was `shown` until its connection has answered again.
    fn overview(&mut self, snapshot: &Snapshot, shown: Option<&Overview>) -> Overview {
        let mut overview = self.engine.compose(&self.sight, snapshot, &[]);
        let is_premature = |cluster: &ClusterView| {
            cluster.operation.as_ref().is_some_and(|operation| {
                self.sight.get(&cluster.connection).is_none_or(|seen| seen.predates(operation))
            })
        };
        for cluster in &mut overview.clusters {
            if let Some(shown) = shown.filter(|_| !cluster.status.is_at_work() && is_premature(cluster))
                && let Some(earlier) =
                    shown.clusters.iter().find(|it| it.id == cluster.id && it.operation != cluster.operation)
            {
                (*cluster, overview.ended_operations) = (earlier.clone(), shown.ended_operations);
            }
            if cluster.status.is_at_work() || cluster.status == Status::Degraded {
                // The local look also finds operations whose process is gone.
                for name in [cluster.connection.as_str(), DEFAULT_CONNECTION] {
                    self.due
                        .entry(name.into())
                        .and_modify(|due| *due = (*due).min(Instant::now() + pauses(name)[0]));
                }
            }
        }
        overview
    }
}
