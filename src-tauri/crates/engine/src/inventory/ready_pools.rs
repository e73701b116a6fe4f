//! Ready pools and their members, as front ends see them.

use futures::future::join_all;
use serde::Serialize;
use skerry_core::error::LogError;
use skerry_core::lifecycle::operation::OperationStatus;
use skerry_core::lifecycle::ready_pool::{MemberFacts, MemberState, ReadyPoolRecord, member_state};
use skerry_core::spec::{ReadyPool, Spec};
use skerry_core::text::{counted, listed, quoted};
use skerry_core::{Code, Error, Result};
use specta::Type;

use crate::inventory::Inventory;
use crate::inventory::hubs::ListedPool;
use crate::state::operation::Operation;
use crate::state::store::clusters::Record;
use crate::state::store::snapshot::Snapshot;
use crate::support::new_id;

/// A ready pool with its members.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ReadyPoolView {
    /// The name of the pool.
    pub name: String,
    /// How many unclaimed members it is to have.
    pub size: u32,
    /// The most members that it may have, claimed ones included.
    pub max_size: Option<u32>,
    /// The spec of each member.
    pub spec: Spec,
    /// How many members can be claimed now.
    pub ready: u32,
    /// The members, sorted by their state.
    pub members: Vec<Member>,
    /// Why the pool is not being filled.
    pub trouble: Option<Error>,
}

/// A cluster that was made for a ready pool.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Member {
    /// The name of the cluster.
    pub name: String,
    /// Where it stands.
    pub state: MemberState,
    /// The operation that is building or removing it.
    pub operation: Option<Operation>,
}

/// Returns a new name for a member of a pool, or for the cluster of a run: `prefix` with a random ending.
pub fn member_name(prefix: &str) -> String {
    format!("{prefix:.35}-{:.4}", new_id())
}

/// Returns whether [`member_name`] could have given that name to a member of `pool`.
pub fn is_member_name(name: &str, pool: &str) -> bool {
    let ending = name.strip_prefix(&format!("{pool:.35}-"));
    ending.is_some_and(|ending| ending.len() == 4 && ending.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// Returns the members of a pool with their states, oldest first.
pub fn pool_members<'a>(snapshot: &'a Snapshot, pool: &ReadyPool) -> Vec<(&'a Record, MemberState)> {
    let mut members = Vec::new();
    for (record, lifecycle) in
        snapshot.with_lifecycles().filter(|(_, lifecycle)| lifecycle.membership.is_some())
    {
        let has_succeeded = snapshot.latest.iter().any(|operation| {
            operation.cluster == record.cluster.name && operation.status == OperationStatus::Succeeded
        });
        let facts = MemberFacts {
            lifecycle,
            labels: &record.cluster.labels,
            phase: record.phase,
            is_busy: snapshot.is_busy(record),
            has_succeeded,
        };
        members.extend(member_state(pool, facts).map(|state| (record, state)));
    }
    members.sort_by_key(|(record, _)| &record.created_at);
    members
}

pub fn pool_view(snapshot: &Snapshot, ReadyPoolRecord { pool, backoff }: &ReadyPoolRecord) -> ReadyPoolView {
    let mut members: Vec<_> = pool_members(snapshot, pool)
        .into_iter()
        .map(|(record, state)| Member {
            name: record.cluster.name.clone(),
            state,
            operation: snapshot.running().find(|operation| operation.cluster == record.cluster.name).cloned(),
        })
        .collect();
    members.sort_by_key(|member| member.state);
    let count = |state| members.iter().filter(|member| member.state == state).count() as u32;
    let ready = count(MemberState::Ready);
    let claimed = count(MemberState::Claimed);
    let failure = backoff.as_ref().map(|backoff| Error {
        message: if backoff.count > 1 {
            format!("After {} tries: {}", backoff.count, backoff.error.message)
        } else {
            backoff.error.message.clone()
        },
        ..backoff.error.clone()
    });
    let stuck = snapshot
        .lifecycles
        .values()
        .filter(|lifecycle| lifecycle.unclaimed_in() == Some(pool.name()))
        .find_map(|lifecycle| lifecycle.deletion.backoff.clone());
    let stuck = stuck.map(|backoff| Error {
        message: format!("A member cannot be removed. {}", backoff.error.message),
        ..backoff.error
    });
    let limit = pool.max_size.filter(|most| ready + claimed >= *most).map(|most| {
        Error::new(Code::Blocked, format!("It has the {} that maxSize allows.", counted(most, "cluster")))
            .remedy("Delete a claimed one, or raise maxSize.")
    });
    ReadyPoolView {
        name: pool.name().into(),
        size: pool.size,
        max_size: pool.max_size,
        spec: pool.member.spec.clone(),
        trouble: limit.or(failure).filter(|_| ready < pool.size.max(1)).or(stuck),
        ready,
        members,
    }
}

impl Inventory {
    /// Returns all ready pools with their members.
    pub fn ready_pools(&self) -> Result<Vec<ReadyPoolView>> {
        Ok(self.pool_views(&self.store.snapshot()?))
    }

    pub(super) fn pool_views(&self, snapshot: &Snapshot) -> Vec<ReadyPoolView> {
        let on_hubs = self.hub_pools(&snapshot.ready_pools).into_iter().map(ListedPool::view);
        snapshot.ready_pools.iter().map(|record| pool_view(snapshot, record)).chain(on_hubs).collect()
    }

    /// Returns the ready pool with that name, as the user has stated it.
    pub fn ready_pool(&self, name: &str) -> Result<ReadyPool> {
        let local = self.store.ready_pools()?;
        let on_hubs = self.hub_pools(&local);
        let pools: Vec<_> =
            local.into_iter().map(|record| record.pool).chain(on_hubs.iter().map(ListedPool::spec)).collect();
        pools.iter().find(|pool| pool.name() == name).cloned().ok_or_else(|| {
            let remedy = if pools.is_empty() {
                "Make one with `skerry ready-pool save NAME`.".into()
            } else {
                format!("Choose from: {}.", listed(pools.iter().map(ReadyPool::name)))
            };
            Error::new(Code::NotFound, format!("There is no ready pool called {}.", quoted(name)))
                .remedy(remedy)
        })
    }

    /// Returns the bytes of memory that the pool's unclaimed members use on this computer.
    pub async fn ready_pool_memory(&self, pool: &str) -> Result<u64> {
        let snapshot = self.store.snapshot()?;
        let unclaimed = snapshot.unclaimed_in(pool);
        let usages = join_all(unclaimed.map(|(record, _)| self.usage(&record.cluster.name))).await;
        Ok(usages
            .into_iter()
            .filter_map(|usage| usage.or_debug("measuring a member's memory"))
            .flatten()
            .map(|node| node.memory_bytes)
            .sum())
    }

    /// Returns the name of a pool that has a cluster of that spec ready now.
    pub fn pool_for(&self, spec: &Spec) -> Option<String> {
        let snapshot = self.store.snapshot().or_log("reading the ready pools")?;
        let mut spec = spec.clone();
        self.connections.provider(&spec).ok()?.pin(&mut spec);
        let record = snapshot
            .ready_pools
            .iter()
            .find(|record| record.pool.makes(&spec) && pool_view(&snapshot, record).ready > 0);
        record.map(|record| record.pool.name().into())
    }
}
