//! Takes members out of a ready pool: stale ones, unhealthy ones, and all of them when the pool is deleted.

use std::time::Duration;

use skerry_core::lifecycle::backoff::{Backoff, BackoffCause};
use skerry_core::spec::values::Seconds;
use skerry_core::spec::{ReadyPool, Spec};
use skerry_core::text::listed;
use skerry_core::{Code, Error, Result};
use tokio::time::Instant;

use crate::inventory::ready_pools::is_member_name;
use crate::ready_pools::ReadyPools;
use crate::specs::followed::files_fingerprint;
use crate::state::operation::Origin;
use crate::state::store::clusters::Record;
use crate::state::store::snapshot::Snapshot;

/// How long to wait for a pool to be emptied. A service may take a quarter of an hour to delete a cluster.
pub const EMPTYING_TIMEOUT: Seconds = Seconds(30 * 60);
const EMPTYING_POLL_INTERVAL: Duration = Duration::from_millis(200);

impl ReadyPools {
    /// Deletes a ready pool.
    pub fn delete_ready_pool(&self, name: &str) -> Result<()> {
        self.inventory.ready_pool(name)?;
        if self.inventory.hub_pool(name)?.is_some() {
            return Err(Error::new(
                Code::EngineUnsupported,
                format!("{name} is on a hub, which has to be asked."),
            )
            .remedy("Call `Engine::remove_ready_pool`."));
        }
        tracing::info!(pool = name, "deleting a ready pool");
        self.store.remove_ready_pool(name)
    }

    /// Waits until the keeper has removed the unclaimed members of a pool that was deleted.
    pub async fn await_emptied(&self, pool: &str) -> Result<()> {
        const GOES_ON: &str = "The pool is deleted, and Skerry keeps trying to remove its members.";
        let since = Instant::now();
        let timeout = self.timeout.unwrap_or(EMPTYING_TIMEOUT);
        loop {
            let snapshot = self.store.snapshot()?;
            let unclaimed: Vec<_> = snapshot.unclaimed_in(pool).collect();
            // An operation begins just before its member has a record, and ends just after that is gone.
            let unrecorded = snapshot.running().filter(|operation| {
                operation.origin == Origin::Keeper
                    && is_member_name(&operation.cluster, pool)
                    && snapshot.records.iter().all(|record| record.cluster.name != operation.cluster)
            });
            let left: Vec<_> = unclaimed
                .iter()
                .map(|(record, _)| &record.cluster.name)
                .chain(unrecorded.map(|operation| &operation.cluster))
                .collect();
            if let Some(backoff) =
                unclaimed.iter().find_map(|(_, lifecycle)| lifecycle.deletion.backoff.clone())
            {
                return Err(backoff.error.remedy(GOES_ON));
            } else if left.is_empty() {
                return Ok(());
            } else if since.elapsed() >= Duration::from(timeout) {
                let message =
                    format!("Gave up after {timeout} of waiting for the removal of {}.", listed(left));
                return Err(Error::new(Code::Timeout, message).remedy(GOES_ON));
            }
            self.election.wake_keeper()?;
            tokio::time::sleep(EMPTYING_POLL_INTERVAL).await;
        }
    }

    /// Returns a text that changes with the files and the snapshot that a spec names, unless that snapshot is gone.
    pub fn input_fingerprint(&self, spec: &Spec) -> Option<String> {
        let files = files_fingerprint(spec);
        let Some(snapshot) = &spec.docker.snapshot else { return Some(files) };
        Some(format!("{files} {}", self.home.snapshots().manifest(snapshot).ok()?.created_at))
    }

    /// Marks the unclaimed members whose files or snapshot have changed since they were made. Returns whether there were any.
    pub fn mark_stale_members(&self, snapshot: &Snapshot, pool: &ReadyPool) -> Result<bool> {
        let spec = &pool.member.spec;
        if skerry_addons::named_paths(spec).is_empty() && spec.docker.snapshot.is_none() {
            return Ok(false);
        }
        // Members whose snapshot is gone stay, since nothing could replace them.
        let Some(files) = self.input_fingerprint(spec) else { return Ok(false) };
        let mut has_marked = false;
        for (record, lifecycle) in snapshot.unclaimed_in(pool.name()) {
            if lifecycle
                .membership
                .as_ref()
                .is_some_and(|membership| !membership.has_stale_files && membership.files != files)
            {
                self.store.change_lifecycle(&record.id, |lifecycle| {
                    if let Some(membership) = &mut lifecycle.membership {
                        membership.has_stale_files = true;
                    }
                })?;
                has_marked = true;
            }
        }
        Ok(has_marked)
    }

    /// Requests the deletion of a member, unless it has been claimed meanwhile.
    pub fn discard_member(&self, record: &Record) -> Result<()> {
        self.store.change_lifecycle(&record.id, |lifecycle| {
            lifecycle.deletion.is_requested |= lifecycle.unclaimed_in().is_some()
        })?;
        tracing::info!(cluster = record.cluster.name, "discarding a member of a ready pool");
        Ok(())
    }

    /// Discards a member that is no longer healthy. That counts as a failure of its pool, so that a spec whose
    /// clusters keep becoming unhealthy is not built without a pause.
    pub fn discard_unhealthy(&self, record: &Record, now: i64) -> Result<()> {
        let lifecycle = self.store.lifecycle(&record.id)?;
        let ready_pools = self.store.ready_pools()?;
        let Some(stored) = ready_pools.iter().find(|stored| {
            !lifecycle.deletion.is_requested && lifecycle.unclaimed_in() == Some(stored.pool.name())
        }) else {
            return Ok(());
        };
        let error = Error::new(
            Code::Interrupted,
            format!("{} is no longer healthy, and is being replaced.", record.cluster.name),
        )
        .remedy("If this keeps happening, run `skerry doctor`.");
        let backoff = Backoff {
            cause: BackoffCause::UnhealthyMember,
            ..Backoff::after(stored.backoff.as_ref(), error, now)
        };
        self.store.save_pool_backoff(stored.pool.name(), Some(&backoff))?;
        self.discard_member(record)
    }
}
