//! Decides when to check the user's own clusters for drift, and when to check the files and images that they follow.

pub mod images;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use skerry_core::error::LogError;
use skerry_core::lifecycle::state::{AutoApply, FollowedFile, Phase};

use crate::host::file_watcher::{FileWatcher, WatchSet};
use crate::host::notice::Notice;
use crate::keeper::KeeperServices;
use crate::keeper::tasks::{Task, Tasks};
use crate::specs::followed::followed_paths;
use crate::state::store::clusters::Record;
use crate::state::store::snapshot::Snapshot;

const DRIFT_INTERVAL_SECONDS: i64 = 60;
/// A managed cluster is checked less often, since its service limits the number of requests.
const MANAGED_DRIFT_INTERVAL_SECONDS: i64 = 600;
/// How often a followed file is planned although no change was reported. Some file systems raise no events, and a
/// cluster may change under a plan that waits.
const FILE_INTERVAL_SECONDS: i64 = 60;
/// How often followed files are polled where there are no file events.
const FILE_POLL_INTERVAL: Duration = Duration::from_secs(1);

/// Starts the checks for drift and of followed files.
#[derive(Default)]
pub struct Monitor {
    /// The watches on followed files, by the ids of their clusters.
    watches: HashMap<String, FileWatch>,
}

struct FileWatch {
    watcher: FileWatcher,
    key: WatchKey,
}

/// What a watch was made for. When any of it changes, the file is planned again. It holds nothing that the keeper
/// writes itself.
#[derive(PartialEq)]
struct WatchKey {
    path: PathBuf,
    auto_apply: AutoApply,
    revision: u32,
}

impl Monitor {
    /// Starts the checks that are due on each idle cluster of the user's own.
    pub fn start_checks(&mut self, services: &KeeperServices, tasks: &mut Tasks, snapshot: &Snapshot) {
        self.watches.retain(|id, _| {
            snapshot.lifecycles.get(id).is_some_and(|lifecycle| lifecycle.followed_file.is_some())
        });
        for record in snapshot
            .records
            .iter()
            .filter(|record| record.phase == Phase::Provisioned && !snapshot.is_busy(record))
        {
            if let Some(lifecycle) = snapshot.lifecycles.get(&record.id) {
                if lifecycle.deletion.is_requested
                    || lifecycle.run.is_some()
                    || lifecycle.unclaimed_in().is_some()
                {
                    continue;
                }
                if let Some(followed) = &lifecycle.followed_file {
                    self.start_file_check(services, tasks, record, followed);
                }
            }
            if snapshot.is_on_hub(record) {
                continue;
            }
            let spec = &record.cluster.spec;
            let task = Task::CheckDrift(record.id.clone());
            let is_managed = services.connections.is_known_to_be_managed(spec.connection());
            let interval = if is_managed { MANAGED_DRIFT_INTERVAL_SECONDS } else { DRIFT_INTERVAL_SECONDS };
            tasks.delay_first_run(task.clone());
            if spec.node_pools.len() + spec.addons.len() > 0 && tasks.is_time_for(task.clone(), interval) {
                tasks.begin(task, check_drift(services.clone(), record.clone()));
            }
        }
    }

    fn start_file_check(
        &mut self,
        services: &KeeperServices,
        tasks: &mut Tasks,
        record: &Record,
        followed: &FollowedFile,
    ) {
        let task = Task::Follow(record.id.clone());
        if tasks.is_running(&task) {
            return;
        }
        let key = WatchKey {
            path: followed.path.clone(),
            auto_apply: followed.auto_apply,
            revision: record.revision,
        };
        let current = self.watches.get(&record.id).filter(|current| current.key == key);
        let is_routine = tasks.is_time_for(task.clone(), FILE_INTERVAL_SECONDS);
        let is_due = is_routine || current.is_none();
        if !is_due && !current.is_some_and(|current| current.watcher.has_changes()) {
            return;
        }
        // The watcher is made anew, since the file may name other files by now.
        let watcher =
            FileWatcher::new(&WatchSet::around(&followed_paths(&followed.path)), FILE_POLL_INTERVAL);
        self.watches.insert(record.id.clone(), FileWatch { watcher, key });
        let reconciler = services.reconciler.clone();
        let name = record.cluster.name.clone();
        let endpoint = services.connections.endpoint_of(record);
        tasks.begin(task, async move {
            let outcome = if is_due {
                Box::pin(reconciler.sync_file(&name, &endpoint)).await
            } else {
                Box::pin(reconciler.sync_file_if_changed(&name, &endpoint)).await
            };
            // The message stays out of the log, since it may quote the file.
            if let Err(error) = &outcome {
                tracing::warn!(cluster = name, code = ?error.code, "a followed file was not checked");
            }
            outcome.into_iter().flatten().collect()
        });
    }
}

/// Checks one cluster, and tells the user if it has drifted and was not known to have.
async fn check_drift(services: KeeperServices, record: Record) -> Vec<Notice> {
    let name = &record.cluster.name;
    let has_drifted = || {
        let drift = services
            .store
            .lifecycle(&record.id)
            .or_log("reading a cluster's drift")
            .and_then(|lifecycle| lifecycle.drift);
        drift.is_some_and(|drift| !drift.actions.is_empty() && drift.revision == record.revision)
    };
    let was_known = has_drifted();
    let endpoint = services.connections.endpoint_of(&record);
    // The check stores what it finds, and the list shows by itself that a cluster cannot be reached.
    if let Err(error) = Box::pin(services.reconciler.check_drift(name, &endpoint)).await {
        // The message stays out of the log, since it may quote a chart's values.
        tracing::debug!(cluster = name, code = ?error.code, "a cluster was not checked for drift");
    }
    if was_known || !has_drifted() {
        return Vec::new();
    }
    tracing::info!(cluster = name, "a cluster has drifted from its spec");
    vec![Notice {
        title: format!("{name} has drifted from its spec"),
        body: format!("Review it in Skerry, or run: skerry drift {name}"),
    }]
}
