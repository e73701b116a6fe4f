//! Changes a machine's limits: in place where the hub can, and otherwise with a new pod on the same volume.

use std::time::Duration;

use k8s_openapi::api::core::v1::{Pod, ResourceRequirements};
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::json;
use skerry_core::error::LogError;
use skerry_core::provider::Progress;
use skerry_core::spec::Spec;
use skerry_core::spec::values::Cores;
use skerry_core::text::printable;
use skerry_core::{Code, Error, Result};
use skerry_kubernetes::has_status;
use skerry_node::topology::NodeIdentity;
use tokio::time::Instant;

use super::inventory::{self, NodeObjects};
use super::{lifecycle, start};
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
async fn in_place(hub: &Hub, machine: &StoredMachine, pod: &Pod, wanted: Limits) -> Result<bool> {
    let parameters = PatchParams::default();
    if !request(hub, machine, pod, wanted, &parameters).await? {
        return Ok(false);
    }
    let outcome = await_limits(hub, &machine.node.name, wanted).await;
    if outcome.is_err() {
        // A limit that has been added cannot be taken back, so this lowers the requests at least.
        let (before, node) = (machine.record.limits, &machine.node);
        patch(hub, pod, resources(pod, node, before), &parameters).await.or_log("undoing a resize");
    }
    outcome.map(|()| true)
}

/// Returns whether the node's pods would restart for the size that the spec gives it. It fails if the hub would refuse
/// that size. While the node has that size, or does not run, no request is sent.
pub async fn would_restart(hub: &Hub, objects: &NodeObjects, spec: &Spec) -> Result<bool> {
    let wanted = Limits::of(spec, &objects.node);
    match objects.machine.as_ref().zip(objects.pod.as_ref()) {
        Some((machine, pod)) if objects.booted_at().is_some() && machine.record.limits != wanted => {
            Ok(!request(hub, machine, pod, wanted, &PatchParams::default().dry_run()).await?)
        }
        _ => Ok(false),
    }
}

/// Asks the hub to resize the pod in place, and returns whether it can.
///
/// It cannot remove a limit, nor resize at all before Kubernetes 1.33, nor lower a memory limit before 1.34.
async fn request(
    hub: &Hub,
    machine: &StoredMachine,
    pod: &Pod,
    wanted: Limits,
    parameters: &PatchParams,
) -> Result<bool> {
    let before = machine.record.limits;
    if (before.cores.is_some() && wanted.cores.is_none())
        || (before.memory.is_some() && wanted.memory.is_none())
    {
        return Ok(false);
    }
    match patch(hub, pod, resources(pod, &machine.node, wanted), parameters).await {
        Err(error) if [404, 405, 422].iter().any(|status| has_status(&error, *status)) => Ok(false),
        other => other.map(|()| true).for_job(&format!("resize the Pod {}", machine.node.name)),
    }
}

/// Returns the resources that give the pod these limits.
///
/// A pod cannot change its quality-of-service class. So one that began without both limits goes on requesting a
/// thousandth of a core less than it may use, until it is next replaced.
fn resources(pod: &Pod, node: &NodeIdentity, limits: Limits) -> ResourceRequirements {
    let is_burstable =
        pod.status.as_ref().and_then(|status| status.qos_class.as_deref()) == Some("Burstable");
    let mut resources = limits.resources(node);
    if let Limits { cores: Some(cores), memory: Some(_) } = limits
        && is_burstable
    {
        resources.requests =
            Limits { cores: Some(Cores(cores.0.saturating_sub(1))), ..limits }.resources(node).requests;
    }
    resources
}

async fn patch(
    hub: &Hub,
    pod: &Pod,
    resources: ResourceRequirements,
    parameters: &PatchParams,
) -> kube::Result<()> {
    let patch = json!({"spec": {"containers": [{"name": CONTAINER, "resources": resources}]}});
    hub.api::<Pod>().patch_resize(&pod.name_any(), parameters, &Patch::Strategic(patch)).await?;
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
