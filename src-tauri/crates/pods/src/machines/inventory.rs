//! Finds what the hub holds for a cluster's nodes.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod, Secret};
use kube::ResourceExt;
use kube::api::{ListParams, ObjectMeta};
use skerry_core::{Code, Error, Result};
use skerry_node::runtime::{MachineState, MachineStatus};
use skerry_node::topology::NodeIdentity;

use crate::hub::Hub;
use crate::objects::machine::{self, Intent, StoredMachine};
use crate::objects::{node, pod};
use crate::obstacles::HubResult;

/// The objects of one node.
pub struct NodeObjects {
    pub node: NodeIdentity,
    pub claim: PersistentVolumeClaim,
    pub machine: Option<StoredMachine>,
    pub pod: Option<Pod>,
}

impl NodeObjects {
    /// Returns when the machine's current run began, if it runs.
    pub fn booted_at(&self) -> Option<Timestamp> {
        let machine = self.machine.as_ref()?;
        self.pod.as_ref().filter(|pod| pod::is_of(pod, machine)).and_then(pod::booted_at)
    }

    pub fn state(&self) -> MachineState {
        match self.machine.as_ref().map(|machine| machine.record.intent) {
            None => MachineState::Absent,
            Some(Intent::New) => MachineState::Unusable,
            Some(_) if self.booted_at().is_some() => MachineState::Running,
            Some(Intent::Running) => MachineState::Restarting,
            Some(Intent::Stopped) => MachineState::Stopped,
        }
    }

    pub fn status(&self) -> MachineStatus {
        let record = self.machine.as_ref().map(|machine| &machine.record);
        MachineStatus {
            node: self.node.clone(),
            state: self.state(),
            // Nobody can rename an object, so the name is id enough.
            machine_id: None,
            volume_id: self.claim.uid(),
            image_id: record.map(|record| record.image.clone()),
            network_ids: Vec::new(),
            config_hash: record.and_then(|record| record.config_hash.clone()),
        }
    }
}

/// Returns the cluster's nodes, in the order of their slots.
pub async fn nodes(hub: &Hub) -> Result<Vec<NodeObjects>> {
    // A stop changes the record and then deletes the pod. Read the other way round, the pod could seem to be lost.
    let pods = hub.list::<Pod>().await?;
    let (claims, secrets) = tokio::try_join!(hub.list::<PersistentVolumeClaim>(), secrets(hub))?;
    let machines: Vec<_> = secrets.into_iter().filter_map(StoredMachine::read).collect();
    let gather = |claim: PersistentVolumeClaim| {
        let node = node::identity(&claim.metadata).filter(|node| node.name == claim.name_any())?;
        let machine = machines.iter().find(|machine| machine.node == node).cloned();
        let pod = pods.iter().find(|pod| pod.name_any() == node.name).cloned();
        Some(NodeObjects { node, claim, machine, pod })
    };
    let mut nodes: Vec<_> = claims.into_iter().filter_map(gather).collect();
    nodes.sort_by_key(|objects| objects.node.slot);
    Ok(nodes)
}

/// Returns the metadata of the machines' Secrets.
pub async fn secrets(hub: &Hub) -> Result<Vec<ObjectMeta>> {
    let listing = hub.api::<Secret>().list_metadata(&ListParams::default().labels(&hub.all_nodes())).await;
    let secrets = listing.for_job("list the cluster's secrets")?.into_iter();
    Ok(secrets.filter(|secret| hub.owns(secret)).map(|secret| secret.metadata).collect())
}

/// Returns a node's machine, which has to exist.
pub async fn machine(hub: &Hub, node: &NodeIdentity) -> Result<StoredMachine> {
    let name = machine::secret_name(&node.name);
    let secret = hub.get::<Secret>(&name).await?;
    secret
        .and_then(|secret| StoredMachine::read(secret.metadata))
        .filter(|found| found.node == *node)
        .ok_or_else(|| {
            Error::new(Code::Provider, format!("The Secret {name} has been deleted or changed."))
                .remedy("The next plan makes it anew.")
        })
}

/// Returns a node's pod, if that runs.
pub async fn running_pod(hub: &Hub, node: &str) -> Result<Option<Pod>> {
    Ok(hub.get(node).await?.filter(|pod| pod::booted_at(pod).is_some()))
}
