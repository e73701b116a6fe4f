//! Plans the starting and stopping of a cluster.

use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::plan::edit::ensure_running;
use skerry_core::plan::{Action, Plan, managed};
use skerry_core::provider::{Change, ManagedStatus, ServiceState};
use skerry_core::{Code, Error, Result, plan};

use crate::connections::connector::Endpoint;
use crate::planning::Planner;
use crate::planning::job::Job;
use crate::state::store::clusters::Record;

impl Planner {
    /// Plans a start or a stop, as `kind` says.
    pub async fn plan_power(&self, name: &str, kind: OperationKind, endpoint: &Endpoint) -> Result<Job> {
        let record = self.inventory.require_provisioned(name)?;
        let provider = self.connections.provider(&record.cluster.spec)?;
        if kind == OperationKind::Stop && provider.managed().is_some_and(|managed| !managed.can_stop()) {
            return Err(Error::new(
                Code::EngineUnsupported,
                format!("{} cannot stop a cluster.", provider.title()),
            )
            .remedy("To pay less, make its pools smaller, or delete it."));
        }
        let found = self.inventory.inspect(&record, endpoint).await?;
        let action = match kind {
            _ if let Some(managed_status) = &found.managed => {
                managed_power_action(name, kind, managed_status)?
            }
            OperationKind::Stop if let Some(reason) = &found.reason_not_to_stop => {
                return Err(Error::new(Code::Blocked, reason).remedy("Leave it running, or delete it."));
            }
            OperationKind::Stop => {
                found.nodes.iter().any(|node| node.state.is_up()).then(|| plan::stopping(name))
            }
            _ if found.control_plane().is_none() => {
                return Err(Error::new(
                    Code::NotFound,
                    format!("The control plane of {name} was removed, with its data."),
                )
                .remedy("Apply its spec to make it anew, or delete it."));
            }
            _ => ensure_running(&found, &found.nodes.iter().collect::<Vec<_>>()),
        };
        let mut actions: Vec<_> = action.into_iter().collect();
        if kind == OperationKind::Start {
            let integration = plan::docker::host_integration(&found, &record.cluster.spec).into_iter();
            // Images stay in a stopped node, which cannot be asked for them.
            actions.extend(integration.filter(|action| !matches!(action.change, Change::Load { .. })));
        }
        let mut plan = Plan::new(&record.cluster, &(&record.id, record.revision), actions);
        plan.billing = provider.managed().zip(found.managed).map(|(managed, managed_status)| {
            format!(
                "Billed from then on: {}.",
                managed.billing(&managed_status.spec, kind == OperationKind::Stop)
            )
        });
        Ok(Job::new(kind, plan, Record { revision: record.revision + 1, ..record }))
    }
}

/// Returns the action that starts or stops a managed cluster, unless it is in that state already. If its service is
/// busy with it, the action stays: the provider waits, and then asks only if that is still needed.
fn managed_power_action(
    name: &str,
    kind: OperationKind,
    managed_status: &ManagedStatus,
) -> Result<Option<Action>> {
    let stops = kind == OperationKind::Stop;
    let is_needed = match managed_status.state {
        ServiceState::Gone => {
            return Err(Error::new(Code::NotFound, format!("{name} was deleted outside Skerry."))
                .remedy("Apply its spec to make it anew, or delete it."));
        }
        ServiceState::Working(_) => true,
        ServiceState::Stopped => !stops,
        _ => stops,
    };
    Ok(is_needed.then(|| if stops { plan::stopping(name) } else { managed::starting(name) }))
}
