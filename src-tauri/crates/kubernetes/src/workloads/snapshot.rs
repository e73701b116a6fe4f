//! Lists a cluster's workloads once, and answers questions about its nodes from that.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{PersistentVolume, Pod};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::ListParams;
use kube::{Api, Client, ResourceExt};
use skerry_core::Result;
use skerry_core::spec::values::{ByteSize, NodeSize};

use super::pods::{full_name, is_active, is_evictable, is_held_by, node_of};
use super::resources::requested_by;
use super::volumes;
use crate::error::KubeResult;
use crate::quantity::Amount;

/// The pods, persistent volumes and disruption budgets of a cluster at one moment.
pub struct Workloads {
    /// The pods of all namespaces, including those that have ended.
    pub pods: Vec<Pod>,
    volumes: Vec<PersistentVolume>,
    budgets: Vec<PodDisruptionBudget>,
}

impl Workloads {
    /// Asks the cluster for all three at once.
    pub async fn list(client: &Client) -> Result<Self> {
        let all = ListParams::default();
        let pods = Api::all(client.clone());
        let volumes = Api::all(client.clone());
        let budgets = Api::all(client.clone());
        let (pods, volumes, budgets) =
            tokio::try_join!(pods.list(&all), volumes.list(&all), budgets.list(&all))
                .for_job("list its workloads")?;
        Ok(Self { pods: pods.items, volumes: volumes.items, budgets: budgets.items })
    }

    /// Returns the pods on the node that have not ended.
    pub fn active_on<'a>(&'a self, node: &'a str) -> impl Iterator<Item = &'a Pod> {
        self.pods.iter().filter(move |pod| node_of(pod) == Some(node) && is_active(pod))
    }

    /// Returns the sum of what the pods on the node request.
    pub fn requested_on(&self, node: &str) -> NodeSize {
        let total = |resource| self.active_on(node).map(|pod| requested_by(pod, resource)).sum::<Amount>();
        NodeSize { cores: total("cpu").to_cores(), memory: ByteSize(total("memory").to_bytes()) }
    }

    /// Returns the full names of the pods on the node that no controller would create again.
    pub fn lone_pods_on(&self, node: &str) -> Vec<String> {
        self.active_on(node).filter(|pod| pod.owner_references().is_empty()).map(full_name).collect()
    }

    /// Returns a sentence for each pod on the node that a disruption budget keeps from being evicted.
    pub fn held_pods_on(&self, node: &str) -> Vec<String> {
        let describe = |pod: &Pod| {
            let budget = self.budgets.iter().find(|budget| is_held_by(pod, budget))?.name_any();
            Some(format!("The disruption budget {budget} does not let the pod {} go now", full_name(pod)))
        };
        self.active_on(node).filter(|pod| is_evictable(pod)).filter_map(describe).collect()
    }

    /// Returns the titles of the volumes that are tied to the node by their affinity. `labels` are the node's.
    pub fn volumes_on(&self, node: &str, labels: &BTreeMap<String, String>) -> Vec<String> {
        self.volumes
            .iter()
            .filter(|volume| volumes::is_on_node(volume, node, labels))
            .map(volumes::title)
            .collect()
    }

    /// Returns the path and the title of each host path volume that is tied to no node, and so may have data on any.
    pub fn floating_volumes(&self) -> Vec<(String, String)> {
        let floating = |volume: &PersistentVolume| {
            let spec = volume.spec.as_ref().filter(|spec| spec.node_affinity.is_none())?;
            Some((spec.host_path.as_ref()?.path.clone(), volumes::title(volume)))
        };
        self.volumes.iter().filter_map(floating).collect()
    }
}

/// Returns the paths at which volumes keep data that would be lost with a node's container.
pub async fn data_paths(client: &Client) -> Result<Vec<String>> {
    let workloads = Workloads::list(client).await?;
    Ok(volumes::host_paths(workloads.volumes, workloads.pods))
}
