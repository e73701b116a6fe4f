//! Keeps one record for each cluster on a hub, whoever made it, and takes back the exports of those that have gone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use skerry_core::Result;
use skerry_core::error::LogError;
use skerry_core::lifecycle::operation::OperationStatus;
use skerry_core::provider::ProviderIdentity;
use skerry_core::spec::values::names::{MAX_CLUSTER_NAME_LENGTH, check_cluster_name, slug};
use skerry_files::{ClusterFile, remove_folder};
use skerry_hub::{HubCluster, Listing};

use crate::access::AccessService;
use crate::access::withdraw::Selection;
use crate::connections::connector::Endpoint;
use crate::inventory::hubs::record_of;
use crate::state::home::ConnectionFile;
use crate::state::lock::Lock;
use crate::state::store::clusters::Record;
use crate::state::store::snapshot::Snapshot;

/// How long a command waits for the hubs before it goes on with what they last said.
const REFRESH_TIMEOUT: Duration = Duration::from_secs(10);

impl AccessService {
    /// Asks the hub that has the cluster or ready pool `name`, or all hubs if the name is absent or unknown here.
    pub async fn refresh_hubs(&self, name: Option<&str>) -> Result<()> {
        let mut hubs = self.connections.hub_names();
        if let Some(name) = name.filter(|_| !hubs.is_empty()) {
            let pool = self.inventory.ready_pool(name).ok().map(|pool| pool.member);
            let known = self.store.record(name)?.map(|record| record.cluster).into_iter().chain(pool);
            let connections: Vec<_> = known.map(|cluster| cluster.spec.connection().to_owned()).collect();
            if !connections.is_empty() || self.inventory.kind_cluster(name).is_some() {
                hubs.retain(|hub| connections.contains(hub));
            }
        }
        join_all(hubs.iter().map(|hub| self.refresh_hub(hub))).await;
        Ok(())
    }

    /// Asks one hub. If that fails, the list says why.
    pub async fn refresh_hub(&self, connection: &str) {
        Box::pin(self.observe_and_sync(connection, &Endpoint::Current, REFRESH_TIMEOUT))
            .await
            .or_debug("asking a hub");
    }

    /// Brings the records in step with a listing. `before` is what the store held when the hub was asked.
    pub(super) async fn mirror(
        &self,
        connection: &str,
        listing: Listing,
        before: Arc<Snapshot>,
    ) -> Result<()> {
        let connection = connection.to_owned();
        let recovered =
            self.with_exports(move |service| service.apply_listing(&connection, &listing, &before)).await?;
        // A cluster that has been replaced has new keys.
        for record in
            recovered.into_iter().filter(|record| self.home.kubeconfig(&record.cluster.name).exists())
        {
            Box::pin(self.sync_exports(record)).await.or_debug("refreshing a kubeconfig from a hub");
        }
        Ok(())
    }

    /// Gives a cluster that has just been claimed its record.
    pub async fn admit_from_hub(&self, found: HubCluster, place: ProviderIdentity) -> Result<Record> {
        self.with_exports(move |service| {
            let records = service.store.records()?;
            let name = match records.iter().find(|record| record.id == found.id) {
                Some(record) => record.cluster.name.clone(),
                None => service.free_name(&found, &records.into_iter().map(|it| it.cluster.name).collect()),
            };
            service.inventory.note_hub_cluster(&name, &found, &place)
        })
        .await
    }

    /// Forgets a cluster on a hub, and leaves it as it is there.
    pub async fn forget_copy(&self, record: Record) -> Result<()> {
        self.with_exports(move |service| service.drop_copy(&record)).await
    }

    /// Forgets all that a hub has said, once its connection is gone.
    pub async fn forget_hub(&self, connection: &str) -> Result<()> {
        for record in self.store.records()? {
            if record.cluster.spec.connection() == connection {
                self.forget_copy(record).await?;
            }
        }
        self.home.remove_connection_file(connection, ConnectionFile::ReadyPools)
    }

    /// Returns the clusters that have become healthy.
    fn apply_listing(&self, connection: &str, listing: &Listing, before: &Snapshot) -> Result<Vec<Record>> {
        // The connection may have been removed while its answer was on the way.
        if self.connections.hub(connection).is_none() {
            return Ok(Vec::new());
        }
        self.inventory.note_hub_pools(connection, &listing.ready_pools)?;
        let now = self.store.snapshot()?;
        let mut records: BTreeMap<_, _> = now.records.iter().map(|record| (&record.id, record)).collect();
        let known_before: BTreeSet<_> = before.records.iter().map(|record| &record.id).collect();
        let listed: BTreeSet<_> = listing.clusters.iter().map(|found| &found.id).collect();
        let is_own = |record: &Record| record.cluster.spec.connection() == connection;
        // The listing is too old for a name on which an operation has run since it was asked for.
        let lock = |name: &str| -> Result<Option<Lock>> {
            let last = |snapshot: &Snapshot| {
                snapshot
                    .latest
                    .iter()
                    .find(|operation| operation.cluster == name)
                    .map(|it| (it.id, it.status))
            };
            let is_settled =
                last(before) == last(&now) && last(&now).is_none_or(|it| it.1 != OperationStatus::Running);
            if is_settled { Lock::try_take(&self.home, name) } else { Ok(None) }
        };

        // Names that a cluster on this hub has had, and could not give up yet.
        let mut held = BTreeSet::new();
        // If another hub answers, a cluster is unreachable and not gone.
        let is_gone = |record: &&Record| {
            is_own(record) && record.place.id == listing.place.id && !listed.contains(&record.id)
        };
        for record in now.records.iter().filter(is_gone) {
            let name = &record.cluster.name;
            match lock(name)?.filter(|_| known_before.contains(&record.id)) {
                Some(_lock) => {
                    self.drop_copy(record)?;
                    records.remove(&record.id);
                }
                None => drop(held.insert(name)),
            }
        }

        let mut taken: BTreeSet<_> = records.values().map(|record| record.cluster.name.clone()).collect();
        let mut recovered = Vec::new();
        for found in &listing.clusters {
            let earlier = records.get(&found.id).copied();
            let status = now.lifecycles.get(&found.id).and_then(|lifecycle| lifecycle.hub.as_deref());
            let name = match earlier {
                // Two connections may lead to one namespace.
                Some(record) if !is_own(record) => continue,
                Some(record) => record.cluster.name.clone(),
                None if known_before.contains(&found.id) || held.contains(&found.cluster.name) => continue,
                None => self.free_name(found, &taken),
            };
            let is_current = status == Some(&found.status)
                && earlier == Some(&record_of(&name, found, &listing.place, earlier));
            if !is_current && let Some(_lock) = lock(&name)? {
                let record = self.inventory.note_hub_cluster(&name, found, &listing.place)?;
                if found.status.status.is_healthy()
                    && status.is_some_and(|status| !status.status.is_healthy())
                {
                    recovered.push(record);
                }
                taken.insert(name);
            }
        }
        Ok(recovered)
    }

    /// Returns the cluster's own name if that is free here, and else one that also names its hub.
    fn free_name(&self, found: &HubCluster, taken: &BTreeSet<String>) -> String {
        let own = &found.cluster.name;
        let is_free = |name: &String| {
            // These files are those of a cluster that has no record.
            let files = [ClusterFile::DockerState, ClusterFile::RemoteJournal, ClusterFile::KindMarker];
            check_cluster_name(name).is_ok()
                && !taken.contains(name)
                && !files.iter().any(|file| self.home.cluster_files(name).contains(*file))
        };
        let with_hub = format!("{own}-{}", found.cluster.spec.connection());
        let name = [own.clone(), with_hub].into_iter().find(is_free);
        name.unwrap_or_else(|| slug(&format!("{own:.30}-{:.8}", found.id), MAX_CLUSTER_NAME_LENGTH))
    }

    fn drop_copy(&self, record: &Record) -> Result<()> {
        let name = &record.cluster.name;
        for outcome in self.withdraw_each(name, &Selection::default())? {
            // What is left shows among the exports, and the next operation tries again.
            outcome.or_log("withdrawing an export of a cluster on a hub");
        }
        remove_folder(&self.home.cluster_folder(name))?;
        self.store.remove_record(&record.id)
    }
}
