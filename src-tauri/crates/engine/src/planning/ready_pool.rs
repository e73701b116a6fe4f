//! Plans a ready pool. The spec of its members has to pass every check that a cluster's does.

use skerry_core::plan::Plan;
use skerry_core::spec::file::SpecSource;
use skerry_core::spec::{Cluster, ReadyPool};
use skerry_core::text::counted;
use skerry_core::{Error, Result};

use crate::connections::connector::Endpoint;
use crate::inventory::ready_pools::member_name;
use crate::planning::Planner;
use crate::planning::check::{DesiredSpec, expiry_warning};

/// The plan for a ready pool on this computer.
pub struct PoolJob {
    pub plan: Plan,
    /// The pool as it is to be stored.
    pub pool: ReadyPool,
    /// The error for an approval that does not name the plan, if the user has to have seen it.
    pub reason_to_review: Option<Error>,
}

impl Planner {
    pub async fn plan_ready_pool(&self, source: &SpecSource) -> Result<PoolJob> {
        let (member, mut problems) = source.read_with_home(dirs::home_dir().as_deref());
        let mut pool =
            ReadyPool::read(member, &source.draft.stock.clone().unwrap_or_default(), &mut problems);
        // A snapshot brings its own node image.
        if pool.member.spec.docker.snapshot.is_none()
            && let Ok(provider) = self.connections.provider(&pool.member.spec)
        {
            provider.pin(&mut pool.member.spec);
        }
        problems.extend(self.connections.keeper_access_problem(&pool.member.spec, "spec.connection"));
        let sample = Cluster { name: member_name(pool.name()), ..pool.member.clone() };
        let mut sample = DesiredSpec { cluster: sample, problems, notes: Vec::new() };
        let copied = self.open_source(&mut sample);

        let (checked, addons) = self
            .check_new(sample.cluster, sample.problems, None, copied.as_ref(), &Endpoint::Current)
            .await
            .map_err(|error| source.locate(error))?;
        pool.endpoint = checked.capabilities.place.endpoint.clone();
        let reason_to_review =
            copied.as_ref().and_then(|copied| copied.reason_to_review(&checked, &addons.actions));
        // Members are built unasked, so the pool has to state all that the user approves here.
        if reason_to_review.is_some() {
            pool.member.spec = checked.cluster.spec.clone();
        }

        let old = self
            .store
            .ready_pools()?
            .into_iter()
            .map(|record| record.pool)
            .find(|old| old.name() == pool.name());
        let mut actions = pool.actions(old.as_ref());
        if let Some((copied, action)) = copied.as_ref().zip(actions.first_mut()) {
            copied.describe(action, &checked.cluster.spec);
        }
        let mut plan = Plan::new(&pool.member, &(&old, &pool), actions);
        plan.warnings = checked.warnings;
        if self.has_billed_lifetime(&pool.member.spec)
            && old.as_ref().is_none_or(|old| old.member.spec.ttl.is_none())
        {
            plan.warnings.push(expiry_warning(&format!("a cluster claimed from {}", pool.name())));
        }
        let provider = self.connections.provider(&pool.member.spec)?;
        plan.billing = provider.managed().map(|managed| {
            let each = managed.billing(&checked.cluster.spec, false);
            format!(
                "{} bills {}, claimed or not, each of {each}.",
                provider.title(),
                counted(pool.size, "cluster")
            )
        });
        Ok(PoolJob { plan, pool, reason_to_review })
    }
}
