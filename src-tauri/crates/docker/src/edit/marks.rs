//! Sets the spec's labels and taints on nodes, and leaves those of others alone.

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Node;
use kube::api::{Patch, PatchParams};
use kube::{Api, ResourceExt};
use serde_json::{Value, json};
use skerry_core::Result;
use skerry_core::labels::Marks;

use super::Work;
use crate::api::{self, KubeResult};
use crate::layout::Seat;
use crate::readiness::WAIT_LIMIT;
use crate::registration::{MARKS_ANNOTATION, own_marks, taint_object, taints_of};

pub const STEP: &str = "Set labels and taints";

pub(super) async fn run(work: &Work<'_>, leaving: &[String]) -> Result<()> {
    work.progress.step(STEP, WAIT_LIMIT, set_all(work, leaving, |_, _| true)).await
}

/// Finishes a change that was cut short, which no plan could see while the API server was down.
pub(super) async fn catch_up(work: &Work<'_>, leaving: &[String]) -> Result<()> {
    work.progress.within(WAIT_LIMIT, set_all(work, leaving, |node, wanted| own_marks(node) != *wanted)).await
}

type Need = fn(&Node, &Marks) -> bool;

async fn set_all(work: &Work<'_>, leaving: &[String], is_needed: Need) -> Result<()> {
    let holdings = work.holdings().await?;
    let staying = holdings.nodes.values().map(|node| &node.seat).filter(|seat| !leaving.contains(&seat.name));
    try_join_all(staying.map(|seat| set(work, seat, is_needed))).await.map(drop)
}

async fn set(work: &Work<'_>, seat: &Seat, is_needed: Need) -> Result<()> {
    let nodes: Api<Node> = Api::all(work.client.clone());
    let job = format!("set the labels and taints of {}", seat.name);
    let wanted = work.site.spec.marks(seat.pool.as_deref());
    loop {
        let node = nodes.get(&seat.name).await.for_job(&job)?;
        if !is_needed(&node, &wanted) {
            return Ok(());
        }
        let patch = Patch::Merge(patch(&node, &wanted));
        match nodes.patch(&seat.name, &PatchParams::default(), &patch).await {
            // Taints are one list, and someone else has changed the node since it was read.
            Err(error) if api::has_status(&error, 409) => {}
            other => return other.map(drop).for_job(&job),
        }
    }
}

fn patch(node: &Node, wanted: &Marks) -> Value {
    let own = own_marks(node);
    let mut labels: serde_json::Map<_, _> = own.labels.into_keys().map(|key| (key, Value::Null)).collect();
    labels.extend(wanted.labels.iter().map(|(key, value)| (key.clone(), value.as_str().into())));
    let objects = node.spec.iter().flat_map(|spec| spec.taints.iter().flatten());
    let others = objects.zip(taints_of(node)).filter(|(_, taint)| {
        !own.taints.contains(taint) && !wanted.taints.iter().any(|ours| ours.clashes_with(taint))
    });
    let taints: Value =
        others.map(|(object, _)| json!(object)).chain(wanted.taints.iter().map(taint_object)).collect();
    json!({
        "metadata": {
            "resourceVersion": node.resource_version(),
            "labels": labels,
            "annotations": {MARKS_ANNOTATION: json!(wanted).to_string()},
        },
        "spec": {"taints": taints},
    })
}
