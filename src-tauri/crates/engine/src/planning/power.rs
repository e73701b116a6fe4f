//! Plans the starting and stopping of a cluster.

use skerry_core::Result;
use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::plan::{Plan, power};

use crate::connections::connector::Endpoint;
use crate::planning::Planner;
use crate::planning::job::Job;
use crate::state::store::clusters::Record;

impl Planner {
    /// Plans a start or a stop, as `kind` says.
    pub async fn plan_power(&self, name: &str, kind: OperationKind, endpoint: &Endpoint) -> Result<Job> {
        let record = self.inventory.require_provisioned(name)?;
        let provider = self.connections.provider(&record.cluster.spec)?;
        let stops = kind == OperationKind::Stop;
        if stops {
            power::require_stoppable(&*provider)?;
        }
        let found = self.inventory.inspect(&record, endpoint).await?;
        let actions = if stops { power::stop(name, &found)? } else { power::start(&record.cluster, &found)? };
        let mut plan = Plan::new(&record.cluster, &(&record.id, record.revision), actions);
        plan.billing = power::billing(&*provider, &found, stops);
        Ok(Job::new(kind, plan, Record { revision: record.revision + 1, ..record }))
    }
}
