//! What exists, as a provider sees it.

use serde::Serialize;
use specta::Type;

use crate::capabilities::Place;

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
    pub fn pool_nodes(&self, pool: &str) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |node| node.pool.as_deref() == Some(pool))
    }

    pub fn all_nodes_are(&self, state: NodeState) -> bool {
        self.nodes.iter().all(|node| node.state == state)
    }
}
