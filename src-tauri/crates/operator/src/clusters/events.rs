//! The Events that tell of a change in a cluster's status. Those of operations are in `operation`.

use kube::ResourceExt;
use kube::runtime::events::EventType;
use skerry_core::text::{listed, quoted};
use skerry_crds::cluster::{ClusterResource, ClusterStatus, reason};
use skerry_crds::conditions::{READY, SYNCED, Verdict};
use skerry_crds::names::APPROVE_ANNOTATION;
use skerry_crds::plan::PlanStatus;

use crate::context::Context;

/// Says what the plan waits for, and how to approve it.
pub fn awaiting(resource: &ClusterResource, waiting: &PlanStatus) -> Verdict {
    let actions = listed(waiting.actions.iter().map(|action| &action.summary));
    let why = waiting.reason.as_deref().unwrap_or_default();
    let (name, namespace) = (resource.name_any(), resource.namespace().unwrap_or_default());
    let stale = resource.annotations().get(APPROVE_ANNOTATION);
    let stale =
        stale.map(|id| format!(" The approval of {} is for another plan.", quoted(id))).unwrap_or_default();
    Verdict::no(
        reason::AWAITING_APPROVAL,
        format!(
            "{actions}. This waits, since {why}.{stale} Approve it with: kubectl annotate --overwrite -n {namespace} \
             clusters.skerry.dev {name} {APPROVE_ANNOTATION}={}",
            waiting.id
        ),
    )
}

/// Reports what is new in `after`, which has been written over the resource's own status.
pub async fn report_changes(context: &Context, resource: &ClusterResource, after: &ClusterStatus) {
    let before = resource.status.clone().unwrap_or_default();
    if before.is_working() {
        let note = "The operator was restarted in mid-operation, and plans again from what exists.";
        context.report(resource, EventType::Warning, "Interrupted", note).await;
    }
    if !after.drift.is_empty() && after.drift != before.drift {
        let note = format!("The cluster differs from its spec. To undo that: {}.", listed(&after.drift));
        context.report(resource, EventType::Warning, "Drifted", &note).await;
    }
    let message = |status: &ClusterStatus| status.conditions.get(SYNCED).map(|synced| synced.message.clone());
    if let Some(synced) = after.conditions.get(SYNCED).filter(|_| message(after) != message(&before)) {
        if after.plan.is_some() && after.error.is_none() {
            context.report(resource, EventType::Normal, &synced.reason, &synced.message).await;
        } else if after.error.is_some() {
            context.report(resource, EventType::Warning, &synced.reason, &synced.message).await;
        }
    }
    let (Some(old), Some(new)) = (before.conditions.get(READY), after.conditions.get(READY)) else { return };
    let unwell = [reason::DEGRADED, reason::MISSING, reason::UNREACHABLE];
    if new.reason != old.reason && unwell.contains(&new.reason.as_str()) {
        context.report(resource, EventType::Warning, &new.reason, &new.message).await;
    } else if unwell.contains(&old.reason.as_str()) && after.conditions.holds(READY) {
        context.report(resource, EventType::Normal, "Recovered", &new.message).await;
    }
}
