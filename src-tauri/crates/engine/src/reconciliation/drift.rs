//! Finds out how a cluster differs from the spec that it was last given.

use skerry_core::lifecycle::state::Drift;
use skerry_core::plan::Plan;
use skerry_core::{Code, Error, Result};

use crate::connections::connector::Endpoint;
use crate::planning::request::Request;
use crate::reconciliation::{Reconciler, in_one_line};

impl Reconciler {
    /// Returns the plan that restores the spec, and stores the drift in it for the list to show.
    pub async fn check_drift(&self, name: &str, endpoint: &Endpoint) -> Result<Plan> {
        let record = self.inventory.require_provisioned(name)?;
        let whole = self.planner.plan(&Request::Restore { name: name.into() }, endpoint).await;
        let (plan, error) = match &whole {
            Err(error) if error.code == Code::Invalid && !record.cluster.spec.addons.is_empty() => {
                let Error { message, remedy, .. } = in_one_line(error.clone());
                let message = format!("Its add-ons cannot be checked for drift. {message}");
                (
                    Box::pin(self.planner.plan_node_pools(&record, endpoint)).await?,
                    Some(Error { remedy, ..Error::new(Code::Invalid, message) }),
                )
            }
            other => (other.clone()?, None),
        };
        let actions = self.addons.drift_of(&record, &plan);
        let found = (!actions.is_empty() || error.is_some()).then_some(Drift {
            revision: record.revision,
            actions,
            error,
        });
        // The result is dropped if an operation has touched the cluster meanwhile, since its changes are no drift.
        if !self.inventory.is_busy(name)
            && self.store.record(name)?.as_ref() == Some(&record)
            && self.store.lifecycle(&record.id)?.drift != found
        {
            self.store.change_lifecycle(&record.id, |lifecycle| lifecycle.drift = found)?;
        }
        whole
    }
}
