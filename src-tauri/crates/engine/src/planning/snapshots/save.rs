//! Plans the saving of a cluster.

use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::plan::{Plan, snapshot};
use skerry_core::spec::values::MIB;
use skerry_core::{Code, Error, Problem, Result};

use super::{require_snapshots, size};
use crate::connections::connector::Endpoint;
use crate::planning::Planner;
use crate::planning::job::Job;

/// The room that a save leaves, since the estimate is rough and the database is on the same disk.
const SPARE_BYTES: u64 = 64 * MIB;

impl Planner {
    pub async fn plan_save(&self, name: &str, snapshot: &str, endpoint: &Endpoint) -> Result<Job> {
        let record = self.record_for_snapshot(name)?;
        let store = self.home.snapshots();
        store.check_free(snapshot).map_err(|error| {
            Error::invalid(vec![Problem::new("snapshot", error.message, error.remedy.unwrap_or_default())])
        })?;
        let found = self.inventory.inspect(&record, endpoint).await?;
        let action = snapshot::saving(&record.cluster, &found, snapshot)?;

        let provider = self.connections.provider_at(&record.cluster.spec, endpoint)?;
        let estimate = require_snapshots(&*provider)?.estimate_size(&record.target(&self.home)).await?;
        // What a save that was killed has left must not count against this one.
        store.remove_unfinished()?;
        let room = store.free_bytes()?.saturating_sub(SPARE_BYTES);
        if let Some(needed) = estimate.filter(|needed| *needed > room) {
            let message = format!(
                "The snapshot would take about {}, and the disk has room for {}.",
                size(needed),
                size(room)
            );
            return Err(Error::new(Code::HostUnfit, message)
                .remedy("Free some space, for instance with `skerry prune` or `skerry snapshot delete`."));
        }

        let mut plan = Plan::new(&record.cluster, &(&record.id, record.revision), vec![action]);
        // The sizes of a running cluster change all the time, so they are no part of the plan's id.
        plan.actions[0].details.push(match estimate {
            Some(bytes) => format!("It takes about {}, of the {} that are free", size(bytes), size(room)),
            None => format!("Its size cannot be measured beforehand; {} are free", size(room)),
        });
        Ok(Job::new(OperationKind::Save, plan, record))
    }
}
