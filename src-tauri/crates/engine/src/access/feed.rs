//! Keeps the view of the user's kubeconfig up to date, whoever changes the files.

use std::time::Duration;

use skerry_core::Result;
use skerry_core::error::LogError;
use tokio::sync::watch;

use crate::access::AccessService;
use crate::access::view::Access;
use crate::host::file_watcher::{FileWatcher, WatchSet};

/// How long to wait after a change. kubectl empties a file before it writes it, and editors move it away first.
const SETTLE_DELAY: Duration = Duration::from_millis(60);
/// How often the files are read although nothing was reported, since network drives raise no events.
const REFRESH_INTERVAL: Duration = Duration::from_secs(120);
/// How often the files are polled where there are no file events.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// A channel that holds the current [`Access`], or `None` until the files have been read once.
pub type AccessFeed = watch::Receiver<Option<Result<Access>>>;

impl AccessService {
    /// Keeps the description of the user's kubeconfig up to date until the last receiver is dropped.
    pub fn watch_access(&self) -> AccessFeed {
        let (sender, receiver) = watch::channel(None);
        let service = self.clone();
        tokio::spawn(async move {
            tokio::select! {
                () = sender.closed() => {}
                () = service.publish_access(&sender) => {}
            }
        });
        receiver
    }

    async fn publish_access(&self, sender: &watch::Sender<Option<Result<Access>>>) {
        let signal = self.home.change_signal();
        let stored = || (self.store.exports(), self.settings.settings(), self.store.ended_operations());
        loop {
            let before = stored();
            let mut files = self.files_of_access();
            files.push(signal.clone());
            // The watcher is set up anew each time, since links may lead elsewhere and folders come and go.
            let mut watcher = FileWatcher::new(&WatchSet::files(&files), POLL_INTERVAL);
            let service = self.clone();
            let access =
                tokio::task::spawn_blocking(move || service.access()).await.or_log("reading the kubeconfig");
            sender.send_if_modified(|shown| std::mem::replace(shown, access) != *shown);
            let change = async {
                // Progress is written to the store many times a second, and does not count as a change here.
                while stored() == before {
                    if watcher.changed().await.iter().any(|path| path.file_name() != signal.file_name()) {
                        break;
                    }
                }
            };
            tokio::select! {
                () = change => {}
                () = tokio::time::sleep(REFRESH_INTERVAL) => {}
            }
            tokio::time::sleep(SETTLE_DELAY).await;
        }
    }
}
