//! Brings back the pods that someone else has deleted or evicted. A machine boots by itself from its volume.

use futures::future::join_all;
use k8s_openapi::api::core::v1::Pod;
use skerry_core::Result;
use skerry_core::spec::Spec;

use crate::hub::Hub;
use crate::machines::{inventory, network, start};
use crate::objects::machine::Intent;
use crate::obstacles::Obstacle;

/// Gives each machine that is meant to run a pod, and links the pods. One that fails does not hold up the others.
/// The error says why a pod could not be made, or why it does not run.
pub async fn run(hub: &Hub, spec: &Spec) -> Result<()> {
    let nodes = inventory::nodes(hub).await?;
    let pods: Vec<Pod> = nodes.iter().filter_map(|objects| objects.pod.clone()).collect();
    let machines: Vec<_> = nodes
        .iter()
        .filter(|objects| objects.claim.metadata.deletion_timestamp.is_none())
        .filter_map(|objects| objects.machine.as_ref())
        .filter(|machine| machine.record.intent == Intent::Running)
        .collect();
    if machines.is_empty() {
        return Ok(());
    }
    let starts: Vec<_> = machines.into_iter().map(|machine| start::ensure_pod(hub, machine, &pods)).collect();
    let (starts, linked, ensured) =
        tokio::join!(join_all(starts), network::link(hub, &pods), network::ensure(hub, spec));
    for outcome in starts {
        if let Some(obstacle) = outcome?.and_then(Obstacle::of_pod) {
            return Err(obstacle.error);
        }
    }
    linked.and(ensured)
}
