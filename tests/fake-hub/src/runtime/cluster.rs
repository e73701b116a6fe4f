//! A cluster as the fake runtime remembers it, and how that looks to the operator.

use serde::{Deserialize, Serialize};
use skerry_core::provider::{Change, InspectedNode, Inspection, Node, NodeState, Observed, Target};
use skerry_core::spec::Spec;
use skerry_core::spec::values::{ByteSize, Cores, GIB, NodeMetadata, NodeSize, Release};

/// The size of a node that states none.
pub const HOST_SIZE: NodeSize = NodeSize { cores: Cores(8000), memory: ByteSize(16 * GIB) };
/// The release of a spec that states none.
pub const DEFAULT_RELEASE: Release = Release::v1(34);

/// A node that exists nowhere else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FakeNode {
    /// Its name.
    pub name: String,
    /// The name of its pool. The control plane has none.
    pub pool: Option<String>,
    /// How far it is up.
    pub state: NodeState,
    /// Its cores and its memory.
    pub size: (Cores, ByteSize),
    /// Its labels and taints.
    pub marks: NodeMetadata,
    /// The persistent volumes whose data it holds.
    pub volumes: Vec<String>,
}

/// A cluster that exists nowhere else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FakeCluster {
    /// The uid of its Cluster.
    pub id: String,
    /// The name of its Cluster.
    pub name: String,
    /// The release that it runs.
    pub release: Release,
    /// The image of its nodes.
    pub image: String,
    /// The nodes, with the control plane first.
    pub nodes: Vec<FakeNode>,
    nodes_made: u32,
}

/// Returns the release that a spec states, by itself or by its image.
pub fn stated_release(spec: &Spec) -> Option<Release> {
    spec.release.or_else(|| Release::of_version(spec.docker.image.as_ref()?.rsplit(':').next()?))
}

fn image(spec: &Spec, release: Release) -> String {
    spec.docker.image.clone().unwrap_or_else(|| format!("skerry.local/node:v{release}.0"))
}

fn size(spec: &Spec, pool: Option<&str>) -> (Cores, ByteSize) {
    let size = pool.and_then(|name| spec.pool(name)).map_or(HOST_SIZE, |pool| pool.size_on(HOST_SIZE));
    (size.cores, size.memory)
}

impl FakeCluster {
    /// Makes all nodes of the target. They are not Ready yet.
    pub(crate) fn boot(target: &Target) -> Self {
        let spec = &target.cluster.spec;
        let release = stated_release(spec).unwrap_or(DEFAULT_RELEASE);
        let mut cluster = Self {
            id: target.id.clone(),
            name: target.cluster.name.clone(),
            release,
            image: image(spec, release),
            nodes: Vec::new(),
            nodes_made: 0,
        };
        cluster.add_nodes(spec, None, 1);
        for pool in &spec.node_pools {
            cluster.add_nodes(spec, Some(&pool.name), pool.count);
        }
        cluster.set_state(NodeState::NotReady);
        cluster
    }

    /// Puts all nodes into this state.
    pub fn set_state(&mut self, state: NodeState) {
        self.nodes.iter_mut().for_each(|node| node.state = state);
    }

    pub(crate) fn change(&mut self, spec: &Spec, change: &Change) {
        let of_pool = self.nodes.iter_mut().filter(|node| node.pool.as_deref() == change.pool());
        match change {
            Change::Create | Change::Start { .. } | Change::Repair { .. } => self.set_state(NodeState::Ready),
            Change::Stop => self.set_state(NodeState::Stopped),
            Change::AddNodes { pool, count } => self.add_nodes(spec, Some(pool), *count),
            Change::RemoveNodes { nodes, .. } => self.nodes.retain(|node| !nodes.contains(&node.name)),
            Change::Resize { .. } => of_pool.for_each(|node| node.size = size(spec, change.pool())),
            Change::Mark { .. } | Change::MarkControlPlane => {
                of_pool.for_each(|node| node.marks = spec.node_metadata(change.pool()));
            }
            Change::Upgrade => {
                self.release = stated_release(spec).unwrap_or(self.release);
                self.image = image(spec, self.release);
            }
            Change::Record => {}
            other => unimplemented!("the fake runtime does not model {other:?}"),
        }
    }

    fn add_nodes(&mut self, spec: &Spec, pool: Option<&str>, count: u32) {
        for _ in 0..count {
            self.nodes_made += 1;
            self.nodes.push(FakeNode {
                name: format!("{}-{}", self.name, self.nodes_made),
                pool: pool.map(String::from),
                state: NodeState::Ready,
                size: size(spec, pool),
                marks: spec.node_metadata(pool),
                volumes: Vec::new(),
            });
        }
    }

    fn api_answers(&self) -> bool {
        self.nodes.iter().any(|node| node.pool.is_none() && node.state.is_up())
    }

    pub(crate) fn observed(&self) -> Observed {
        let node = |node: &FakeNode| Node {
            name: node.name.clone(),
            pool: node.pool.clone(),
            state: node.state,
            address: None,
        };
        Observed {
            id: self.id.clone(),
            name: self.name.clone(),
            version: Some(format!("v{}.0", self.release)),
            image: Some(self.image.clone()),
            nodes: self.nodes.iter().map(node).collect(),
            api_answers: self.api_answers(),
            dns_ready: self.nodes.iter().any(|node| node.state == NodeState::Ready),
            ports_are_open: true,
            ..Observed::default()
        }
    }

    pub(crate) fn inspection(&self) -> Inspection {
        let node = |node: &FakeNode| {
            let size = NodeSize { cores: node.size.0, memory: node.size.1 };
            InspectedNode {
                name: node.name.clone(),
                pool: node.pool.clone(),
                state: node.state,
                limit: size,
                allocatable: size,
                marks: node.marks.clone(),
                volumes: self.api_answers().then(|| node.volumes.clone()),
                ..InspectedNode::default()
            }
        };
        Inspection {
            name: self.name.clone(),
            release: self.release,
            image: Some(self.image.clone()),
            api_answers: self.api_answers(),
            nodes: self.nodes.iter().map(node).collect(),
            ..Inspection::default()
        }
    }
}
