//! Creates, stops and removes a node's machine.

use std::time::Duration;

use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod, Secret};
use kube::ResourceExt;
use skerry_core::{Code, Error, Result};
use skerry_kubernetes::await_objects;
use skerry_node::context::ClusterContext;
use skerry_node::files::FileSet;
use skerry_node::runtime::Removal;
use skerry_node::topology::NodeIdentity;

use crate::hub::Hub;
use crate::objects::machine::{self, Record, StoredMachine};
use crate::objects::node;

/// The grace period of a pod whose data is of no more use. At zero, the hub would forget the pod before it has ended.
pub const SHORT_GRACE_SECONDS: u32 = 1;
const END_TIMEOUT: Duration = Duration::from_secs(150);

/// Creates a machine, and the node's claim unless it has one.
pub async fn create(hub: &Hub, context: &ClusterContext, node: &NodeIdentity, files: FileSet) -> Result<()> {
    let secret = machine::secret(&hub.owner, context, node, files)?;
    // A machine is left over if someone has deleted its claim.
    hub.delete_named::<Secret>(&secret.name_any()).await?;
    // The claim comes first, since a node without one is not listed.
    hub.create(&node::claim(&hub.owner, &hub.settings.nodes, node)?).await?;
    hub.create(&secret).await
}

/// Changes a machine's record, and stores it if it differs.
pub async fn update(hub: &Hub, machine: &mut StoredMachine, change: impl FnOnce(&mut Record)) -> Result<()> {
    let before = machine.record.clone();
    change(&mut machine.record);
    if machine.record == before {
        return Ok(());
    }
    hub.patch::<Secret>(&machine.metadata, machine::record_patch(&machine.record)).await
}

/// Deletes a node's pod, if it has one, and waits until that is gone.
pub async fn end_pod(hub: &Hub, node: &str, grace_seconds: Option<u32>) -> Result<()> {
    let Some(pod) = hub.get::<Pod>(node).await? else { return Ok(()) };
    hub.delete::<Pod>(&pod.metadata, grace_seconds).await?;
    let (pods, selector) = (hub.api::<Pod>(), hub.one_node(node));
    let ending = await_objects(&pods, &selector, |pods| pods.iter().all(|other| other.uid() != pod.uid()));
    tokio::time::timeout(END_TIMEOUT, ending).await.map_err(|_| {
        Error::new(Code::Timeout, format!("The pod {node} does not end."))
            .remedy("Check that the hub's node on which it runs is Ready.")
    })
}

/// Ends the pods that a stop has passed over: those of machines that have gone, or whose first start was cut short.
pub async fn end_stray_pods(hub: &Hub) -> Result<()> {
    for pod in hub.list::<Pod>().await? {
        end_pod(hub, &pod.name_any(), None).await?;
    }
    Ok(())
}

/// Removes a machine and its pod. The Secret goes first, so that nothing brings the pod back.
pub async fn remove(hub: &Hub, node: &str, grace_seconds: Option<u32>) -> Result<()> {
    hub.delete_named::<Secret>(&machine::secret_name(node)).await?;
    end_pod(hub, node, grace_seconds).await
}

/// Removes a node's machine and its claim.
pub async fn remove_node(hub: &Hub, node: &str) -> Result<Removal> {
    remove(hub, node, Some(SHORT_GRACE_SECONDS)).await?;
    let Some(claim) = hub.get::<PersistentVolumeClaim>(node).await? else { return Ok(Removal::Done) };
    if claim.metadata.deletion_timestamp.is_none() {
        hub.delete::<PersistentVolumeClaim>(&claim.metadata, None).await?;
    }
    // A finalizer keeps each claim for a moment.
    Ok(Removal::VolumeInUse)
}
