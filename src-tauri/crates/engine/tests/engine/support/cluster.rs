//! A cluster as a fake provider holds it, and how that looks to the engine.

use std::collections::BTreeMap;

use skerry_core::provider::{
    InspectedNode, Inspection, ManagedStatus, Node, NodeState, Observed, ServiceState, Target,
};
use skerry_core::spec::values::{ByteSize, Cores, GIB, NodeMetadata, NodeSize, Release};
use skerry_core::spec::{NodePool, Spec};

/// The size of the machine on which local nodes run.
pub const HOST_SIZE: NodeSize = NodeSize { cores: Cores(8000), memory: ByteSize(16 * GIB) };
/// The release of a spec that states none.
pub const DEFAULT_RELEASE: Release = Release::v1(34);

/// Whether a provider shows the nodes of its clusters, or only their pools.
#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    Local,
    Managed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FakeNode {
    pub name: String,
    pub pool: Option<String>,
    pub marks: NodeMetadata,
    /// The persistent volumes whose data the node holds.
    pub volumes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FakeCluster {
    pub id: String,
    pub name: String,
    pub release: Release,
    pub has_lagging_pools: bool,
    pub is_ready: bool,
    pub is_stopped: bool,
    pub image: Option<String>,
    /// What its workloads have written.
    pub data: String,
    /// The nodes, with the control plane first.
    pub nodes: Vec<FakeNode>,
    /// The build of each tag that has been loaded.
    pub images: BTreeMap<String, String>,
    nodes_made: u32,
}

impl FakeCluster {
    /// Makes all nodes of the target. They are not ready yet.
    pub fn boot(target: &Target) -> Self {
        let spec = &target.cluster.spec;
        let mut cluster = Self {
            id: target.id.clone(),
            name: target.cluster.name.clone(),
            release: spec.release.unwrap_or(DEFAULT_RELEASE),
            has_lagging_pools: false,
            is_ready: false,
            is_stopped: false,
            image: spec.docker.image.clone(),
            data: String::new(),
            nodes: Vec::new(),
            images: BTreeMap::new(),
            nodes_made: 0,
        };
        cluster.add_nodes(spec, None, 1);
        for pool in &spec.node_pools {
            cluster.add_nodes(spec, Some(&pool.name), pool.count);
        }
        cluster
    }

    pub fn add_nodes(&mut self, spec: &Spec, pool: Option<&str>, count: u32) {
        for _ in 0..count {
            self.nodes_made += 1;
            self.nodes.push(FakeNode {
                name: format!("{}-{}", self.name, self.nodes_made),
                pool: pool.map(String::from),
                marks: spec.node_metadata(pool),
                volumes: Vec::new(),
            });
        }
    }

    /// Removes the node that was added last.
    pub fn lose_worker(&mut self) {
        self.nodes.pop();
    }

    pub fn worker_count(&self) -> usize {
        self.nodes.len() - 1
    }

    pub fn observed(&self, flavour: Flavour) -> Observed {
        let node = |node: &FakeNode| Node {
            name: node.name.clone(),
            pool: node.pool.clone(),
            state: self.node_state(),
            address: None,
        };
        Observed {
            id: self.id.clone(),
            name: self.name.clone(),
            version: Some(format!("v{}.0", self.release)),
            nodes: self.visible_nodes(flavour).iter().map(node).collect(),
            api_answers: true,
            dns_ready: self.is_ready,
            managed: self.managed_status(flavour),
            ..Observed::default()
        }
    }

    pub fn inspection(&self, flavour: Flavour) -> Inspection {
        let node = |node: &FakeNode| InspectedNode {
            name: node.name.clone(),
            pool: node.pool.clone(),
            state: self.node_state(),
            limit: HOST_SIZE,
            allocatable: HOST_SIZE,
            marks: node.marks.clone(),
            volumes: Some(node.volumes.clone()),
            ..InspectedNode::default()
        };
        Inspection {
            name: self.name.clone(),
            release: self.release,
            image: self.image.clone(),
            api_answers: true,
            nodes: self.visible_nodes(flavour).iter().map(node).collect(),
            managed: self.managed_status(flavour),
            ..Inspection::default()
        }
    }

    fn node_state(&self) -> NodeState {
        if self.is_stopped {
            NodeState::Stopped
        } else if self.is_ready {
            NodeState::Ready
        } else {
            NodeState::NotReady
        }
    }

    fn visible_nodes(&self, flavour: Flavour) -> &[FakeNode] {
        if flavour == Flavour::Local { &self.nodes } else { &[] }
    }

    fn managed_status(&self, flavour: Flavour) -> Option<ManagedStatus> {
        let mut node_pools = Vec::<NodePool>::new();
        for name in self.nodes.iter().filter_map(|node| node.pool.clone()) {
            match node_pools.iter_mut().find(|pool| pool.name == name) {
                Some(pool) => pool.count += 1,
                None => node_pools.push(NodePool { name, count: 1, ..NodePool::default() }),
            }
        }
        (flavour == Flavour::Managed).then(|| ManagedStatus {
            state: if self.is_ready { ServiceState::Ready } else { ServiceState::Working("Creating".into()) },
            spec: Spec { release: Some(self.release), node_pools, ..Spec::default() },
            upgrades: vec![self.release.next()],
            has_lagging_pools: self.has_lagging_pools,
            ..ManagedStatus::default()
        })
    }
}
