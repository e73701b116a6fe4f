//! One round of the keeper's work.

use std::collections::BTreeSet;
use std::sync::Arc;

use skerry_core::Result;
use skerry_core::error::LogError;

use crate::access::AccessService;
use crate::host::notice::Notice;
use crate::keeper::KeeperServices;
use crate::keeper::expiry::{review_lifetimes, start_deletions};
use crate::keeper::monitoring::Monitor;
use crate::keeper::monitoring::images::start_image_checks;
use crate::keeper::pool_controller::reconcile_pools;
use crate::keeper::tasks::{Task, Tasks};

const RENEWAL_INTERVAL_SECONDS: i64 = 300;
const HUB_INTERVAL_SECONDS: i64 = 60;

/// Does the work that nobody asks for at the time: it deletes expired clusters, fills ready pools, checks for drift,
/// applies followed files, loads watched images and renews credentials.
///
/// It takes no lock of its own, so the caller has to make sure that no other keeper runs on the home.
pub struct Keeper {
    services: KeeperServices,
    tasks: Tasks,
    monitor: Monitor,
    /// The notices that have not been handed out yet. They outlast a tick that fails, since the store may count them
    /// as announced.
    notices: Vec<Notice>,
}

impl Keeper {
    pub(crate) fn with_services(services: KeeperServices) -> Self {
        Self { services, tasks: Tasks::default(), monitor: Monitor::default(), notices: Vec::new() }
    }

    /// Starts what is due at `now`, in seconds since 1970, and waits for none of it. Returns what to tell the user.
    pub async fn tick(&mut self, now: i64) -> Result<Vec<Notice>> {
        let services = &self.services;
        self.notices.extend(self.tasks.reap(now).await);
        services.inventory.find_interrupted()?;
        let snapshot = services.store.snapshot()?;
        review_lifetimes(services, &snapshot, now, &mut self.notices)?;
        reconcile_pools(services, &mut self.tasks, &snapshot, now)?;

        // Both of those may have requested deletions.
        let snapshot = services.store.snapshot()?;
        start_deletions(services, &mut self.tasks, &snapshot, now);
        start_image_checks(services, &mut self.tasks, &snapshot);
        self.monitor.start_checks(services, &mut self.tasks, &snapshot);
        let used = snapshot.with_lifecycles().filter(|(_, lifecycle)| lifecycle.tunnel.is_some());
        let hubs: BTreeSet<_> = used.map(|(record, _)| record.cluster.spec.connection().to_owned()).collect();
        if !hubs.is_empty() && self.tasks.is_time_for(Task::AskHubs, HUB_INTERVAL_SECONDS) {
            self.tasks.begin(Task::AskHubs, ask_hubs(services.access.clone(), hubs));
        }
        if self.tasks.is_time_for(Task::Renew, RENEWAL_INTERVAL_SECONDS) {
            self.tasks.begin(Task::Renew, renew_credentials(services.access.clone()));
        }
        Ok(self.take_notices())
    }

    /// Waits for all work that has been started, and returns what to tell the user.
    pub async fn settle(&mut self) -> Vec<Notice> {
        let ended = self.tasks.settle().await;
        [self.take_notices(), ended].concat()
    }

    pub(super) fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }
}

/// Finds out which clusters have gone from the hubs, so that their tunnels are closed and their exports withdrawn.
async fn ask_hubs(access: Arc<AccessService>, hubs: BTreeSet<String>) -> Vec<Notice> {
    for hub in hubs {
        access.refresh_hub(&hub).await;
    }
    Vec::new()
}

async fn renew_credentials(access: Arc<AccessService>) -> Vec<Notice> {
    let notice = |name| Notice {
        title: format!("The kubeconfig of {name} could not be renewed"),
        body: format!("`skerry kubeconfig {name} --renew` says why."),
    };
    access.renew_due().await.or_log("renewing credentials").into_iter().flatten().map(notice).collect()
}
