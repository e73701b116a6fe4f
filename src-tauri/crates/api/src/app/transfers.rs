//! The exports and imports of snapshots that are under way, and the files that wait to be imported.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use skerry_core::error::LogError;
use skerry_core::{Code, Error, Result};
use tokio::sync::watch;

/// How long a file waits for the user to decide. A page that goes away cannot say so.
const DECISION_TIMEOUT: Duration = Duration::from_secs(60 * 60);

/// The running transfers, by their snapshots' names.
#[derive(Default)]
pub(crate) struct Transfers(Mutex<HashMap<String, Weak<Transfer>>>);

#[derive(Default)]
struct Transfer {
    percent: AtomicU8,
    is_cancelled: AtomicBool,
}

impl Transfers {
    /// Returns what the engine tells its progress to. The transfer runs until that is dropped.
    pub fn begin(&self, snapshot: &str) -> impl FnMut(u8) -> Result<()> + Send + use<> {
        let transfer = Arc::new(Transfer::default());
        let mut running = self.running();
        running.retain(|_, other| other.strong_count() > 0);
        running.insert(snapshot.into(), Arc::downgrade(&transfer));
        move |percent| {
            transfer.percent.store(percent, Ordering::Relaxed);
            if transfer.is_cancelled.load(Ordering::Relaxed) {
                return Err(Error::new(Code::Cancelled, "Cancelled."));
            }
            Ok(())
        }
    }

    /// Returns how far the transfer is, if it runs.
    pub fn percent(&self, snapshot: &str) -> Option<u8> {
        Some(self.find(snapshot)?.percent.load(Ordering::Relaxed))
    }

    /// Has the transfer stop when it next tells its progress.
    pub fn cancel(&self, snapshot: &str) {
        if let Some(transfer) = self.find(snapshot) {
            transfer.is_cancelled.store(true, Ordering::Relaxed);
        }
    }

    fn find(&self, snapshot: &str) -> Option<Arc<Transfer>> {
        self.running().get(snapshot)?.upgrade()
    }

    fn running(&self) -> MutexGuard<'_, HashMap<String, Weak<Transfer>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The files that the user has chosen to import, by their checksums. They are kept here so that the page cannot name one.
#[derive(Clone, Default)]
pub(crate) struct ChosenFiles(watch::Sender<HashMap<String, PathBuf>>);

impl ChosenFiles {
    /// Remembers the file until it is forgotten, or the user has taken too long.
    pub fn remember(&self, checksum: String, path: PathBuf) {
        self.0.send_modify(|files| drop(files.insert(checksum, path.clone())));
        let chosen = self.clone();
        tokio::spawn(async move {
            if tokio::time::timeout(DECISION_TIMEOUT, chosen.forgotten(&path)).await.is_err() {
                chosen.0.send_modify(|files| files.retain(|_, other| *other != path));
            }
        });
    }

    pub fn path(&self, checksum: &str) -> Result<PathBuf> {
        self.0.borrow().get(checksum).cloned().ok_or_else(|| {
            Error::new(Code::NotFound, "Skerry no longer has the file that you chose.")
                .remedy("Choose it again.")
        })
    }

    pub fn forget(&self, checksum: &str) {
        self.0.send_modify(|files| drop(files.remove(checksum)));
    }

    /// Waits until the file is not among them.
    pub async fn forgotten(&self, path: &Path) {
        let mut files = self.0.subscribe();
        files
            .wait_for(|files| files.values().all(|other| other != path))
            .await
            .or_log("waiting for an import");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transfer_shows_its_progress_until_it_is_cancelled_and_ends() {
        let transfers = Transfers::default();
        let mut progress = transfers.begin("seeded");
        progress(40).unwrap();
        assert_eq!([transfers.percent("seeded"), transfers.percent("other")], [Some(40), None]);
        transfers.cancel("seeded");
        assert_eq!(progress(41).unwrap_err().code, Code::Cancelled);
        drop(progress);
        assert_eq!(transfers.percent("seeded"), None);
        assert!(transfers.begin("seeded")(1).is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn a_chosen_file_is_forgotten_if_nobody_decides() {
        let (chosen, path) = (ChosenFiles::default(), Path::new("/upload"));
        chosen.remember("sum".into(), path.into());
        assert!(tokio::time::timeout(DECISION_TIMEOUT / 2, chosen.forgotten(path)).await.is_err());
        assert_eq!(chosen.path("sum").unwrap(), path);
        chosen.forgotten(path).await;
        assert_eq!(chosen.path("sum").unwrap_err().code, Code::NotFound);
    }
}
