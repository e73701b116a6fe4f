//! Reports changes to files. It uses the system's file events where it can, and polls where it cannot.

use std::any::Any;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use notify::{EventKindMask, PollWatcher, RecommendedWatcher, RecursiveMode, Watcher};
use notify_debouncer_full::{Config, DebounceEventResult, Debouncer, NoCache, new_debouncer_opt};
use skerry_core::error::LogError;
use tokio::sync::Notify;

/// How long events are collected before they are reported. It is short, since progress is shown through them.
const DEBOUNCE: Duration = Duration::from_millis(4);

/// What a [`FileWatcher`] watches.
///
/// It holds folders rather than files, because a save that renames would leave a watch on the old file behind.
#[derive(Default)]
pub struct WatchSet {
    folders: BTreeSet<PathBuf>,
    trees: BTreeSet<PathBuf>,
    /// If present, only changes to entries with these names count.
    names: Option<BTreeSet<OsString>>,
}

impl WatchSet {
    /// Covers these files, which need not exist yet, and the folders on the way to them.
    pub fn files(files: &[PathBuf]) -> Self {
        Self {
            folders: files.iter().filter_map(|file| nearest_folder(file)).collect(),
            trees: BTreeSet::new(),
            // One folder may be reported under any of its paths, so events are matched by name.
            names: Some(files.iter().flat_map(|file| file.iter()).map(ToOwned::to_owned).collect()),
        }
    }

    /// Covers these files and folders, what they link to, and everything beside them, since editors and git replace
    /// files and whole folders.
    pub fn around(paths: &BTreeSet<PathBuf>) -> Self {
        let real: Vec<_> = paths.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect();
        Self {
            folders: paths.iter().chain(&real).filter_map(|path| nearest_folder(path)).collect(),
            trees: real.into_iter().filter(|path| path.is_dir()).collect(),
            names: None,
        }
    }
}

/// Returns the innermost folder around `path` that exists.
fn nearest_folder(path: &Path) -> Option<PathBuf> {
    path.ancestors().skip(1).find(|folder| folder.is_dir()).map(Path::to_owned)
}

/// The paths that have changed and have not been asked for. Each is held once, since nobody may ask for a long time.
#[derive(Default)]
struct Changes {
    paths: Mutex<BTreeSet<PathBuf>>,
    arrival: Notify,
}

impl Changes {
    fn paths(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.paths.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Watches a set of files until it is dropped. It costs no processor time while they do not change, unless it has
/// to poll.
pub struct FileWatcher {
    changes: Arc<Changes>,
    /// The debouncer, with whichever kind of watcher could be started.
    debouncer: Option<Box<dyn Any + Send + Sync>>,
}

impl FileWatcher {
    /// Starts watching. Where file events cannot be had, as when the system has no inotify instance left, it looks at
    /// the files every `poll_interval` instead.
    pub fn new(set: &WatchSet, poll_interval: Duration) -> Self {
        let changes = Arc::<Changes>::default();
        let debouncer: Option<Box<dyn Any + Send + Sync>> =
            match start::<RecommendedWatcher>(set, poll_interval, changes.clone())
                .or_debug("subscribing to file events")
            {
                Some(debouncer) => Some(Box::new(debouncer)),
                None => {
                    match start::<PollWatcher>(set, poll_interval, changes.clone())
                        .or_debug("starting to poll files")
                    {
                        Some(debouncer) => Some(Box::new(debouncer)),
                        None => None,
                    }
                }
            };
        Self { changes, debouncer }
    }

    /// Waits for changes, and returns the paths of all that have been reported since the last call. It never returns
    /// if no watcher could be started, so callers also look on a timer.
    pub async fn changed(&mut self) -> Vec<PathBuf> {
        loop {
            let paths = std::mem::take(&mut *self.changes.paths());
            if !paths.is_empty() {
                return paths.into_iter().collect();
            }
            self.changes.arrival.notified().await;
        }
    }

    /// Returns whether a change has been reported that [`Self::changed`] has not returned yet. If no watcher
    /// could be started, anything may have changed.
    pub fn has_changes(&self) -> bool {
        self.debouncer.is_none() || !self.changes.paths().is_empty()
    }
}

fn start<W: Watcher>(
    set: &WatchSet,
    poll_interval: Duration,
    changes: Arc<Changes>,
) -> notify::Result<Debouncer<W, NoCache>> {
    let names = set.names.clone();
    let roots: Vec<_> = set.folders.iter().chain(&set.trees).cloned().collect();
    let is_watched = move |path: &PathBuf| {
        names.as_ref().is_none_or(|names| path.file_name().is_some_and(|name| names.contains(name)))
    };
    let report = move |result: DebounceEventResult| {
        let mut paths = BTreeSet::new();
        match result {
            // Events were lost, so anything may have changed.
            Ok(events) if events.iter().any(|event| event.need_rescan()) => paths.extend(roots.clone()),
            Ok(events) => {
                let writes = events.into_iter().filter(|event| !event.kind.is_access());
                paths.extend(writes.flat_map(|write| write.event.paths).filter(&is_watched));
            }
            Err(errors) => tracing::debug!(?errors, "a file watcher reported errors"),
        }
        if !paths.is_empty() {
            changes.paths().extend(paths);
            changes.arrival.notify_one();
        }
    };
    let events =
        notify::Config::default().with_event_kinds(EventKindMask::CORE).with_poll_interval(poll_interval);
    let config = Config::default().with_timeout(DEBOUNCE).with_tick_rate(DEBOUNCE).with_notify_config(events);
    let mut debouncer = new_debouncer_opt::<_, W, _>(config, report, NoCache)?;
    for folder in &set.folders {
        debouncer.watch(folder, RecursiveMode::NonRecursive)?;
    }
    for tree in &set.trees {
        debouncer.watch(tree, RecursiveMode::Recursive)?;
    }
    Ok(debouncer)
}

#[cfg(test)]
mod tests {
    use super::*;

    const POLL_INTERVAL: Duration = Duration::from_millis(20);

    async fn reports_only_the_watched_file<W: Watcher + Send + Sync + 'static>() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("config");
        let changes = Arc::<Changes>::default();
        let debouncer =
            start::<W>(&WatchSet::files(std::slice::from_ref(&file)), POLL_INTERVAL, changes.clone())
                .unwrap();
        let mut watcher = FileWatcher { changes, debouncer: Some(Box::new(debouncer)) };
        for content in ["first", "the second"] {
            std::fs::write(folder.path().join("other"), content).unwrap();
            skerry_files::write_private(&file, content).unwrap();
            loop {
                let paths = tokio::time::timeout(Duration::from_secs(20), watcher.changed()).await.unwrap();
                assert!(!paths.iter().any(|path| path.ends_with("other")));
                if paths.iter().any(|path| path.ends_with("config")) {
                    break;
                }
            }
        }
    }

    #[tokio::test]
    async fn events_report_a_file_that_is_replaced() {
        reports_only_the_watched_file::<RecommendedWatcher>().await;
    }

    #[tokio::test]
    async fn polling_reports_a_file_that_is_replaced() {
        reports_only_the_watched_file::<PollWatcher>().await;
    }
}
