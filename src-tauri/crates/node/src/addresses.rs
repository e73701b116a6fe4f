//! All arithmetic on a cluster's addresses. They follow from three ranges and a node's slot.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::Ipv4Net;

const FIRST_NODE_HOST: u8 = 10;
/// The prefix length of each node's share of the pods' range.
const NODE_POD_PREFIX: u8 = 24;
/// The prefix length of a block of addresses for LoadBalancer Services.
const LOAD_BALANCER_PREFIX: u8 = 28;

/// The three ranges of a cluster.
#[derive(Clone, Copy, Debug)]
pub struct AddressPlan {
    /// The addresses of the machines.
    pub nodes: NodeSubnet,
    /// The addresses of the pods.
    pub pods: PodRange,
    /// The addresses of the Services.
    pub services: ServiceRange,
}

/// The subnet of the network that the machines are on.
///
/// A cluster's own subnet is a /24. The gateway is `.1`, the nodes begin at `.10`, LoadBalancer Services have
/// `.112/28`, and the upper half is left for the runtime to hand out.
#[derive(Clone, Copy, Debug)]
pub struct NodeSubnet(pub Ipv4Net);

impl NodeSubnet {
    /// Returns the address of the gateway.
    pub fn gateway(self) -> Ipv4Addr {
        host_in(self.0, 1)
    }

    /// Returns the fixed address of the node in a slot.
    pub fn node(self, slot: u8) -> Ipv4Addr {
        host_in(self.0, FIRST_NODE_HOST + slot)
    }

    /// Returns the range for whatever else joins the network, which so never gets a node's address.
    pub fn dynamic_range(self) -> Ipv4Net {
        Ipv4Net::new_assert(host_in(self.0, 128), 25)
    }

    /// Returns the block for LoadBalancer Services on a cluster's own network.
    pub fn load_balancer_block(self) -> Ipv4Net {
        Ipv4Net::new_assert(host_in(self.0, 112), LOAD_BALANCER_PREFIX)
    }

    /// Returns the blocks that LoadBalancer Services could have on a shared network, from its far end downwards.
    pub fn shared_load_balancer_blocks(self) -> impl Iterator<Item = Ipv4Net> {
        let subnet = self.0;
        (1..=64_u32)
            .filter_map(move |index| u32::from(subnet.broadcast()).checked_sub(16 * index))
            .map(|address| Ipv4Net::new_assert(address.into(), LOAD_BALANCER_PREFIX).trunc())
            .filter(move |block| block.network() > subnet.network() && subnet.contains(block))
    }
}

/// The range from which all pods get their addresses.
#[derive(Clone, Copy, Debug)]
pub struct PodRange(pub Ipv4Net);

impl PodRange {
    /// Returns the share of the node in a slot, if the range has room for that slot.
    pub fn of_slot(self, slot: u8) -> Option<Ipv4Net> {
        self.0.subnets(NODE_POD_PREFIX).ok()?.nth(slot.into())
    }

    /// Returns how many nodes can have a share. A patch may have set the shares' prefix length to `node_prefix`.
    pub fn capacity(self, node_prefix: Option<u64>) -> u32 {
        let spare_bits =
            node_prefix.unwrap_or(NODE_POD_PREFIX.into()).checked_sub(self.0.prefix_len().into());
        spare_bits.map_or(0, |bits| 1 << bits)
    }
}

/// The range from which Services get their addresses.
#[derive(Clone, Copy, Debug)]
pub struct ServiceRange(pub Ipv4Net);

impl ServiceRange {
    /// Returns the address of the `kubernetes` Service.
    pub fn api(self) -> Ipv4Addr {
        host_in(self.0, 1)
    }

    /// Returns the address of the cluster's DNS.
    pub fn dns(self) -> Ipv4Addr {
        host_in(self.0, 10)
    }
}

/// Returns the range's first address with its last byte replaced by `host`.
fn host_in(range: Ipv4Net, host: u8) -> Ipv4Addr {
    let [first, second, third, _] = range.network().octets();
    Ipv4Addr::new(first, second, third, host)
}

/// Returns the address that a client dials to reach a listener on `address`, which may be the wildcard address.
pub fn dial_address(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::topology::SLOTS;

    #[test]
    fn the_parts_of_a_clusters_own_subnet_do_not_overlap() {
        let subnet = NodeSubnet("10.213.4.0/24".parse().unwrap());
        assert_eq!(subnet.node(0).to_string(), "10.213.4.10");
        assert!(subnet.gateway() < subnet.node(0));
        assert!(subnet.node(SLOTS - 1) < subnet.load_balancer_block().network());
        assert!(subnet.load_balancer_block().broadcast() < subnet.dynamic_range().network());
    }

    #[test]
    fn load_balancers_on_a_shared_network_begin_at_its_far_end() {
        let first = |subnet: &str| NodeSubnet(subnet.parse().unwrap()).shared_load_balancer_blocks().next();
        assert_eq!(first("172.18.0.0/16").unwrap().to_string(), "172.18.255.224/28");
        assert_eq!(first("172.18.0.0/27"), None);
    }

    #[test]
    fn a_slot_beyond_the_pods_range_has_no_share() {
        let pods = PodRange("10.8.0.0/23".parse().unwrap());
        assert_eq!(pods.of_slot(1).unwrap().to_string(), "10.8.1.0/24");
        assert_eq!(pods.of_slot(2), None);
        assert_eq!([None, Some(25), Some(22)].map(|prefix| pods.capacity(prefix)), [2, 4, 0]);
    }
}
