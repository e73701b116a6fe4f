//! The nodes of a cluster: their roles, names and slots. All of these are known before anything runs.

use skerry_core::spec::Cluster;

/// The most nodes that a spec may ask for.
pub const MAX_NODES: u8 = 50;
/// The number of slots. New nodes start before old ones go, so for a while there can be twice as many nodes.
pub const SLOTS: u8 = 2 * MAX_NODES;
/// The port on which the API server listens inside its node.
pub const API_PORT: u16 = 6443;
/// The network that kind puts its clusters on. A cluster that shares it names its workers as kind does.
pub const KIND_NETWORK: &str = "kind";

const CONTROL_PLANE_SLOT: u8 = 0;

/// What a node is for.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// The node runs etcd, the API server and the controllers.
    ControlPlane,
    /// The node runs the user's pods.
    Worker {
        /// The name of its node pool.
        pool: String,
    },
}

impl Role {
    /// Returns the role of a node as labels and `skerry_core` describe it: a node without a pool is the control plane.
    pub fn from_pool(pool: Option<String>) -> Self {
        match pool {
            Some(pool) => Self::Worker { pool },
            None => Self::ControlPlane,
        }
    }

    /// Returns the name of a worker's pool.
    pub fn pool(&self) -> Option<&str> {
        match self {
            Self::ControlPlane => None,
            Self::Worker { pool } => Some(pool),
        }
    }
}

/// A node's place in its cluster, which outlives any one machine.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeIdentity {
    /// The name of the Node object, which is also the machine's host name.
    pub name: String,
    /// What the node is for.
    pub role: Role,
    /// The number from which its address and its pods' range follow. Slots are stored, so they are never renumbered.
    pub slot: u8,
}

impl NodeIdentity {
    /// Returns the control plane of the named cluster.
    pub fn control_plane(cluster: &str) -> Self {
        Self { name: format!("{cluster}-control-plane"), role: Role::ControlPlane, slot: CONTROL_PLANE_SLOT }
    }

    /// Returns a worker of the given pool.
    pub fn worker(name: impl Into<String>, pool: &str, slot: u8) -> Self {
        Self { name: name.into(), role: Role::Worker { pool: pool.into() }, slot }
    }

    /// Returns whether the node runs the control plane.
    pub fn is_control_plane(&self) -> bool {
        self.role == Role::ControlPlane
    }

    /// Returns the name of a worker's pool.
    pub fn pool(&self) -> Option<&str> {
        self.role.pool()
    }
}

/// Returns the name of a pool's worker, where `number` counts from 1.
///
/// On kind's network, the pool `worker` has kind's names, which scripts know, and `worker3` goes on from the third.
fn worker_name(cluster: &Cluster, pool: &str, number: u32) -> String {
    let is_like_kind = cluster.spec.docker.network.as_deref() == Some(KIND_NETWORK);
    let first = pool
        .strip_prefix("worker")
        .and_then(|rest| if rest.is_empty() { Some(1) } else { rest.parse::<u8>().ok() });
    match first.filter(|_| is_like_kind).map(|first| u32::from(first) + number - 1) {
        Some(1) => format!("{}-worker", cluster.name),
        Some(number) => format!("{}-worker{number}", cluster.name),
        None => format!("{}-{pool}-{number}", cluster.name),
    }
}

/// Returns `count` more workers for a pool, on the lowest numbers and slots that `taken` leaves free.
pub fn allocate_workers(
    cluster: &Cluster,
    pool: &str,
    count: u32,
    taken: &[NodeIdentity],
) -> Vec<NodeIdentity> {
    let names = (1..)
        .map(|number| worker_name(cluster, pool, number))
        .filter(|name| taken.iter().all(|node| node.name != *name));
    let slots = (CONTROL_PLANE_SLOT + 1..SLOTS).filter(|slot| taken.iter().all(|node| node.slot != *slot));
    slots.zip(names).take(count as usize).map(|(slot, name)| NodeIdentity::worker(name, pool, slot)).collect()
}

/// Returns the nodes of a new cluster, in the order of their slots.
pub fn initial_nodes(cluster: &Cluster) -> Vec<NodeIdentity> {
    let mut nodes = vec![NodeIdentity::control_plane(&cluster.name)];
    for pool in &cluster.spec.node_pools {
        nodes.extend(allocate_workers(cluster, &pool.name, pool.count, &nodes));
    }
    nodes
}

/// Returns the API server's `host:port` as it is reached from inside the cluster's network.
pub fn api_endpoint(cluster: &str) -> String {
    format!("{}:{API_PORT}", NodeIdentity::control_plane(cluster).name)
}

/// Returns the name of the cluster's context in a kubeconfig. It is the one that kind would give, which tools know.
pub fn context_name(cluster: &str) -> String {
    format!("kind-{cluster}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_workers_fill_the_gaps() {
        let cluster = Cluster { name: "a".into(), ..Cluster::default() };
        let mut taken = allocate_workers(&cluster, "web", 3, &[]);
        taken.remove(1);
        assert_eq!(
            allocate_workers(&cluster, "web", 2, &taken),
            [NodeIdentity::worker("a-web-2", "web", 2), NodeIdentity::worker("a-web-4", "web", 4)]
        );
    }
}
