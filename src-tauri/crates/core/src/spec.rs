//! What the user wants, once read. This is also the form in which specs are stored.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::capabilities::NodeSize;
use crate::labels::{Labels, Marks, Taint};
use crate::quantity::{Cores, Memory, Span};
use crate::release::Release;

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
    pub timeouts: Timeouts,
    pub node_pools: Vec<NodePool>,
    pub docker: DockerOptions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Timeouts {
    pub create: Option<Span>,
    /// How long a disruption budget may hold up the removal of a node.
    pub drain: Option<Span>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct DockerOptions {
    pub image: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct NodePool {
    pub name: String,
    pub count: u32,
    /// Absent: whatever the host has.
    pub cores: Option<Cores>,
    pub memory: Option<Memory>,
    pub labels: Labels,
    pub taints: Vec<Taint>,
}

impl NodePool {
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

    /// The workers and the control plane.
    pub fn node_count(&self) -> u32 {
        self.node_pools.iter().fold(1, |sum, pool| sum.saturating_add(pool.count))
    }

    /// The memory of all nodes that state a size.
    pub fn promised_memory(&self) -> Memory {
        let of_pool = |pool: &NodePool| pool.memory.unwrap_or_default().0.saturating_mul(pool.count.into());
        Memory(self.node_pools.iter().map(of_pool).fold(0, u64::saturating_add))
    }

    /// The labels and taints for the nodes of a pool, or for the control plane.
    pub fn marks(&self, pool: Option<&str>) -> Marks {
        match pool.map(|name| self.pool(name)) {
            Some(Some(pool)) => {
                Marks { labels: pool.labels.clone(), taints: pool.taints.iter().cloned().collect() }
            }
            None if !self.control_plane_takes_workloads() => Marks::of_reserved_control_plane(),
            _ => Marks::default(),
        }
    }

    /// Ordinary pods need somewhere to run, so the control plane takes them when no worker does.
    pub fn control_plane_takes_workloads(&self) -> bool {
        !self.node_pools.iter().any(|pool| pool.count > 0 && !pool.taints.iter().any(Taint::repels))
    }
}
