//! Keeps an overview up to date with what any process, or the engine itself, does.

use std::time::Duration;

use futures::future::{Fuse, FusedFuture};
use futures::{FutureExt, StreamExt};
use notify::{RecursiveMode, Watcher};
use skerry_core::Result;
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use crate::overview::{Overview, Sight};
use crate::{Engine, Status};

/// Neither Kubernetes' own changes nor a killed process raise an event.
const LOOK_WHILE_CHANGING: Duration = Duration::from_secs(1);
const LOOK_WHILE_STEADY: Duration = Duration::from_secs(10);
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
                () = engine.follow_providers(provider_changed) => {}
                () = engine.publish(&sender, provider_changes) => {}
            }
        });
        receiver
    }

    async fn follow_providers(&self, changed: mpsc::Sender<()>) {
        let followers = self.providers.values().map(|provider| async {
            loop {
                if let Ok(changes) = provider.changes().await {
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
        });
        futures::future::join_all(followers).await;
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
        let mut sight: Option<Sight> = None;
        let mut looking = Box::pin(Fuse::terminated());
        let (mut next_look, mut looked_at_ended) = (Instant::now(), None);
        loop {
            tokio::select! {
                () = tokio::time::sleep_until(next_look), if looking.is_terminated() => {
                    looking.set(self.look().fuse());
                    next_look = Instant::now() + LOOK_WHILE_STEADY;
                    continue;
                }
                seen = &mut looking, if !looking.is_terminated() => match seen {
                    Ok(seen) => sight = Some(seen),
                    Err(error) => {
                        sender.send_replace(Some(Err(error)));
                        continue;
                    }
                },
                Some(()) = provider_changes.recv() => {
                    next_look = Instant::now();
                    continue;
                }
                Some(()) = store_changes.recv() => {}
                () = tokio::time::sleep(STORE_POLL), if watcher.is_err() => {}
            }
            let (Some(sight), Ok(snapshot)) = (&sight, self.store.snapshot()) else { continue };
            // What was seen before an operation ended would misjudge its cluster.
            if snapshot.ended != sight.before.ended {
                if looked_at_ended.replace(snapshot.ended) != Some(snapshot.ended) || looking.is_terminated()
                {
                    looking.set(self.look().fuse());
                }
                continue;
            }
            let overview = self.compose(sight, &snapshot, &[]);
            if overview
                .clusters
                .iter()
                .any(|cluster| cluster.status.is_at_work() || cluster.status == Status::Degraded)
            {
                next_look = next_look.min(Instant::now() + LOOK_WHILE_CHANGING);
            }
            let overview = Some(Ok(overview));
            sender.send_if_modified(|shown| std::mem::replace(shown, overview) != *shown);
        }
    }
}
