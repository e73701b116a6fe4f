//! Plans a ready pool. The spec of its members has to pass every check that a cluster's does.

use skerry_core::Result;
use skerry_core::plan::Plan;
use skerry_core::spec::file::SpecSource;
use skerry_core::spec::{Cluster, ReadyPool};
use skerry_core::text::counted;

use crate::connections::connector::Endpoint;
use crate::inventory::ready_pools::member_name;
use crate::planning::Planner;
use crate::planning::check::expiry_warning;

impl Planner {
    pub async fn plan_ready_pool(&self, source: &SpecSource) -> Result<(Plan, ReadyPool)> {
        let (member, mut problems) = source.read_with_home(dirs::home_dir().as_deref());
        let mut pool =
            ReadyPool::read(member, &source.draft.stock.clone().unwrap_or_default(), &mut problems);
        if let Ok(provider) = self.connections.provider(&pool.member.spec) {
            provider.pin(&mut pool.member.spec);
        }
        problems.extend(self.connections.keeper_access_problem(&pool.member.spec, "spec.connection"));
        let sample = Cluster { name: member_name(pool.name()), ..pool.member.clone() };

        let (checked, _) = self
            .check_new(sample, problems, None, &Endpoint::Current)
            .await
            .map_err(|error| source.locate(error))?;
        pool.endpoint = checked.capabilities.place.endpoint;

        let old = self
            .store
            .ready_pools()?
            .into_iter()
            .map(|record| record.pool)
            .find(|old| old.name() == pool.name());
        let mut plan = Plan::new(&pool.member, &(&old, &pool), pool.actions(old.as_ref()));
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
        Ok((plan, pool))
    }
}
