//! Names, labels and addresses. All follow from a node's slot, so they are known before anything runs.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::Ipv4Net;
use skerry_core::spec::Cluster;

pub const MAX_NODES: u8 = 50;
/// New nodes start before old ones go, so for a while there can be twice as many.
pub const SLOTS: u8 = 2 * MAX_NODES;
pub const API_PORT: u16 = 6443;

pub const KINDS_NETWORK: &str = "kind";
const FIRST_NODE_HOST: u8 = 10;

pub mod label {
    pub const HOME: &str = "skerry.dev/home";
    pub const CLUSTER_ID: &str = "skerry.dev/cluster-id";
    pub const CLUSTER: &str = "skerry.dev/cluster";
    pub const NODE: &str = "skerry.dev/node";
    pub const POOL: &str = skerry_core::labels::POOL_LABEL;
    pub const SLOT: &str = "skerry.dev/slot";
    pub const VERSION: &str = "skerry.dev/version";
    pub const IMAGE: &str = "skerry.dev/image";
    /// These two reserve the subnet and the port while a cluster is stopped.
    pub const SUBNET: &str = "skerry.dev/subnet";
    pub const API_PORT: &str = "skerry.dev/api-port";
    /// The id of the image whose cache a volume is.
    pub const CACHE_OF: &str = "skerry.dev/cache-of";
    /// A digest of the mounts and files that a node was made with. Absent if it has none.
    pub const FITTINGS: &str = "skerry.dev/fittings";
    /// These three are the forwarder's.
    pub const PUBLISHED: &str = "skerry.dev/published";
    pub const LINKS: &str = "skerry.dev/links";
    pub const BALANCERS: &str = "skerry.dev/balancers";
    /// The port of a local registry.
    pub const REGISTRY: &str = "skerry.dev/registry";
    pub const KIND_CLUSTER: &str = "io.x-k8s.kind.cluster";
    pub const KIND_ROLE: &str = "io.x-k8s.kind.role";
}

/// A node's place in its cluster. Slot 0 is the control plane.
#[derive(Clone, Debug, PartialEq)]
pub struct Seat {
    pub name: String,
    pub pool: Option<String>,
    pub slot: u8,
}

impl Seat {
    pub fn control_plane(cluster: &str) -> Self {
        Self { name: format!("{cluster}-control-plane"), pool: None, slot: 0 }
    }

    pub fn is_control_plane(&self) -> bool {
        self.pool.is_none()
    }
}

/// On kind's network, the pool `worker` has kind's names, which scripts know, and `worker3` goes on from the third.
fn worker_name(cluster: &Cluster, pool: &str, number: u32) -> String {
    let is_like_kind = cluster.spec.docker.network.as_deref() == Some(KINDS_NETWORK);
    let first = pool
        .strip_prefix("worker")
        .and_then(|rest| if rest.is_empty() { Some(1) } else { rest.parse::<u8>().ok() });
    match first.filter(|_| is_like_kind).map(|first| u32::from(first) + number - 1) {
        Some(1) => format!("{}-worker", cluster.name),
        Some(number) => format!("{}-worker{number}", cluster.name),
        None => format!("{}-{pool}-{number}", cluster.name),
    }
}

/// Seats for `count` more workers, on the lowest numbers and slots that `taken` leaves free.
pub fn free_seats(cluster: &Cluster, pool: &str, count: u32, taken: &[Seat]) -> Vec<Seat> {
    let names = (1..).map(|number| worker_name(cluster, pool, number));
    let names = names.filter(|name| taken.iter().all(|seat| seat.name != *name));
    let slots = (1..SLOTS).filter(|slot| taken.iter().all(|seat| seat.slot != *slot));
    slots
        .zip(names)
        .take(count as usize)
        .map(|(slot, name)| Seat { name, pool: Some(pool.into()), slot })
        .collect()
}

/// The seats of a new cluster, the control plane first.
pub fn seats(cluster: &Cluster) -> Vec<Seat> {
    let mut seats = vec![Seat::control_plane(&cluster.name)];
    for pool in &cluster.spec.node_pools {
        seats.extend(free_seats(cluster, &pool.name, pool.count, &seats));
    }
    seats
}

pub fn host_in(subnet: Ipv4Net, host: u8) -> Ipv4Addr {
    let [a, b, c, _] = subnet.network().octets();
    Ipv4Addr::new(a, b, c, host)
}

pub fn node_address(subnet: Ipv4Net, slot: u8) -> Ipv4Addr {
    host_in(subnet, FIRST_NODE_HOST + slot)
}

/// Absent if the pods' range has no room for the slot.
pub fn pod_range(pods: Ipv4Net, slot: u8) -> Option<Ipv4Net> {
    pods.subnets(24).ok()?.nth(slot.into())
}

/// What a client dials to reach a listener on this address.
pub fn dialled(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        other => other,
    }
}

/// The API server's `host:port` from inside the cluster's network.
pub fn api_endpoint(cluster: &str) -> String {
    format!("{}:{API_PORT}", Seat::control_plane(cluster).name)
}

pub fn provider_id(cluster: &str, node: &str) -> String {
    format!("kind://docker/{cluster}/{node}")
}

pub fn context_name(cluster: &str) -> String {
    format!("kind-{cluster}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_seats_fill_the_gaps() {
        let cluster = Cluster { name: "a".into(), ..Cluster::default() };
        let mut taken = free_seats(&cluster, "web", 3, &[]);
        taken.remove(1);
        let added: Vec<_> =
            free_seats(&cluster, "web", 2, &taken).into_iter().map(|seat| (seat.name, seat.slot)).collect();
        assert_eq!(added, [("a-web-2".into(), 2), ("a-web-4".into(), 4)]);
    }
}
