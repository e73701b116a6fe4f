//! Gives each member of a ready pool to one claimer, in the order in which the claimers came.
//!
//! The queue is a set of locks whose names sort by time of arrival, so a claimer that is killed leaves it at once.

use std::time::Duration;

use serde::Serialize;
use skerry_core::lifecycle::approval::Approval;
use skerry_core::lifecycle::operation::{OperationKind, OperationStatus};
use skerry_core::lifecycle::ready_pool::MemberState;
use skerry_core::spec::ReadyPool;
use skerry_core::spec::values::Seconds;
use skerry_core::{Code, Error, Result};
use specta::Type;
use tokio::time::Instant;

use crate::connections::connector::Endpoint;
use crate::inventory::ready_pools::{pool_members, pool_view};
use crate::operations::runs::RunGuard;
use crate::planning::request::Request;
use crate::ready_pools::ReadyPools;
use crate::settings::MergePolicy;
use crate::state::clock::format_time;
use crate::state::lock::Lock;
use crate::state::operation::Origin;
use crate::state::store::clusters::Record;
use crate::state::store::operations::NewOperation;
use crate::support::new_id;

const CLAIM_POLL_INTERVAL: Duration = Duration::from_millis(150);

/// A request for a cluster from a ready pool.
pub struct Claim<'a> {
    /// The name of the pool.
    pub pool: &'a str,
    /// How long to wait for a member to be ready.
    pub patience: Seconds,
    /// The cluster's lifetime if the pool's spec states none.
    pub default_ttl: Option<Seconds>,
    /// The run to which the cluster is to belong, if any.
    pub lease: Option<&'a RunGuard>,
    /// Who is claiming it.
    pub origin: Origin,
}

/// A cluster that has been claimed from a ready pool.
#[derive(Clone, Debug, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Claimed {
    /// The name of the cluster.
    pub name: String,
    /// The path of its own kubeconfig.
    pub kubeconfig: String,
    /// When it expires, in RFC 3339. This is absent if it is kept.
    pub expires_at: Option<String>,
    /// What went wrong on the side, without spoiling the claim.
    pub notices: Vec<String>,
}

impl ReadyPools {
    pub(super) async fn claim(&self, claim: Claim<'_>, announce: impl FnOnce()) -> Result<Claimed> {
        let started = Instant::now();
        let mut announce = Some(announce);
        let name = self.inventory.ready_pool(claim.pool)?.member.name;
        let ticket = format!("claim.{name}.{:020}.{}", self.clock.now().as_nanosecond(), new_id());
        let _place_in_queue = Lock::take_new(&self.home, &ticket)?;
        loop {
            let pool = self.inventory.ready_pool(&name)?;
            // The queue is read before the members. Someone who leaves it in between has taken a member along.
            let ahead = self.queue(&name).iter().filter(|other| **other < ticket).count();
            let snapshot = self.store.snapshot()?;
            if self.mark_stale_members(&snapshot, &pool)? {
                continue;
            }
            let members = pool_members(&snapshot, &pool);
            let own = members.iter().filter(|(_, state)| *state == MemberState::Ready).nth(ahead);
            if let Some((record, _)) = own {
                if let Some(mut claimed) = self.take_member(record, &pool, &claim, started).await? {
                    claimed.notices.extend(self.refresh_images(record, claim.origin).await);
                    return Ok(claimed);
                }
            } else if started.elapsed() >= Duration::from(claim.patience) {
                let stored = snapshot.ready_pools.iter().find(|stored| stored.pool.name() == name);
                let cause = stored.and_then(|stored| pool_view(&snapshot, stored).trouble);
                let remedy =
                    cause.map_or("Wait longer, or raise its size.".into(), |cause| cause.explanation());
                let message = format!("{name} had no cluster ready within {}.", claim.patience);
                return Err(Error::new(Code::Timeout, message).remedy(remedy));
            } else {
                if let Some(announce) = announce.take() {
                    announce();
                }
                self.election.wake_keeper()?;
            }
            tokio::time::sleep(CLAIM_POLL_INTERVAL).await;
        }
    }

    /// Returns the tickets of the claimers who are waiting for the pool, and are still alive.
    pub fn queue(&self, pool: &str) -> Vec<String> {
        let files = self.home.locks_folder().read_dir();
        let names = files
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".lock")?.to_owned()));
        names
            .filter(|name| name.starts_with(&format!("claim.{pool}.")))
            .filter(|name| Lock::is_held(&self.home, name))
            .collect()
    }

    /// Claims one member. Returns `None` if someone else got it, or if it is not healthy.
    async fn take_member(
        &self,
        record: &Record,
        pool: &ReadyPool,
        claim: &Claim<'_>,
        started: Instant,
    ) -> Result<Option<Claimed>> {
        let name = &record.cluster.name;
        let Some(_lock) = Lock::try_take(&self.home, name)? else { return Ok(None) };
        if !self.inventory.is_healthy(record).await? {
            let discarded = self.discard_unhealthy(record, self.clock.seconds());
            discarded.and(self.election.wake_keeper())?;
            return Ok(None);
        }
        // This has to be one transaction. Between two, the keeper could find a lifetime that the spec lacks, and remove
        // it.
        let won = self.store.change_cluster(&record.id, |record, lifecycle| {
            let is_free = lifecycle.unclaimed_in().is_some() && !lifecycle.deletion.is_requested;
            let membership = lifecycle.membership.as_mut().filter(|_| is_free)?;
            membership.is_claimed = true;
            let ttl = pool.member.spec.ttl.or(claim.default_ttl);
            record.cluster.spec.ttl = ttl;
            lifecycle.lifetime.ttl = ttl;
            lifecycle.run = claim.lease.map(RunGuard::key);
            lifecycle.live_for(ttl, self.clock.seconds());
            Some((record.clone(), lifecycle.lifetime.expiry))
        })?;
        let Some((record, expiry)) = won.flatten() else { return Ok(None) };
        tracing::info!(cluster = name, pool = pool.name(), "claimed a member of a ready pool");
        self.store.save_pool_backoff(pool.name(), None)?;
        self.hand_over(&record, pool, claim, expiry.map(|expiry| expiry.at), started).await.map(Some)
    }

    /// Records the claim of a cluster, and gets its kubeconfig to the user.
    pub(super) async fn hand_over(
        &self,
        record: &Record,
        pool: &ReadyPool,
        claim: &Claim<'_>,
        expires_at: Option<i64>,
        started: Instant,
    ) -> Result<Claimed> {
        let name = &record.cluster.name;
        self.record_claim(record, pool, claim.origin, started.elapsed())?;

        let policy = if claim.lease.is_none() { self.settings.merge_policy() } else { MergePolicy::Separate };
        Ok(Claimed {
            name: name.clone(),
            kubeconfig: self.access.kubeconfig_path(name).await?.display().to_string(),
            expires_at: expires_at.and_then(format_time),
            notices: self.access.merge_by_policy(name, policy).await.into_iter().collect(),
        })
    }

    /// Adds the claim to the history, as an operation that has succeeded.
    fn record_claim(
        &self,
        record: &Record,
        pool: &ReadyPool,
        origin: Origin,
        waited: Duration,
    ) -> Result<()> {
        let summary = format!("Claim {} from {}", record.cluster.name, pool.name());
        let id = self.store.start_operation(&NewOperation {
            cluster: &record.cluster,
            kind: OperationKind::Claim,
            origin,
            started_at: self.clock.rfc3339(),
            summaries: vec![&summary],
            keys: Vec::new(),
            steps: &[],
        })?;
        let duration_ms = waited.as_millis().try_into().unwrap_or(u32::MAX);
        self.store.end_operation(id, OperationStatus::Succeeded, Some(duration_ms), None)
    }

    /// Loads the spec's images again, since they may have been rebuilt after the member was made. Returns what went
    /// wrong.
    async fn refresh_images(&self, Record { cluster, .. }: &Record, origin: Origin) -> Option<String> {
        let images = Some(cluster.spec.docker.images.clone()).filter(|images| !images.is_empty())?;
        let request = Request::Load { name: cluster.name.clone(), images, archives: Vec::new() };
        let approval = Approval::default();
        let loading = self.operations.run(&request, &approval, origin, &Endpoint::Current);
        let error = Box::pin(loading).await.err()?;
        Some(format!("{} has its images as they were when it was made. {}", cluster.name, error.message))
    }
}
