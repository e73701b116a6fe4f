//! The fields of a spec that differ between providers, and the terms on which a provider offers one.

use serde::Serialize;
use specta::Type;

use crate::spec::draft::cluster::{Draft, PoolDraft, pool_field};
use crate::spec::model::NodePool;
use crate::spec::values::quantity::{ByteSize, Cores};

/// Serialised as its key in a draft.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum Field {
    Image,
    CreateTimeout,
    UpdateTimeout,
    DeleteTimeout,
    DrainTimeout,
    ClusterCidr,
    Location,
    ResourceGroup,
    SurgeNode,
}

impl Field {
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

    /// Every field. The length of `ALL` is part of its public type, so later fields follow it here.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().chain([Self::SurgeNode])
    }

    /// Below `spec`.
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

    pub fn path(self) -> String {
        format!("spec.{}", self.key())
    }

    pub fn text(self, draft: &Draft) -> &str {
        match self {
            Self::Image => &draft.image,
            Self::CreateTimeout => &draft.create_timeout,
            Self::UpdateTimeout => &draft.update_timeout,
            Self::DeleteTimeout => &draft.delete_timeout,
            Self::DrainTimeout => &draft.drain_timeout,
            Self::ClusterCidr => &draft.cluster_cidr,
            Self::Location => &draft.location,
            Self::ResourceGroup => &draft.resource_group,
            Self::SurgeNode => &draft.surge_node,
        }
    }
}

/// Serialised as its key in a pool's draft.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum PoolField {
    Count,
    Cores,
    Memory,
    Storage,
    StorageType,
    MachineType,
    Mode,
    MinCount,
    MaxCount,
    Labels,
    Taints,
    MinNodes,
    MaxNodes,
}

impl PoolField {
    pub const SIZE: [Self; 5] =
        [Self::Cores, Self::Memory, Self::Storage, Self::StorageType, Self::MachineType];
    pub const ROLE: [Self; 3] = [Self::Mode, Self::MinCount, Self::MaxCount];
    /// The range within which an autoscaler sets the count.
    pub const RANGE: [Self; 2] = [Self::MinNodes, Self::MaxNodes];

    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Count]
            .into_iter()
            .chain(Self::SIZE)
            .chain(Self::settings())
            .chain([Self::Labels, Self::Taints])
    }

    /// Those that change without touching a node.
    pub fn settings() -> impl Iterator<Item = Self> {
        Self::ROLE.into_iter().chain(Self::RANGE)
    }

    /// Below the pool.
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

    pub fn path(self, pool_index: usize) -> String {
        pool_field(pool_index, self.key())
    }

    /// Empty if the pool does not state it.
    pub fn text(self, pool: &NodePool) -> String {
        let draft = PoolDraft::from(pool);
        match self {
            Self::Count => draft.count,
            Self::Cores => draft.cores,
            Self::Memory => draft.memory,
            Self::Storage => draft.storage,
            Self::StorageType => draft.storage_type,
            Self::MachineType => draft.machine_type,
            Self::Mode => draft.mode,
            Self::MinCount => draft.min_count,
            Self::MaxCount => draft.max_count,
            Self::Labels => draft.labels.join(", "),
            Self::Taints => draft.taints.join(", "),
            Self::MinNodes => draft.min_nodes,
            Self::MaxNodes => draft.max_nodes,
        }
    }

    /// In nodes, thousandths of a core or bytes.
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
            _ => None,
        }
    }

    pub fn written(self, amount: u64) -> String {
        match self {
            Self::Cores => Cores(amount.try_into().unwrap_or(u32::MAX)).to_string(),
            Self::Memory | Self::Storage => ByteSize(amount).to_string(),
            _ => amount.to_string(),
        }
    }
}

impl Field {
    /// Returns the field's value as a spec file would state it, or an empty string if the spec leaves it out.
    pub fn value(self, spec: &crate::spec::model::Spec) -> String {
        let cluster = crate::spec::model::Cluster { spec: spec.clone(), ..Default::default() };
        self.text(&Draft::from(&cluster)).into()
    }
}
