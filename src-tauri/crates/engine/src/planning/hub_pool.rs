//! Plans a ready pool on a hub, whose operator checks the spec of its members.

use std::sync::Arc;

use skerry_core::plan::Plan;
use skerry_core::spec::ReadyPool;
use skerry_core::spec::file::SpecSource;
use skerry_core::{Error, Problem, Result};
use skerry_hub::{ConfigMap, Hub};

use crate::inventory::ready_pools::member_name;
use crate::planning::Planner;
use crate::planning::hub::{pack_files, unless_problems};

/// The plan for a ready pool on a hub, with all that it takes to save it.
pub struct HubPoolJob {
    pub plan: Plan,
    pub hub: Arc<Hub>,
    pub pool: ReadyPool,
    pub files: Option<ConfigMap>,
}

impl Planner {
    /// Plans the ready pool, if its connection is a hub.
    pub async fn plan_pool_on_hub(&self, source: &SpecSource) -> Result<Option<HubPoolJob>> {
        let (member, mut problems) = source.read_with_home(dirs::home_dir().as_deref());
        let connection = member.spec.connection().to_owned();
        let Some(hub) = self.connections.hub(&connection) else { return Ok(None) };
        let mut pool =
            ReadyPool::read(member, &source.draft.stock.clone().unwrap_or_default(), &mut problems);
        let name = pool.name().to_owned();
        if let Ok(other) = self.inventory.ready_pool(&name)
            && other.member.spec.connection() != connection
        {
            let message =
                format!("A ready pool called {name} already exists on {}.", other.member.spec.connection());
            problems.push(Problem::new("metadata.name", message, "Choose another name."));
        } else if let Some(listed) = self.inventory.hub_pool(&name)? {
            pool.member.name = listed.on_hub.pool.member.name;
        }
        if problems.iter().any(|problem| problem.field == "metadata.name") {
            return Err(source.locate(Error::invalid(problems)));
        }
        let (spec, files) = pack_files(pool.name(), &pool.member.spec, &mut problems).await?;
        pool.member.spec = spec;
        let reviewed =
            Box::pin(hub.review_ready_pool(&pool, &member_name(pool.name()), files.as_ref())).await;
        let sample = unless_problems(reviewed, &problems).map_err(|error| source.locate(error))?;
        let old = hub.ready_pool(pool.name()).await?;
        let plan = Plan {
            cluster: name,
            warnings: sample.warnings,
            billing: sample.billing.map(|each| format!("For each member, claimed or not: {each}")),
            ..Plan::new(&pool.member, &(&old, &pool), pool.actions(old.as_ref()))
        };
        Ok(Some(HubPoolJob { plan, hub, pool, files }))
    }
}
