//! What exists, as a provider sees it.

use serde::Serialize;
use specta::Type;

use crate::capabilities::{NodeSize, Place};
use crate::labels::Marks;
use crate::quantity::Memory;
use crate::release::Release;

#[derive(Clone, Debug)]
pub struct Survey {
    pub place: Place,
    /// The clusters of this home, with or without a record.
    pub clusters: Vec<Observed>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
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
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
pub struct Node {
    pub name: String,
    /// Absent on the control plane.
    pub pool: Option<String>,
    pub state: NodeState,
    pub address: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum NodeState {
    Ready,
    NotReady,
    Stopped,
    /// Its machine is gone, though its data may remain.
    #[default]
    Missing,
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
    /// What its machine enforces, and what the scheduler is told.
    pub limit: NodeSize,
    pub allocatable: NodeSize,
    /// Those of its labels and taints that Skerry set, or that the spec names.
    pub marks: Marks,
    /// The sum of its pods' requests.
    pub requested: NodeSize,
    pub memory_in_use: Memory,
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
