//! Gives a machine a pod, and waits until that runs.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::ResourceExt;
use skerry_core::provider::Progress;
use skerry_core::{Code, Error, Result};
use skerry_kubernetes::await_objects;
use tokio::time::Instant;

use crate::hub::Hub;
use crate::objects::machine::StoredMachine;
use crate::objects::pod;
use crate::obstacles::Obstacle;
use crate::size;

/// How long a pod may take to run while nothing is known to be wrong. The hub may have a gigabyte to pull.
const TIMEOUT: Duration = Duration::from_secs(900);
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
/// A healthy provisioner leaves a claim unbound for a few seconds too.
const USUAL_BINDING_TIME: Duration = Duration::from_secs(8);

/// Takes one step towards a pod for the machine: it creates one, or deletes one that is in the way. `pods` are all of
/// the cluster's. Returns the machine's pod, if it has one already.
pub async fn ensure_pod<'a>(hub: &Hub, machine: &StoredMachine, pods: &'a [Pod]) -> Result<Option<&'a Pod>> {
    let name = &machine.node.name;
    match pods.iter().find(|pod| pod.name_any() == *name) {
        None => hub.create(&pod::new(&hub.owner, &hub.settings, machine, &pod::peers(pods, name))?).await?,
        Some(pod) if pod::is_terminating(pod) => {}
        Some(pod) if is_in_the_way(pod, machine) => hub.delete::<Pod>(&pod.metadata, None).await?,
        Some(pod) => return Ok(Some(pod)),
    }
    Ok(None)
}

/// Returns whether the pod has ended, is an earlier machine's, or waits for room for a size that is no longer wanted.
fn is_in_the_way(pod: &Pod, machine: &StoredMachine) -> bool {
    let resources = pod.spec.as_ref().and_then(|spec| spec.containers.first()?.resources.as_ref());
    let requested = size::size_of(resources.and_then(|resources| resources.requests.as_ref()));
    let is_resized = requested != machine.record.limits.requests(&machine.node);
    pod::has_ended(pod)
        || !pod::is_of(pod, machine)
        || (is_resized && !is_scheduled(pod) && Obstacle::of_pod(pod).is_some())
}

fn is_scheduled(pod: &Pod) -> bool {
    pod.spec.as_ref().is_some_and(|spec| spec.node_name.is_some())
}

/// Returns once the machine has a pod that runs. Meanwhile the step's detail says what is in the way.
pub async fn run(hub: &Hub, machine: &StoredMachine, progress: &dyn Progress) -> Result<()> {
    let runs = |pod: &Pod| hub.owns(pod) && pod::is_of(pod, machine) && pod::booted_at(pod).is_some();
    let (pods, selector) = (hub.api::<Pod>(), hub.one_node(&machine.node.name));
    let last = Mutex::new(None);
    let waiting = async {
        tokio::select! {
            () = await_objects(&pods, &selector, |pods| pods.iter().any(runs)) => Ok(()),
            error = attend(hub, machine, progress, &last) => Err(error),
        }
    };
    let outcome = progress.within(TIMEOUT, waiting).await;
    match (outcome, last.into_inner().unwrap_or_else(PoisonError::into_inner)) {
        (Err(error), Some(cause)) if error.code == Code::Timeout => Err(cause),
        (Ok(()), Some(_)) => {
            progress.advance(&format!("{} is starting", machine.node.name), None);
            Ok(())
        }
        (outcome, _) => outcome,
    }
}

/// Keeps a pod in place and reports each obstacle, which it also leaves in `last`, until one has lasted for too long.
async fn attend(
    hub: &Hub,
    machine: &StoredMachine,
    progress: &dyn Progress,
    last: &Mutex<Option<Error>>,
) -> Error {
    let began = Instant::now();
    let mut clear_at = began;
    loop {
        let obstacle = look(hub, machine, began).await.unwrap_or_else(|error| Some(Obstacle::refused(error)));
        let error = obstacle.as_ref().map(|obstacle| obstacle.error.clone());
        let before =
            std::mem::replace(&mut *last.lock().unwrap_or_else(PoisonError::into_inner), error.clone());
        if error != before {
            let detail = error
                .map_or_else(|| format!("{} is starting", machine.node.name), |error| error.explanation());
            progress.advance(&detail, None);
        }
        match obstacle {
            Some(obstacle) if clear_at.elapsed() > obstacle.timeout => return obstacle.error,
            Some(_) => {}
            None => clear_at = Instant::now(),
        }
        tokio::time::sleep(LOOK_INTERVAL).await;
    }
}

async fn look(hub: &Hub, machine: &StoredMachine, began: Instant) -> Result<Option<Obstacle>> {
    let pods = hub.list().await?;
    let Some(pod) = ensure_pod(hub, machine, &pods).await? else { return Ok(None) };
    let obstacle = Obstacle::of_pod(pod);
    if obstacle.is_some() || is_scheduled(pod) || began.elapsed() < USUAL_BINDING_TIME {
        return Ok(obstacle);
    }
    // The scheduler says nothing while it waits for a provisioner.
    let claim = hub.get::<PersistentVolumeClaim>(&machine.node.name).await?;
    let is_bound = claim.and_then(|claim| claim.status?.phase).is_some_and(|phase| phase == "Bound");
    Ok((!is_bound).then(|| Obstacle::unbound_claim(&machine.node.name)))
}
