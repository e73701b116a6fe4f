//! A plan together with all that it takes to carry it out.

use std::sync::Arc;

use skerry_addons::PlannedChanges;
use skerry_core::Error;
use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::plan::Plan;
use skerry_core::provider::{Change, Step};
use skerry_core::text::counted;
use skerry_core::workloads::ObjectRef;
use skerry_hub::{Hub, HubCluster, Proposal};

use crate::planning::snapshots::SnapshotWork;
use crate::state::store::clusters::Record;

/// A plan, and the records that it is about.
pub struct Job {
    pub kind: OperationKind,
    pub plan: Plan,
    /// The record as it is to be stored.
    pub record: Record,
    /// The record whose place `record` takes.
    pub previous: Option<Record>,
    /// The rendered add-ons that the plan installs or removes.
    pub addons: PlannedChanges,
    /// What is asked of a hub, whose operator then does all of the plan.
    pub hub: Option<HubWork>,
    /// The snapshot that the plan loads.
    pub snapshot: Option<SnapshotWork>,
    /// The error for an approval that does not name the plan, if the user has to have seen it.
    pub reason_to_review: Option<Error>,
}

/// What a job asks of a hub.
pub enum HubWork {
    Change(Arc<Hub>, Box<Proposal>),
    Delete(Arc<Hub>, Box<HubCluster>),
    /// Nothing, since the cluster is gone or cannot be reached. Only its record is dropped.
    Forget,
}

impl Job {
    /// Returns a job that replaces no record, and touches no add-on.
    pub fn new(kind: OperationKind, plan: Plan, record: Record) -> Self {
        Self {
            kind,
            plan,
            record,
            previous: None,
            addons: PlannedChanges::default(),
            hub: None,
            snapshot: None,
            reason_to_review: None,
        }
    }

    /// Returns a job that is left to a hub.
    pub fn on_hub(kind: OperationKind, plan: Plan, record: Record, work: HubWork) -> Self {
        Self { hub: Some(work), ..Self::new(kind, plan, record) }
    }

    /// Returns the plan's changes, in the groups in which a provider takes them.
    pub fn stages(&self) -> Vec<Vec<Change>> {
        self.plan.stages()
    }

    /// Returns the workloads that are restarted once the provider has done its part.
    pub fn restarts(&self) -> impl Iterator<Item = &ObjectRef> {
        self.plan.actions.iter().filter_map(|action| match &action.change {
            Change::Restart { workload } => Some(workload),
            _ => None,
        })
    }

    /// Returns the step of those restarts, if there are any.
    pub fn restart_step(&self) -> Option<Step> {
        let count = self.restarts().count();
        (count > 0).then(|| Step::new("restart-workloads", format!("Restart {}", counted(count, "workload"))))
    }
}
