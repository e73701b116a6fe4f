//! The beginning and the end of an operation, as the status, the Events and the metrics show them.

use jiff::Timestamp;
use kube::runtime::events::EventType;
use skerry_core::Result;
use skerry_core::lifecycle::backoff::Backoff;
use skerry_core::lifecycle::operation::{OperationKind, OperationStatus};
use skerry_core::plan::{Action, Plan};
use skerry_core::{Code, text};
use skerry_crds::cluster::{ClusterResource, ClusterStatus, Operation, reason};
use skerry_crds::conditions::{READY, SYNCED, Verdict, now};

use super::status::{reason_during, verdict_of_error};
use crate::context::Context;

/// Writes the beginning of an operation into the status. Its plan no longer waits, and no approval of it is good again.
pub fn begin(status: &mut ClusterStatus, kind: OperationKind, plan: &Plan, generation: i64) {
    let last = status.operation.as_ref().filter(|last| last.generation == generation && last.kind == kind);
    let operation = Operation {
        kind,
        status: OperationStatus::Running,
        generation,
        digest: plan.id.clone(),
        started_at: now(),
        actions: plan.actions.iter().map(|action| action.summary.clone()).collect(),
        approved: plan.actions.iter().map(Action::key).collect(),
        steps: Vec::new(),
        notices: plan.warnings.clone(),
        error: None,
        failures: last.map_or(0, |last| last.failures),
        retry_at: None,
    };
    for condition in [READY, SYNCED] {
        status.conditions.set(
            condition,
            Verdict::no(reason_during(kind), summary(&operation)),
            Some(generation),
        );
    }
    (status.plan, status.error) = (None, None);
    status.revision += 1;
    status.observed_generation = Some(generation);
    status.operation = Some(operation);
}

/// Writes the end of the running operation into the status, and what follows from it for the Synced condition.
pub fn end(status: &mut ClusterStatus, outcome: Result<()>) {
    let Some(operation) = &mut status.operation else { return };
    operation.approved.clear();
    let verdict = match outcome {
        Ok(()) => {
            (operation.status, operation.failures) = (OperationStatus::Succeeded, 0);
            status.drift.clear();
            up_to_date()
        }
        Err(error) => {
            if error.code == Code::Cancelled {
                operation.status = OperationStatus::Cancelled;
            } else {
                let earlier = Backoff { count: operation.failures, ..Backoff::after(None, error.clone(), 0) };
                let backoff = Backoff::after(Some(&earlier), error.clone(), now().as_second());
                operation.status = OperationStatus::Failed;
                operation.retry_at = Timestamp::from_second(backoff.retry_at).ok();
                operation.failures = backoff.count;
            }
            verdict_of_error(operation.error.insert(error))
        }
    };
    status.conditions.set(SYNCED, verdict, Some(operation.generation));
}

/// Marks an operation that the status calls running as interrupted, and returns whether there was one. No other
/// process can be running it, since only the holder of the Lease reconciles.
pub fn note_interruption(status: &mut ClusterStatus) -> bool {
    let running = status.operation.as_mut().filter(|operation| operation.status == OperationStatus::Running);
    running.map(|operation| operation.status = OperationStatus::Interrupted).is_some()
}

pub fn up_to_date() -> Verdict {
    Verdict::yes(reason::UP_TO_DATE, "The cluster matches its spec.")
}

fn summary(operation: &Operation) -> String {
    format!("{}.", text::listed(&operation.actions))
}

/// Reports the Event for an operation that has begun or ended, and times one that has ended.
pub async fn announce(context: &Context, resource: &ClusterResource, operation: Option<Operation>) {
    let Some(operation) = operation else { return };
    let done = match operation.kind {
        OperationKind::Create => "Created",
        OperationKind::Start => "Started",
        OperationKind::Stop => "Stopped",
        OperationKind::Delete => "Deleted",
        _ => "Updated",
    };
    let (type_, reason, note) = match (operation.status, &operation.error) {
        (OperationStatus::Running, _) => {
            (EventType::Normal, reason_during(operation.kind), summary(&operation))
        }
        (OperationStatus::Cancelled, Some(error)) => (EventType::Normal, "Cancelled", error.explanation()),
        (_, Some(error)) => (EventType::Warning, reason::FAILED, error.explanation()),
        (_, None) => (EventType::Normal, done, summary(&operation)),
    };
    if operation.status != OperationStatus::Running {
        let word = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
        let duration = Timestamp::now().duration_since(operation.started_at).unsigned_abs();
        context.metrics.observe_operation(&word(&operation.kind), &word(&operation.status), duration);
    }
    context.report(resource, type_, reason, &note).await;
}
