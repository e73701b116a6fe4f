//! The fields of a spec that differ between providers, and the paths by which problems name fields.

use serde::Serialize;
use specta::Type;

use super::model::{NodePool, Spec};
use super::values::{ByteSize, Cores, label_texts};
use crate::text::{listed, written};

/// Returns the path of a field in the pool at `index`, such as `spec.nodePools[0].memory`.
pub fn pool_field(index: usize, field: &str) -> String {
    format!("spec.nodePools[{index}].{field}")
}

/// Returns the path of the add-on at `index`, such as `spec.addons[0]`.
pub fn addon_field(index: usize) -> String {
    format!("spec.addons[{index}]")
}

/// A field of a cluster that not every provider takes. It is serialised as its key in a draft.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum Field {
    /// The node image, on Docker.
    Image,
    /// The time that a creation may take.
    CreateTimeout,
    /// The time that each step of a change may take.
    UpdateTimeout,
    /// The time that a deletion may take.
    DeleteTimeout,
    /// The time for which a disruption budget may hold up the removal of a node.
    DrainTimeout,
    /// The range of the pods' addresses, on gridscale.
    ClusterCidr,
    /// The region, on AKS.
    Location,
    /// The resource group, on AKS.
    ResourceGroup,
    /// Whether an upgrade adds a spare node, on gridscale.
    SurgeNode,
}

impl Field {
    /// The fields of the first release. [`Self::all`] has every field.
    pub const ALL: [Self; 8] = [
        Self::Image,
        Self::CreateTimeout,
        Self::UpdateTimeout,
        Self::DeleteTimeout,
        Self::DrainTimeout,
        Self::ClusterCidr,
        Self::Location,
        Self::ResourceGroup,
    ];

    /// Returns every field. The length of `ALL` is part of its public type, so later fields follow it here.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().chain([Self::SurgeNode])
    }

    /// Returns the field's path below `spec`, such as `docker.image`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Image => "docker.image",
            Self::CreateTimeout => "timeouts.create",
            Self::UpdateTimeout => "timeouts.update",
            Self::DeleteTimeout => "timeouts.delete",
            Self::DrainTimeout => "timeouts.drain",
            Self::ClusterCidr => "gridscale.clusterCidr",
            Self::Location => "aks.location",
            Self::ResourceGroup => "aks.resourceGroup",
            Self::SurgeNode => "gridscale.surgeNode",
        }
    }

    /// Returns the field's full path, such as `spec.docker.image`.
    pub fn path(self) -> String {
        format!("spec.{}", self.key())
    }

    /// Returns the field's value as a spec file would state it, or an empty string if the spec leaves it out.
    pub fn value(self, spec: &Spec) -> String {
        match self {
            Self::Image => written(&spec.docker.image),
            Self::CreateTimeout => written(&spec.timeouts.create),
            Self::UpdateTimeout => written(&spec.timeouts.update),
            Self::DeleteTimeout => written(&spec.timeouts.delete),
            Self::DrainTimeout => written(&spec.timeouts.drain),
            Self::ClusterCidr => written(&spec.gridscale.cluster_cidr),
            Self::Location => written(&spec.aks.location),
            Self::ResourceGroup => written(&spec.aks.resource_group),
            Self::SurgeNode => written(&spec.gridscale.surge_node),
        }
    }
}

/// A field of a node pool, on which providers have different terms. It is serialised as its key in a pool's draft.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum PoolField {
    /// The number of nodes.
    Count,
    /// The cores of each node.
    Cores,
    /// The memory of each node.
    Memory,
    /// The size of each node's disk.
    Storage,
    /// The kind of disk.
    StorageType,
    /// The kind of machine.
    MachineType,
    /// The pool's mode, under `aks`.
    Mode,
    /// The fewest nodes, under `aks`.
    MinCount,
    /// The most nodes, under `aks`.
    MaxCount,
    /// The labels of each node.
    Labels,
    /// The taints of each node.
    Taints,
    /// The fewest nodes, as the pool's own `minCount`.
    MinNodes,
    /// The most nodes, as the pool's own `maxCount`.
    MaxNodes,
}

impl PoolField {
    /// The fields that say what each node is made of.
    pub const SIZE: [Self; 5] =
        [Self::Cores, Self::Memory, Self::Storage, Self::StorageType, Self::MachineType];
    /// The fields under a pool's `aks`.
    pub const ROLE: [Self; 3] = [Self::Mode, Self::MinCount, Self::MaxCount];
    /// The fields of the range within which an autoscaler sets the count.
    pub const RANGE: [Self; 2] = [Self::MinNodes, Self::MaxNodes];

    /// Returns every field, starting with the count.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Count]
            .into_iter()
            .chain(Self::SIZE)
            .chain(Self::settings())
            .chain([Self::Labels, Self::Taints])
    }

    /// Returns the fields that can change without touching a node.
    pub fn settings() -> impl Iterator<Item = Self> {
        Self::ROLE.into_iter().chain(Self::RANGE)
    }

    /// Returns the field's path below its pool, such as `aks.mode`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Count => "count",
            Self::Cores => "cores",
            Self::Memory => "memory",
            Self::Storage => "storage",
            Self::StorageType => "storageType",
            Self::MachineType => "machineType",
            Self::Mode => "aks.mode",
            Self::MinCount => "aks.minCount",
            Self::MaxCount => "aks.maxCount",
            Self::Labels => "labels",
            Self::Taints => "taints",
            Self::MinNodes => "minCount",
            Self::MaxNodes => "maxCount",
        }
    }

    /// Returns the field's full path in the pool at `pool_index`.
    pub fn path(self, pool_index: usize) -> String {
        pool_field(pool_index, self.key())
    }

    /// Returns the field's value as text, or an empty string if the pool does not state it.
    pub fn text(self, pool: &NodePool) -> String {
        match self {
            Self::Count => pool.count.to_string(),
            Self::Cores => written(&pool.cores),
            Self::Memory => written(&pool.memory),
            Self::Storage => written(&pool.storage),
            Self::StorageType => written(&pool.storage_type),
            Self::MachineType => written(&pool.machine_type),
            Self::Mode => written(&pool.aks.mode),
            Self::MinCount => written(&pool.aks.min_count),
            Self::MaxCount => written(&pool.aks.max_count),
            Self::Labels => listed(label_texts(&pool.labels)),
            Self::Taints => listed(&pool.taints),
            Self::MinNodes => written(&pool.min_count),
            Self::MaxNodes => written(&pool.max_count),
        }
    }

    /// Returns the field's value in nodes, thousandths of a core or bytes, if it is an amount and the pool states
    /// it.
    pub fn amount(self, pool: &NodePool) -> Option<u64> {
        match self {
            Self::Count => Some(pool.count.into()),
            Self::Cores => pool.cores.map(|cores| cores.0.into()),
            Self::Memory => pool.memory.map(|memory| memory.0),
            Self::Storage => pool.storage.map(|storage| storage.0),
            Self::MinCount => pool.aks.min_count.map(u64::from),
            Self::MaxCount => pool.aks.max_count.map(u64::from),
            Self::MinNodes => pool.min_count.map(u64::from),
            Self::MaxNodes => pool.max_count.map(u64::from),
            Self::StorageType | Self::MachineType | Self::Mode | Self::Labels | Self::Taints => None,
        }
    }

    /// Writes an amount of this field as a spec would state it.
    pub fn written(self, amount: u64) -> String {
        match self {
            Self::Cores => Cores(amount.try_into().unwrap_or(u32::MAX)).to_string(),
            Self::Memory | Self::Storage => ByteSize(amount).to_string(),
            _ => amount.to_string(),
        }
    }
}
