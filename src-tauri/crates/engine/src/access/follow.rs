//! Keeps the view of the user's kubeconfig true, whoever changes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use notify::{RecursiveMode, Watcher};
use skerry_core::Result;
use tokio::sync::{mpsc, watch};

use super::Access;
use crate::Engine;

/// kubectl empties the file before it writes it, and editors move it away first.
const SETTLING: Duration = Duration::from_millis(60);
/// For network drives, which raise no events.
const LOOK_ANYWAY: Duration = Duration::from_secs(120);
const LOOK_WITHOUT_EVENTS: Duration = Duration::from_secs(1);

pub type AccessFeed = watch::Receiver<Option<Result<Access>>>;

impl Engine {
    /// Holds `None` until the first look is done. The watching ends with the last receiver.
    pub fn watch_access(&self) -> AccessFeed {
        let (sender, receiver) = watch::channel(None);
        let engine = self.clone();
        tokio::spawn(async move {
            tokio::select! {
                () = sender.closed() => {}
                () = engine.publish_access(&sender) => {}
            }
        });
        receiver
    }

    async fn publish_access(&self, sender: &watch::Sender<Option<Result<Access>>>) {
        let signal = self.home.change_signal();
        let stored = || (self.store.exports(), self.settings(), self.store.ended_operations());
        loop {
            // Set up anew each time, since links may lead elsewhere and folders come and go.
            let (before, files) = (stored(), self.files_of_access());
            let (changed, mut changes) = mpsc::unbounded_channel();
            let watcher = follow([files.as_slice(), std::slice::from_ref(&signal)].concat(), changed);
            let engine = self.clone();
            let access = tokio::task::spawn_blocking(move || engine.access()).await.ok();
            sender.send_if_modified(|shown| std::mem::replace(shown, access) != *shown);
            let news = async {
                // Progress is written to the store many times a second, and is no news here.
                while stored() == before {
                    match changes.recv().await {
                        Some(path) if path.file_name() == signal.file_name() => {}
                        Some(_) => break,
                        None => std::future::pending().await,
                    }
                }
            };
            let limit = if watcher.is_ok() { LOOK_ANYWAY } else { LOOK_WITHOUT_EVENTS };
            tokio::time::timeout(limit, news).await.ok();
            tokio::time::sleep(SETTLING).await;
        }
    }
}

/// Watches folders, because a save that renames leaves a watch on the file behind.
fn follow(files: Vec<PathBuf>, changed: mpsc::UnboundedSender<PathBuf>) -> notify::Result<impl Watcher> {
    let nearest_folder = |file: &PathBuf| file.ancestors().skip(1).find(|it| it.is_dir()).map(Path::to_owned);
    let folders: BTreeSet<_> = files.iter().filter_map(nearest_folder).collect();
    // By name, since one folder may be reported under any of its paths.
    let names: BTreeSet<_> = files.iter().flat_map(|file| file.iter()).map(ToOwned::to_owned).collect();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let paths = event.into_iter().filter(|event| !event.kind.is_access()).flat_map(|event| event.paths);
        for path in paths.filter(|path| path.file_name().is_some_and(|name| names.contains(name))) {
            changed.send(path).ok();
        }
    })?;
    folders.iter().try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))?;
    Ok(watcher)
}
