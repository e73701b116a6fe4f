//! Names, labels and addresses. All follow from a node's slot, so they are known before anything runs.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

pub const MAX_NODES: u8 = 50;
/// New nodes start before old ones go, so for a while there can be twice as many.
pub const SLOTS: u8 = 2 * MAX_NODES;
pub const API_PORT: u16 = 6443;

pub const POD_RANGE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 244, 0, 0), 16);
pub const SERVICE_RANGE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 96, 0, 0), 16);
pub const API_SERVICE: Ipv4Addr = Ipv4Addr::new(10, 96, 0, 1);
pub const DNS_SERVICE: Ipv4Addr = Ipv4Addr::new(10, 96, 0, 10);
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

/// Seats for `count` more workers, on the lowest numbers and slots that `taken` leaves free.
pub fn free_seats(cluster: &str, pool: &str, count: u32, taken: &[Seat]) -> Vec<Seat> {
    let names = (1..).map(|number| format!("{cluster}-{pool}-{number}"));
    let names = names.filter(|name| taken.iter().all(|seat| seat.name != *name));
    let slots = (1..SLOTS).filter(|slot| taken.iter().all(|seat| seat.slot != *slot));
    slots
        .zip(names)
        .take(count as usize)
        .map(|(slot, name)| Seat { name, pool: Some(pool.into()), slot })
        .collect()
}

/// The seats of a new cluster, the control plane first.
pub fn seats(cluster: &skerry_core::spec::Cluster) -> Vec<Seat> {
    let mut seats = vec![Seat::control_plane(&cluster.name)];
    for pool in &cluster.spec.node_pools {
        seats.extend(free_seats(&cluster.name, &pool.name, pool.count, &seats));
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

pub fn pod_range(slot: u8) -> Ipv4Net {
    let [a, b, ..] = POD_RANGE.network().octets();
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, slot, 0), 24)
}

pub fn context_name(cluster: &str) -> String {
    format!("kind-{cluster}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_seats_fill_the_gaps() {
        let mut taken = free_seats("a", "web", 3, &[]);
        taken.remove(1);
        let added: Vec<_> =
            free_seats("a", "web", 2, &taken).into_iter().map(|seat| (seat.name, seat.slot)).collect();
        assert_eq!(added, [("a-web-2".into(), 2), ("a-web-4".into(), 4)]);
    }
}
