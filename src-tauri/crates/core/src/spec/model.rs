//! What the user wants, once read. This is also the form in which specs are stored.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::spec::addon::Addon;
use crate::spec::docker::{DockerOptions, NodeOptions};
use crate::spec::values::choice::choice;
use crate::spec::values::labels::{Labels, NodeMetadata, Taint};
use crate::spec::values::quantity::NodeSize;
use crate::spec::values::quantity::{ByteSize, Cores, Seconds};
use crate::spec::values::release::Release;

pub const DEFAULT_CONNECTION: &str = "docker";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Cluster {
    pub name: String,
    pub labels: Labels,
    pub spec: Spec,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    pub connection: Option<String>,
    pub release: Option<Release>,
    /// How long it lives once it is ready. Absent: it is kept.
    pub ttl: Option<Seconds>,
    pub timeouts: Timeouts,
    pub node_pools: Vec<NodePool>,
    pub docker: DockerOptions,
    #[serde(default)]
    pub gridscale: GridscaleOptions,
    #[serde(default)]
    pub aks: AksOptions,
    #[serde(default)]
    pub addons: Vec<Addon>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Timeouts {
    pub create: Option<Seconds>,
    pub update: Option<Seconds>,
    pub delete: Option<Seconds>,
    /// How long a disruption budget may hold up the removal of a node.
    pub drain: Option<Seconds>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct GridscaleOptions {
    pub cluster_cidr: Option<String>,
    /// Whether an upgrade adds a spare node. Absent: on for a new cluster, and as it is on one that exists.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub surge_node: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AksOptions {
    pub location: Option<String>,
    pub resource_group: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct NodePool {
    pub name: String,
    pub count: u32,
    /// With `max_count`, leaves the count to an autoscaler.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_count: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_count: Option<u32>,
    /// Absent: whatever the host has, or what the service chooses.
    pub cores: Option<Cores>,
    pub memory: Option<ByteSize>,
    pub storage: Option<ByteSize>,
    pub storage_type: Option<String>,
    pub machine_type: Option<String>,
    pub labels: Labels,
    pub taints: Vec<Taint>,
    #[serde(default)]
    pub aks: AksPoolOptions,
    #[serde(default)]
    pub docker: NodeOptions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AksPoolOptions {
    pub mode: Option<String>,
    pub min_count: Option<u32>,
    pub max_count: Option<u32>,
}

impl NodePool {
    pub fn is_autoscaled(&self) -> bool {
        self.max_count.or(self.aks.max_count).is_some()
    }

    /// The fewest and the most nodes that its autoscaler may give it.
    pub fn count_range(&self) -> Option<(u32, u32)> {
        self.min_count.zip(self.max_count).or(self.aks.min_count.zip(self.aks.max_count))
    }

    /// Whether the cluster's own pods need it.
    pub fn is_system(&self) -> bool {
        self.aks.mode.as_deref() == Some("system")
    }

    /// The size of its nodes, where those that state none get all of `host`.
    pub fn size_on(&self, host: NodeSize) -> NodeSize {
        NodeSize { cores: self.cores.unwrap_or(host.cores), memory: self.memory.unwrap_or(host.memory) }
    }
}

impl Spec {
    pub fn connection(&self) -> &str {
        self.connection.as_deref().unwrap_or(DEFAULT_CONNECTION)
    }

    pub fn pool(&self, name: &str) -> Option<&NodePool> {
        self.node_pools.iter().find(|pool| pool.name == name)
    }

    pub fn worker_count(&self) -> u32 {
        self.node_pools.iter().fold(0, |sum, pool| sum.saturating_add(pool.count))
    }

    /// The workers and a control plane.
    pub fn node_count(&self) -> u32 {
        self.worker_count().saturating_add(1)
    }

    /// The memory of all nodes that state a size.
    pub fn promised_memory(&self) -> ByteSize {
        let of_pool = |pool: &NodePool| pool.memory.unwrap_or_default().0.saturating_mul(pool.count.into());
        ByteSize(self.node_pools.iter().map(of_pool).fold(0, u64::saturating_add))
    }

    /// The labels and taints for the nodes of a pool, or for the control plane.
    pub fn node_metadata(&self, pool: Option<&str>) -> NodeMetadata {
        match pool.map(|name| self.pool(name)) {
            Some(Some(pool)) => {
                NodeMetadata { labels: pool.labels.clone(), taints: pool.taints.iter().cloned().collect() }
            }
            None => {
                let is_reserved = !self.control_plane_takes_workloads() && !self.docker.patches_taints();
                let mut marks = if is_reserved {
                    NodeMetadata::of_reserved_control_plane()
                } else {
                    NodeMetadata::default()
                };
                marks.labels.extend(self.docker.control_plane.labels.clone());
                marks
            }
            Some(None) => NodeMetadata::default(),
        }
    }

    /// Ordinary pods need somewhere to run, so the control plane takes them when no worker does.
    pub fn control_plane_takes_workloads(&self) -> bool {
        !self.node_pools.iter().any(|pool| pool.count > 0 && !pool.taints.iter().any(Taint::repels))
    }
}

choice! {
    /// What a pool on AKS is for.
    pub enum PoolMode {
        /// It runs the cluster's own pods. A cluster needs one such pool.
        System = "system",
        /// It runs the user's workloads.
        User = "user",
    }
}

impl AksPoolOptions {
    /// Returns the pool's mode, or `None` if the spec states none or one that AKS does not have.
    pub fn mode(&self) -> Option<PoolMode> {
        self.mode.as_deref().and_then(PoolMode::from_name)
    }
}
