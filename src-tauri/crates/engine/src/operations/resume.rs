//! Picks up operations that were cut short.

use jiff::Timestamp;
use skerry_core::error::{LogError, WithoutMessage};
use skerry_core::lifecycle::approval::{Approval, ApprovedActions};
use skerry_core::lifecycle::operation::{OperationKind, OperationStatus};
use skerry_core::lifecycle::state::Phase;
use skerry_core::lifecycle::status::Status;
use skerry_core::plan::{Action, ActionKey};
use skerry_core::{Code, Error, Result};

use crate::connections::connector::Endpoint;
use crate::inventory::views::{ClusterView, Overview};
use crate::operations::Operations;
use crate::operations::restore::TAKE_OVER_STEP;
use crate::planning::request::Request;
use crate::state::operation::{Operation, Origin};
use crate::state::store::operations::HistoryQuery;

/// How long an approval is good for resuming without asking. After that, others may have changed the cluster on
/// purpose.
const APPROVAL_LIFETIME: jiff::SignedDuration = jiff::SignedDuration::from_hours(12);

/// What the resumption of an operation may do without asking.
#[derive(Clone, Copy, PartialEq)]
enum Allowance {
    /// It may do whatever the user approved when the operation started.
    ApprovedChanges,
    /// It may only record what the service has done by itself.
    RecordOnly,
}

impl Operations {
    /// Returns the request that finishes the cluster's last operation.
    pub fn resume_request(&self, name: &str) -> Result<Request> {
        let last = self.inventory.history(&HistoryQuery::latest(name, 1))?.pop();
        let operation = last.ok_or_else(|| self.inventory.no_such_cluster(name))?;
        let name = name.to_owned();
        Ok(match operation.kind {
            _ if operation.status == OperationStatus::Running => {
                return Err(self.inventory.busy_error(&name));
            }
            _ if self.home.is_half_restored(&name) && operation.kind != OperationKind::Delete => {
                Request::Start { name }
            }
            _ if operation.status == OperationStatus::Succeeded => {
                return Err(Error::new(
                    Code::NotFound,
                    format!("The last operation on {name} was finished."),
                )
                .remedy("There is nothing to resume."));
            }
            OperationKind::Load => {
                return Err(Error::new(Code::NotFound, format!("The last operation on {name} was a load."))
                    .remedy("Load the images again."));
            }
            OperationKind::Unknown => {
                let message =
                    format!("The last operation on {name} is of a kind that this Skerry does not know.");
                return Err(Error::new(Code::EngineUnsupported, message).remedy("Update Skerry."));
            }
            OperationKind::Adopt | OperationKind::Claim => {
                Request::Apply(self.inventory.draft(&name)?.into())
            }
            OperationKind::Create | OperationKind::Update => {
                Request::Apply(self.inventory.draft_of_operation(operation.id)?.into())
            }
            // The snapshot's data is in place, and pods may have written to it since.
            OperationKind::Restore if operation.has_step(&TAKE_OVER_STEP) => Request::Start { name },
            OperationKind::Restore => {
                Request::RestoreSnapshot { snapshot: self.snapshot_of(&operation)?, name }
            }
            OperationKind::Save => Request::SaveSnapshot { snapshot: self.snapshot_of(&operation)?, name },
            OperationKind::Start => Request::Start { name },
            OperationKind::Stop => Request::Stop { name },
            OperationKind::Disown => Request::Disown { name },
            OperationKind::Delete => Request::Delete { name, forget: false },
        })
    }

    /// Returns the name of the snapshot that an operation was to save or to restore.
    fn snapshot_of(&self, operation: &Operation) -> Result<String> {
        if let ApprovedActions::Keys(keys) = self.store.approved_actions(operation)?
            && let [ActionKey::SaveSnapshot { snapshot } | ActionKey::RestoreSnapshot { snapshot }] =
                &keys[..]
        {
            return Ok(snapshot.clone());
        }
        Err(Error::new(Code::Storage, "The history does not say which snapshot was meant.")
            .remedy("Run the command again."))
    }

    /// Returns what finishes the interrupted operation of a managed cluster, if the user has approved all of that.
    pub async fn unattended_resumption(&self, cluster: &ClusterView) -> Option<(Request, Approval)> {
        let started: Timestamp =
            interrupted_operation(cluster)?.started_at.parse().or_log("reading the start of an operation")?;
        let is_recent = self.clock.now().duration_since(started) < APPROVAL_LIFETIME;
        self.resumption_within(
            cluster,
            if is_recent { Allowance::ApprovedChanges } else { Allowance::RecordOnly },
        )
        .await
    }

    /// Returns what finishes the cluster's interrupted operation, if `allowance` covers all of that.
    async fn resumption_within(
        &self,
        cluster: &ClusterView,
        allowance: Allowance,
    ) -> Option<(Request, Approval)> {
        let operation = interrupted_operation(cluster)?;
        let is_over =
            match (operation.kind, self.store.record(&cluster.name).or_log("reading a record")??.phase) {
                // The create had failed, and its remains were being removed.
                (OperationKind::Create, Phase::Deleting) => return None,
                (OperationKind::Create, _) => cluster.ready_nodes > 0,
                (OperationKind::Delete, _) => self
                    .inventory
                    .cached_observation(&cluster.connection)
                    .is_none_or(|seen| seen.survey.clusters.iter().all(|observed| observed.id != cluster.id)),
                _ => false,
            };
        let request = self.resume_request(&cluster.name).or_debug("choosing how to resume")?;
        let planned = self.planner.plan(&request, &Endpoint::Current).await;
        let plan = planned.without_message().or_debug("planning a resumption")?;
        let approved = self.store.approved_actions(operation).or_log("reading an approval")?;
        let is_allowed =
            |action: &Action| (allowance == Allowance::ApprovedChanges || is_over) && approved.covers(action);
        let approval = Approval { plan: Some(plan.id), allow_data_loss: true, switch_context: false };
        plan.actions.iter().all(is_allowed).then_some((request, approval))
    }

    /// Returns the view of one cluster, after recording the work that its service has finished.
    pub async fn up_to_date_view(&self, name: &str) -> Result<ClusterView> {
        let mut overview = self.inventory.overview_for(name, &*self.access).await?;
        if self.record_finished_work(&overview).await {
            overview = self.inventory.overview_for(name, &*self.access).await?;
        }
        self.inventory.pick_cluster(overview, name)
    }

    /// Finishes each interrupted operation whose work a service has completed, and returns whether there was any.
    pub async fn record_finished_work(&self, overview: &Overview) -> bool {
        let mut has_changed = false;
        for cluster in &overview.clusters {
            let Some((request, approval)) = self.resumption_within(cluster, Allowance::RecordOnly).await
            else {
                continue;
            };
            let started =
                self.start(&request, &approval, Origin::Cli, &Endpoint::Current).await.without_message();
            let Some((_, running)) = started.or_log("starting to record a service's finished work") else {
                continue;
            };
            has_changed = true;
            if let Some(running) = running {
                // A failure shows on the cluster.
                running.outcome().await.without_message().or_debug("recording a service's finished work");
            }
        }
        has_changed
    }
}

/// Returns the operation on a managed cluster whose process ended, if a user started it and still wants it.
fn interrupted_operation(cluster: &ClusterView) -> Option<&Operation> {
    let was_wanted = |operation: &&Operation| {
        operation.error.as_ref().is_some_and(|error| error.code == Code::Interrupted)
    };
    cluster
        .operation
        .as_ref()
        .filter(|_| cluster.is_managed && cluster.status == Status::Interrupted)
        .filter(was_wanted)
        .filter(|operation| operation.origin != Origin::Keeper && !cluster.is_of_run)
}
