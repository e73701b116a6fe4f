//! The clusters and ready pools of hubs, as they were last seen. The hub is the truth about both.
//!
//! Each cluster has a record, so that every service finds it by its name. The pools are kept in a file instead, where
//! the keeper does not take them for its own.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::json;
use skerry_core::Result;
use skerry_core::error::LogError;
use skerry_core::lifecycle::hub::HubStatus;
use skerry_core::lifecycle::operation::OperationStatus;
use skerry_core::lifecycle::ready_pool::{MemberState, ReadyPoolRecord};
use skerry_core::lifecycle::status::Status;
use skerry_core::provider::ProviderIdentity;
use skerry_core::spec::values::Release;
use skerry_core::spec::{Cluster, ReadyPool};
use skerry_hub::{Hub, HubCluster, HubPool};

use crate::inventory::Inventory;
use crate::inventory::ready_pools::{Member, ReadyPoolView};
use crate::inventory::views::ClusterView;
use crate::state::clock::format_time;
use crate::state::home::ConnectionFile;
use crate::state::store::clusters::Record;

/// A ready pool on a hub, with the name that it has here.
pub struct ListedPool {
    pub name: String,
    pub on_hub: HubPool,
}

impl ListedPool {
    /// Returns the pool's spec, under the name that it has here.
    pub fn spec(&self) -> ReadyPool {
        let mut pool = self.on_hub.pool.clone();
        pool.member.name.clone_from(&self.name);
        pool
    }

    pub fn connection(&self) -> &str {
        self.on_hub.pool.member.spec.connection()
    }

    pub fn view(self) -> ReadyPoolView {
        let HubPool { pool, ready, building, claimed, error } = self.on_hub;
        let count = ready.len() as u32;
        let states =
            [(ready, MemberState::Ready), (building, MemberState::Building), (claimed, MemberState::Claimed)];
        let members = states.into_iter().flat_map(|(names, state)| {
            names.into_iter().map(move |name| Member { name, state, operation: None })
        });
        ReadyPoolView {
            name: self.name,
            size: pool.size,
            max_size: pool.max_size,
            spec: pool.member.spec,
            ready: count,
            members: members.collect(),
            trouble: error,
        }
    }
}

impl Inventory {
    /// Returns the cluster's hub and what that has last said of it, if it is on one.
    pub fn on_hub(&self, record: &Record) -> Result<Option<(Arc<Hub>, Box<HubStatus>)>> {
        let Some(status) = self.store.lifecycle(&record.id)?.hub else { return Ok(None) };
        Ok(Some((self.connections.require_hub(record.cluster.spec.connection())?, status)))
    }

    /// Returns whether the record is a copy of a hub's that nobody has used on this computer.
    pub fn is_unused_copy(&self, record: &Record) -> Result<bool> {
        let lifecycle = self.store.lifecycle(&record.id)?;
        let is_used = lifecycle.needs_keeper() || self.home.kubeconfig(&record.cluster.name).exists();
        Ok(lifecycle.hub.is_some() && !is_used)
    }

    /// Stores what a hub has said of a cluster, under the name that it has here.
    pub fn note_hub_cluster(
        &self,
        name: &str,
        found: &HubCluster,
        place: &ProviderIdentity,
    ) -> Result<Record> {
        let earlier = self.store.record(name)?.filter(|earlier| earlier.id == found.id);
        let record = record_of(name, found, place, earlier.as_ref());
        self.store
            .save_with_lifecycle(&record, |lifecycle| lifecycle.hub = Some(found.status.clone().into()))?;
        Ok(record)
    }

    /// Stores a hub's ready pools.
    pub fn note_hub_pools(&self, connection: &str, pools: &[HubPool]) -> Result<()> {
        if pools == self.pools_seen_on(connection) {
            return Ok(());
        }
        self.home.write_connection_file(connection, ConnectionFile::ReadyPools, &json!(pools).to_string())
    }

    /// Returns the ready pools of all hubs. One whose name is taken, as by one of the `local`, gets its hub's after it.
    pub fn hub_pools(&self, local: &[ReadyPoolRecord]) -> Vec<ListedPool> {
        let mut taken: BTreeSet<_> = local.iter().map(|record| record.pool.name().to_owned()).collect();
        let mut listed = Vec::new();
        for connection in BTreeSet::from_iter(self.home.connections_with(ConnectionFile::ReadyPools)) {
            for on_hub in self.pools_seen_on(&connection) {
                let own = on_hub.pool.name();
                let mut names = [own.to_owned(), format!("{own}-{connection}")].into_iter();
                listed.extend(
                    names.find(|name| taken.insert(name.clone())).map(|name| ListedPool { name, on_hub }),
                );
            }
        }
        listed
    }

    /// Returns the ready pool with that name, if it is on a hub.
    pub fn hub_pool(&self, name: &str) -> Result<Option<ListedPool>> {
        Ok(self.hub_pools(&self.store.ready_pools()?).into_iter().find(|pool| pool.name == name))
    }

    fn pools_seen_on(&self, connection: &str) -> Vec<HubPool> {
        let content = std::fs::read(self.home.connection_file(connection, ConnectionFile::ReadyPools)).ok();
        content
            .and_then(|content| serde_json::from_slice(&content).or_debug("reading a hub's pools"))
            .unwrap_or_default()
    }
}

/// Returns the record of a cluster on a hub. `earlier` is the one that it has had so far.
pub fn record_of(
    name: &str,
    found: &HubCluster,
    place: &ProviderIdentity,
    earlier: Option<&Record>,
) -> Record {
    let cluster = Cluster { name: name.into(), ..found.cluster.clone() };
    Record {
        id: found.id.clone(),
        revision: earlier.map_or(1, |earlier| earlier.revision + u32::from(earlier.cluster != cluster)),
        cluster,
        phase: found.phase,
        place: place.clone(),
        created_at: found.created_at.clone(),
    }
}

/// Fills in what the hub says. Only an operation of this home's, or an outage, has the last word on the status.
pub fn with_hub_status(mut view: ClusterView, hub: HubStatus) -> ClusterView {
    if !view.status.is_busy() && view.status != Status::Unreachable {
        // The operator goes on without this process, and tries again what has failed.
        if let Some(last) = &mut view.operation {
            last.dismissed |=
                last.status == OperationStatus::Interrupted || (last.error.is_some() && hub.error.is_none());
        }
        view.status = hub.status;
        view.trouble = hub.error;
    }
    let (ready_nodes, node_count) = hub.node_counts.unwrap_or((0, view.node_count));
    ClusterView {
        release: hub.version.as_deref().and_then(Release::of_version).or(view.release),
        version: hub.version,
        image: hub.image,
        node_count,
        ready_nodes,
        nodes: hub.nodes,
        is_managed: hub.is_managed,
        billing: hub.billing,
        expires_at: hub.expires_at.and_then(format_time),
        lifetime_seconds: hub
            .expires_at
            .zip(hub.lifetime_since)
            .and_then(|(end, since)| (end - since).try_into().ok()),
        claimed_from: hub.claimed_from,
        drift: hub.drift,
        name_on_hub: Some(hub.name),
        created_by: hub.created_by,
        pending: hub.pending.filter(|_| !view.status.is_busy()),
        ..view
    }
}
