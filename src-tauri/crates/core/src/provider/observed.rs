//! What exists, as a provider sees it.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::provider::capabilities::{NodeSize, ProviderIdentity};
use crate::spec::model::Spec;
use crate::spec::values::labels::{Labels, NodeMetadata};
use crate::spec::values::quantity::ByteSize;
use crate::spec::values::release::Release;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Survey {
    pub place: ProviderIdentity,
    /// The clusters of this home, with or without a record.
    pub clusters: Vec<Observed>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observed {
    pub id: String,
    pub name: String,
    /// Such as `v1.34.3`.
    pub version: Option<String>,
    pub image: Option<String>,
    /// The control plane first.
    pub nodes: Vec<Node>,
    pub api_answers: bool,
    pub dns_ready: bool,
    /// Whether the ports that its spec publishes are open.
    pub ports_are_open: bool,
    pub links: Vec<Link>,
    /// The other tool that made it, if one did.
    pub made_by: Option<String>,
    pub managed: Option<ManagedStatus>,
}

/// A way from this computer into a cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct Link {
    /// Such as `http://127.0.0.1:8080` or `udp://127.0.0.1:53`.
    pub url: String,
    /// Where it leads, in words.
    pub target: String,
}

impl Link {
    pub fn is_for_browser(&self) -> bool {
        self.url.starts_with("http://") || self.url.starts_with("https://")
    }
}

/// A registry on this computer that clusters pull from.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Registry {
    pub port: u16,
    pub image: String,
    pub is_running: bool,
}

/// A cluster as a managed service tells of it: in pools, not nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ManagedStatus {
    pub state: ServiceState,
    /// What the service is doing while `state` is `Working`. The provider derives it from the service's own word.
    /// It is neither stored nor shown.
    #[serde(skip)]
    pub activity: Activity,
    /// The spec that it would match now.
    pub spec: Spec,
    /// Whoever set them.
    pub labels: Labels,
    /// The releases that it can be upgraded to. Only an inspection fills this in.
    pub upgrades: Vec<Release>,
    /// Whether some pool runs an older release than the control plane.
    pub has_lagging_pools: bool,
    /// What the provider needs to check a change. It is neither stored nor shown.
    #[serde(skip)]
    pub native: serde_json::Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ServiceState {
    Ready,
    Stopped,
    /// With the service's own word for it.
    Working(String),
    Failed(String),
    /// It cannot be seen, but may well exist. With the reason.
    Hidden(String),
    #[default]
    Gone,
}

/// A cluster of the account that this home does not manage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct UnmanagedCluster {
    /// The service's id for it.
    pub handle: String,
    pub name: String,
    /// The name that it would have in Skerry.
    pub suggested_name: String,
    pub labels: Labels,
    pub spec: Spec,
    pub billing: String,
    /// Whether a Skerry with another home manages it.
    pub is_claimed: bool,
    /// Why it cannot be adopted.
    pub obstacle: Option<String>,
    /// What to know before adopting it.
    pub warnings: Vec<String>,
    /// Its id, if it is this home's but may have lost its record.
    pub own_id: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Node {
    pub name: String,
    /// Absent on the control plane.
    pub pool: Option<String>,
    pub state: NodeState,
    pub address: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum NodeState {
    Ready,
    NotReady,
    /// It lacks nothing but the pod network that the user is to install.
    NoNetwork,
    Stopped,
    /// Its machine is gone, though its data may remain.
    #[default]
    Missing,
}

impl NodeState {
    /// Whether it is as far as Skerry can take it.
    pub fn is_healthy(self) -> bool {
        matches!(self, Self::Ready | Self::NoNetwork)
    }

    pub fn is_up(self) -> bool {
        self.is_healthy() || self == Self::NotReady
    }
}

impl Observed {
    pub fn all_nodes_are(&self, state: NodeState) -> bool {
        self.nodes.iter().all(|node| node.state == state)
    }
}

/// A close look at one cluster: all that a plan rests on.
#[derive(Clone, Debug, Default)]
pub struct Inspection {
    pub name: String,
    /// What it runs, or is on its way to.
    pub release: Release,
    pub image: Option<String>,
    /// Without it, labels, taints and allocatable sizes are taken from the last spec.
    pub api_answers: bool,
    pub nodes: Vec<InspectedNode>,
    pub surroundings: HostIntegration,
    /// What only the provider can tell of why the spec needs a new cluster.
    pub reason_to_replace: Option<String>,
    /// Why it would not survive a stop.
    pub reason_not_to_stop: Option<String>,
    /// How many nodes its pods' range has room for at a time, if that is limited.
    pub most_nodes: Option<u32>,
    pub managed: Option<ManagedStatus>,
}

/// What serves a cluster beside its nodes, and what they hold.
#[derive(Clone, Debug, Default)]
pub struct HostIntegration {
    /// In the words of `Spec::published`.
    pub published: Vec<String>,
    /// Whether the spec's registry runs, on the cluster's network.
    pub has_registry: bool,
    /// Those of the spec's images that some node lacks, or has in another version.
    pub absent_images: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct InspectedNode {
    pub name: String,
    pub pool: Option<String>,
    pub state: NodeState,
    /// Work on it that was cut short, in words.
    pub unfinished: Option<String>,
    /// Whether it still runs the image from before an upgrade.
    pub is_outdated: bool,
    /// Whether its mounts, or the files that it was made with, differ from the spec's.
    pub needs_rebuild: bool,
    /// Whether it is down and cannot start as it is, so that data outside its volume cannot be saved.
    pub has_lost_mount: bool,
    /// What its machine enforces, and what the scheduler is told.
    pub limit: NodeSize,
    pub allocatable: NodeSize,
    /// Those of its labels and taints that Skerry set, or that the spec names.
    pub marks: NodeMetadata,
    /// The sum of its pods' requests.
    pub requested: NodeSize,
    pub memory_in_use: ByteSize,
    /// The persistent volumes whose data it holds. Absent if that cannot be known.
    pub volumes: Option<Vec<String>>,
    /// Pods that no controller would start again elsewhere.
    pub lone_pods: Vec<String>,
    /// A sentence for each pod that a disruption budget does not let go now.
    pub held_pods: Vec<String>,
}

impl Inspection {
    pub fn control_plane(&self) -> Option<&InspectedNode> {
        self.nodes.iter().find(|node| node.pool.is_none())
    }

    pub fn pool_nodes<'a>(&'a self, pool: &str) -> impl Iterator<Item = &'a InspectedNode> {
        self.nodes.iter().filter(move |node| node.pool.as_deref() == Some(pool))
    }

    pub fn is_stopped(&self) -> bool {
        let is = |state| self.nodes.iter().filter(move |node| node.state == state).count();
        is(NodeState::Stopped) > 0 && is(NodeState::Stopped) + is(NodeState::Missing) == self.nodes.len()
    }
}

/// What a running node uses now, and may use.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct NodeUsage {
    pub name: String,
    pub millicores: u32,
    pub millicores_limit: u32,
    /// Without the file cache.
    pub memory_bytes: u64,
    pub memory_bytes_limit: u64,
    pub pods: Option<u32>,
}

/// The kind of work that a managed service is doing on a cluster, as far as Skerry acts on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    /// The cluster will be stopped when the work ends.
    Stopping,
    /// The cluster will be gone when the work ends.
    Deleting,
    /// The service is doing something else, or nothing.
    #[default]
    Other,
}

impl HostIntegration {
    /// Returns what the cluster has open on the host now.
    pub fn published_entries(&self) -> Vec<crate::spec::docker::published::PublishedEntry> {
        self.published
            .iter()
            .map(|text| crate::spec::docker::published::PublishedEntry::from_stored(text))
            .collect()
    }
}
