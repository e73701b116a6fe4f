//! A plan together with all that it takes to carry it out.

use skerry_addons::PlannedChanges;
use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::plan::Plan;
use skerry_core::provider::Change;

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
}

impl Job {
    /// Returns a job that replaces no record, and touches no add-on.
    pub fn new(kind: OperationKind, plan: Plan, record: Record) -> Self {
        Self { kind, plan, record, previous: None, addons: PlannedChanges::default() }
    }

    /// Returns the plan's changes, in the groups in which a provider takes them.
    pub fn stages(&self) -> Vec<Vec<Change>> {
        let changes = self.plan.actions.iter().map(|action| action.change.clone());
        let changes: Vec<_> = changes.filter(|change| !change.is_of_addon()).collect();
        let stands_alone = |change: &Change| {
            matches!(change, Change::Create | Change::Delete | Change::Forget | Change::Stop)
        };
        changes.chunk_by(|one, next| !stands_alone(one) && !stands_alone(next)).map(Vec::from).collect()
    }
}
