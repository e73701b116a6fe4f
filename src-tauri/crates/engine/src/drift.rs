//! How a cluster differs from the spec that it was last given.

use skerry_core::Result;
use skerry_core::draft::Draft;
use skerry_core::plan::{Plan, drift};

use crate::store::Drift;
use crate::{Engine, Request};

impl Engine {
    /// Returns the plan that restores the spec, and marks the cluster in the list if that has drift in it.
    pub async fn check_drift(&self, name: &str) -> Result<Plan> {
        let record = self.made(name)?;
        let plan = self.plan(&Request::Restore { name: name.into() }).await?;
        let actions: Vec<_> = drift::drift(&plan).iter().map(|action| action.summary.clone()).collect();
        let found = (!actions.is_empty()).then_some(Drift { revision: record.revision, actions });
        // What an operation did meanwhile is no drift.
        if !self.is_at_work(name)
            && self.store.record(name)?.as_ref() == Some(&record)
            && self.store.tenure(&record.id)?.drift != found
        {
            self.store.change_tenure(&record.id, |tenure| tenure.drift = found)?;
        }
        Ok(plan)
    }

    pub(crate) async fn accepted(&self, name: &str) -> Result<Draft> {
        let mut record = self.made(name)?;
        let (found, spec) = (self.inspect(&record).await?, &record.cluster.spec);
        let host = self.provider(spec)?.capabilities(spec, Some(&found)).await?.host;
        record.cluster.spec = drift::accepted(spec, &found, host.map(|host| host.size).unwrap_or_default());
        Ok(Draft::from(&record.cluster))
    }
}
