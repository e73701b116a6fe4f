//! Changes a machine's limits: in place where the hub can, and otherwise with a new pod on the same volume.

use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::json;
use skerry_core::error::LogError;
use skerry_core::provider::Progress;
use skerry_core::text::printable;
use skerry_core::{Code, Error, Result};
use skerry_kubernetes::has_status;
use skerry_node::topology::NodeIdentity;
use tokio::time::Instant;

use super::{inventory, lifecycle, start};
use crate::hub::Hub;
use crate::objects::machine::StoredMachine;
use crate::objects::pod::{self, CONTAINER};
use crate::obstacles::{self, HubResult};
use crate::size::Limits;

const TIMEOUT: Duration = Duration::from_secs(90);
/// How long the kubelet may put a resize off for lack of room.
const DEFERRAL_TIMEOUT: Duration = Duration::from_secs(10);
const LOOK_INTERVAL: Duration = Duration::from_millis(250);

/// Gives the machine the limits. If the hub has no room for them, it keeps those that it had.
pub async fn run(hub: &Hub, node: &NodeIdentity, wanted: Limits, progress: &dyn Progress) -> Result<()> {
    let mut machine = inventory::machine(hub, node).await?;
    if let Some(pod) = inventory::running_pod(hub, &node.name).await?
        && !in_place(hub, &machine, &pod, wanted).await?
    {
        progress.notice(&format!("The hub cannot resize {} in place, so its pods restart.", node.name));
        let before = machine.record.limits;
        let outcome = with_new_pod(hub, &mut machine, wanted, progress).await;
        if outcome.is_err() {
            // Dropping a pod of the refused size is left to the next start or revival.
            lifecycle::update(hub, &mut machine, |record| record.limits = before)
                .await
                .or_log("undoing a resize");
        }
        return outcome;
    }
    lifecycle::update(hub, &mut machine, |record| record.limits = wanted).await
}

async fn with_new_pod(
    hub: &Hub,
    machine: &mut StoredMachine,
    wanted: Limits,
    progress: &dyn Progress,
) -> Result<()> {
    lifecycle::update(hub, machine, |record| record.limits = wanted).await?;
    lifecycle::end_pod(hub, &machine.node.name, None).await?;
    start::run(hub, machine, progress).await
}

/// Resizes the running pod, and returns whether the hub can do that.
///
/// It cannot before Kubernetes 1.33, nor remove a limit, nor change a pod's quality-of-service class.
async fn in_place(hub: &Hub, machine: &StoredMachine, pod: &Pod, wanted: Limits) -> Result<bool> {
    let before = machine.record.limits;
    if (before.cores.is_some() && wanted.cores.is_none())
        || (before.memory.is_some() && wanted.memory.is_none())
    {
        return Ok(false);
    }
    let node = &machine.node;
    match request(hub, pod, node, wanted).await {
        Err(error) if [404, 405, 422].iter().any(|status| has_status(&error, *status)) => return Ok(false),
        other => other.for_job(&format!("resize the Pod {}", node.name))?,
    }
    let outcome = await_limits(hub, &node.name, wanted).await;
    if outcome.is_err() {
        request(hub, pod, node, before).await.or_log("undoing a resize");
    }
    outcome.map(|()| true)
}

async fn request(hub: &Hub, pod: &Pod, node: &NodeIdentity, limits: Limits) -> kube::Result<()> {
    let patch = json!({"spec": {"containers": [{"name": CONTAINER, "resources": limits.resources(node)}]}});
    hub.api::<Pod>().patch_resize(&pod.name_any(), &PatchParams::default(), &Patch::Strategic(patch)).await?;
    Ok(())
}

async fn await_limits(hub: &Hub, name: &str, wanted: Limits) -> Result<()> {
    let began = Instant::now();
    while let Some(pod) = inventory::running_pod(hub, name).await?.filter(|_| began.elapsed() < TIMEOUT) {
        if pod::container(&pod)
            .and_then(|status| status.resources.as_ref())
            .is_some_and(|now| wanted.are_in(now))
        {
            return Ok(());
        }
        if let Some(pending) = obstacles::condition(&pod, "PodResizePending")
            && began.elapsed() > DEFERRAL_TIMEOUT
        {
            let why = printable(pending.message.as_deref().unwrap_or_default());
            return Err(Error::new(
                Code::Blocked,
                format!("The hub's node has no room for a larger {name}: {why}."),
            )
            .remedy("Choose a smaller size, or add a pool of the larger one."));
        }
        tokio::time::sleep(LOOK_INTERVAL).await;
    }
    Err(Error::new(Code::Timeout, format!("The hub has not resized the pod {name}."))
        .remedy("See `kubectl describe` of that pod."))
}
