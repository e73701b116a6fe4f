//! Decides whether a plan is carried out now, waits for approval, or waits for its next try.

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use skerry_core::lifecycle::approval::ApprovedActions;
use skerry_core::lifecycle::operation::{OperationKind, OperationStatus};
use skerry_core::plan::drift::reason_to_ask;
use skerry_core::plan::{Change, Plan};
use skerry_core::spec::Spec;
use skerry_crds::cluster::ClusterStatus;
use skerry_crds::plan::PlanStatus;

/// A plan that has actions, and what it is judged by.
pub struct Proposal<'a> {
    pub kind: OperationKind,
    pub plan: &'a Plan,
    /// The spec that was last applied, and the one that the resource has now.
    pub old: &'a Spec,
    pub new: &'a Spec,
    pub generation: i64,
    /// The value of the annotation that approves a plan.
    pub annotation: Option<&'a str>,
}

#[derive(Debug, PartialEq)]
pub enum Decision {
    /// It needs no approval, or finishes what had one.
    Run,
    /// The annotation names it.
    RunApproved,
    /// The last try failed, and the next one is due at this time.
    RetryAt(Timestamp),
    /// It waits under the id that it has.
    KeepWaiting,
    /// It begins to wait, for this reason.
    Wait(&'static str),
}

impl Proposal<'_> {
    pub fn decide(&self, status: &ClusterStatus, now: Timestamp) -> Decision {
        let last = status.operation.as_ref().filter(|last| last.generation == self.generation);
        let unfinished =
            last.filter(|last| last.status == OperationStatus::Interrupted && !last.approved.is_empty());
        let finishes_last = unfinished.is_some_and(|last| {
            let approved = ApprovedActions::Keys(last.approved.clone());
            self.plan.actions.iter().all(|action| approved.covers(action))
        });
        let Some(reason) = self.reason_to_ask().filter(|_| !finishes_last) else {
            let retry_at = last.and_then(|last| last.retry_at).filter(|time| *time > now);
            return retry_at.map_or(Decision::Run, Decision::RetryAt);
        };
        // A spec that was changed and changed back has the same plan, but an approval does not outlive the change.
        let is_same_spec = status.observed_generation == Some(self.generation);
        match status.plan.as_ref().filter(|waiting| is_same_spec && waiting.digest == self.plan.id) {
            Some(waiting) if self.annotation.map(str::trim) == Some(&waiting.id) => Decision::RunApproved,
            Some(_) => Decision::KeepWaiting,
            None => Decision::Wait(reason),
        }
    }

    /// Creating a resource approves its creation, and changing `stopped` the stop or the start. Anything else is
    /// judged as auto-apply does on the desktop.
    fn reason_to_ask(&self) -> Option<&'static str> {
        if self.kind == OperationKind::Create {
            return None;
        }
        let mut unasked = self.plan.clone();
        unasked.actions.retain(|action| match action.change {
            Change::Stop => false,
            Change::Start { .. } => self.kind != OperationKind::Start,
            _ => true,
        });
        if self.kind == OperationKind::Stop {
            // The rest of the new spec is not planned before the start, but how it is approved counts already.
            let new = Spec { approval: self.new.approval, ..self.old.clone() };
            return reason_to_ask(&unasked, self.old, &new);
        }
        reason_to_ask(&unasked, self.old, self.new)
    }
}

/// Makes the plan the one that waits. Its id depends on how many have waited before, so no annotation is good twice.
pub fn begin_wait<'a>(status: &'a mut ClusterStatus, plan: &Plan, reason: &str) -> &'a PlanStatus {
    status.waited_plans += 1;
    let digest = Sha256::digest(format!("{} {}", plan.id, status.waited_plans));
    status.plan.insert(PlanStatus {
        id: hex::encode(&digest[..6]),
        reason: Some(reason.into()),
        ..PlanStatus::of(plan)
    })
}

#[cfg(test)]
mod tests {
    use skerry_core::plan::{self, Action, Impact};
    use skerry_core::spec::Cluster;
    use skerry_crds::cluster::Operation;

    use super::*;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    fn plan_of(action: Action) -> Plan {
        Plan::new(&Cluster::default(), &0, vec![action])
    }

    fn decide(
        kind: OperationKind,
        plan: &Plan,
        status: &ClusterStatus,
        annotation: Option<&str>,
    ) -> Decision {
        let spec = Spec::default();
        Proposal { kind, plan, old: &spec, new: &spec, generation: 2, annotation }.decide(status, NOW)
    }

    fn after(plan: &Plan, status: OperationStatus, retry_at: Option<Timestamp>) -> ClusterStatus {
        let operation = Operation {
            kind: OperationKind::Update,
            status,
            generation: 2,
            digest: plan.id.clone(),
            started_at: NOW,
            actions: Vec::new(),
            approved: plan.actions.iter().map(Action::key).collect(),
            steps: Vec::new(),
            notices: Vec::new(),
            error: None,
            failures: 0,
            retry_at,
        };
        ClusterStatus { operation: Some(operation), ..ClusterStatus::default() }
    }

    #[test]
    fn an_annotation_approves_only_the_plan_that_waits_for_this_generation() {
        let plan = plan_of(plan::deletion("shop"));
        let mut status = ClusterStatus { observed_generation: Some(2), ..ClusterStatus::default() };
        let decide = |plan, status: &ClusterStatus, id| decide(OperationKind::Update, plan, status, Some(id));
        assert_eq!(decide(&plan, &status, &plan.id), Decision::Wait("it loses data"));
        let first = begin_wait(&mut status, &plan, "").id.clone();
        assert_eq!(decide(&plan, &status, &plan.id), Decision::KeepWaiting);
        assert_eq!(decide(&plan, &status, &first), Decision::RunApproved);
        let other = plan_of(plan::deletion("other"));
        assert!(matches!(decide(&other, &status, &first), Decision::Wait(_)));
        let edited = ClusterStatus { observed_generation: Some(1), ..status.clone() };
        assert!(matches!(decide(&plan, &edited, &first), Decision::Wait(_)));
        begin_wait(&mut status, &plan, "");
        assert_eq!(decide(&plan, &status, &first), Decision::KeepWaiting);
    }

    #[test]
    fn an_approval_outlasts_an_interruption_but_not_a_failure() {
        let plan = plan_of(plan::deletion("shop"));
        let decide = |ending| decide(OperationKind::Update, &plan, &after(&plan, ending, None), None);
        assert_eq!(decide(OperationStatus::Interrupted), Decision::Run);
        assert!(matches!(decide(OperationStatus::Failed), Decision::Wait(_)));
    }

    #[test]
    fn a_failure_delays_the_next_try() {
        let plan = plan_of(Action::new("Repair", Impact::InPlace, Change::Repair { nodes: Vec::new() }));
        let decide =
            |at| decide(OperationKind::Update, &plan, &after(&plan, OperationStatus::Failed, Some(at)), None);
        assert_eq!(decide(Timestamp::MAX), Decision::RetryAt(Timestamp::MAX));
        assert_eq!(decide(NOW), Decision::Run);
    }

    #[test]
    fn a_cluster_is_started_unasked_only_if_its_spec_had_stopped_it() {
        let plan = plan_of(plan::managed::starting("shop"));
        let status = ClusterStatus::default();
        assert_eq!(decide(OperationKind::Start, &plan, &status, None), Decision::Run);
        assert!(matches!(decide(OperationKind::Update, &plan, &status, None), Decision::Wait(_)));
    }
}
