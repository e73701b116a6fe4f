//! The cluster's own bridge network, and its port on loopback.

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};

use bollard::errors::Error as DockerError;
use bollard::models::{Ipam, IpamConfig, NetworkCreateRequest};
use ipnet::Ipv4Net;
use skerry_core::text::{listed, quoted};
use skerry_core::{Code, Error, Result};

use crate::daemon::{Daemon, DockerResult, reason};
use crate::inventory::{self, Owner};
use crate::layout::{self, label};

const RANGES_VARIABLE: &str = "SKERRY_SUBNETS";
/// Three private blocks, since a VPN may claim one of them whole.
const DEFAULT_RANGES: &str = "10.213.0.0/16,172.31.128.0/17,192.168.208.0/20";
/// A wider route is a default route, which VPNs split in halves or quarters.
const WIDEST_SPECIFIC_ROUTE: u8 = 8;
const MTU_OPTION: &str = "com.docker.network.driver.mtu";
const DEFAULT_MTU: u32 = 1500;
/// Below the ports that systems hand to outgoing connections, and below NodePorts.
const API_PORTS: std::ops::Range<u16> = 20_000..30_000;

pub fn ranges() -> Result<Vec<Ipv4Net>> {
    let stated = std::env::var(RANGES_VARIABLE).ok().filter(|text| !text.trim().is_empty());
    let parse = |text: &str| {
        text.trim().parse::<Ipv4Net>().ok().filter(|range| (8..=24).contains(&range.prefix_len())).ok_or_else(
            || {
                Error::new(
                    Code::Invalid,
                    format!("{} in {RANGES_VARIABLE} is not a usable range.", quoted(text)),
                )
                .remedy("List IPv4 ranges from /8 to /24, like 10.213.0.0/16,172.31.0.0/16.")
            },
        )
    };
    stated.as_deref().unwrap_or(DEFAULT_RANGES).split(',').map(parse).collect()
}

/// Creates the network on a free /24.
pub async fn create(daemon: &Daemon, owner: &Owner, mtu: u32) -> Result<Ipv4Net> {
    let ranges = ranges()?;
    let mut taken = host_routes();
    taken.extend(inventory::reserved::<Ipv4Net>(daemon, label::SUBNET).await?);
    for subnet in free_subnets(&ranges, taken) {
        match create_on(daemon, owner, subnet, mtu).await {
            // The engine has networks that this host has no route for, and other creates race with this one.
            Err(error) if is_overlap(&error) => continue,
            other => return other.map(|_| subnet).to("create the cluster's network"),
        }
    }
    Err(Error::new(Code::HostUnfit, format!("No subnet is free in {}.", listed(ranges)))
        .remedy(format!("Set {RANGES_VARIABLE} to a private range that your networks and VPN do not use.")))
}

pub fn is_overlap(error: &DockerError) -> bool {
    reason(error).contains("overlap")
}

pub async fn create_on(
    daemon: &Daemon,
    owner: &Owner,
    subnet: Ipv4Net,
    mtu: u32,
) -> Result<String, DockerError> {
    let addresses = IpamConfig {
        subnet: Some(subnet.to_string()),
        gateway: Some(layout::host_in(subnet, 1).to_string()),
        // Other containers that join get the upper half, and so never a node's address.
        ip_range: Some(format!("{}/25", layout::host_in(subnet, 128))),
        ..IpamConfig::default()
    };
    let request = NetworkCreateRequest {
        name: owner.network_name(),
        driver: Some("bridge".into()),
        ipam: Some(Ipam { config: Some(vec![addresses]), ..Ipam::default() }),
        options: Some(HashMap::from([
            ("com.docker.network.bridge.enable_ip_masquerade".into(), "true".into()),
            (MTU_OPTION.into(), mtu.to_string()),
        ])),
        labels: Some(owner.labels()),
        ..NetworkCreateRequest::default()
    };
    daemon.docker.create_network(request).await.map(|created| created.id)
}

/// The MTU that the engine is set up for; a larger one would stall transfers on a VPN.
pub async fn engine_mtu(daemon: &Daemon) -> u32 {
    let bridge = daemon.docker.inspect_network("bridge", None).await.ok();
    bridge.and_then(|bridge| bridge.options?.get(MTU_OPTION)?.parse().ok()).unwrap_or(DEFAULT_MTU)
}

fn host_routes() -> Vec<Ipv4Net> {
    // Where routes cannot be read, the engine still refuses overlaps with its own networks.
    let routes =
        route_manager::RouteManager::new().and_then(|mut manager| manager.list()).unwrap_or_default();
    let as_range = |route: &route_manager::Route| match route.destination() {
        std::net::IpAddr::V4(address) => Ipv4Net::new(address, route.prefix()).ok(),
        std::net::IpAddr::V6(_) => None,
    };
    routes.iter().filter_map(as_range).collect()
}

fn free_subnets(ranges: &[Ipv4Net], mut taken: Vec<Ipv4Net>) -> impl Iterator<Item = Ipv4Net> {
    taken.retain(|route| route.prefix_len() >= WIDEST_SPECIFIC_ROUTE);
    taken.extend([layout::POD_RANGE, layout::SERVICE_RANGE]);
    let subnets = ranges.iter().flat_map(|range| range.subnets(24).into_iter().flatten());
    subnets.filter(move |subnet| !taken.iter().any(|route| route.contains(subnet) || subnet.contains(route)))
}

/// Skerry picks the port, because one that the engine picks changes at every restart.
pub async fn free_api_port(daemon: &Daemon) -> Result<u16> {
    let reserved = inventory::reserved::<u16>(daemon, label::API_PORT).await?;
    let is_free =
        |port: &u16| !reserved.contains(port) && TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
    std::iter::repeat_with(|| fastrand::u16(API_PORTS)).take(1000).find(is_free).ok_or_else(|| {
        Error::new(
            Code::HostUnfit,
            format!("No loopback port from {} to {} is free.", API_PORTS.start, API_PORTS.end),
        )
        .remedy("Check that the loopback interface is up.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_free(routes: &[&str]) -> Option<String> {
        let ranges: Vec<_> = DEFAULT_RANGES.split(',').map(|range| range.parse().unwrap()).collect();
        let routes = routes.iter().map(|route| route.parse().unwrap()).collect();
        free_subnets(&ranges, routes).next().map(|subnet| subnet.to_string())
    }

    #[test]
    fn subnets_avoid_specific_routes_only() {
        assert_eq!(first_free(&["0.0.0.0/0", "0.0.0.0/1"]).unwrap(), "10.213.0.0/24");
        assert_eq!(first_free(&["10.213.0.0/24", "10.213.1.7/32"]).unwrap(), "10.213.2.0/24");
        assert_eq!(first_free(&["10.0.0.0/8"]).unwrap(), "172.31.128.0/24");
        assert_eq!(first_free(&["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"]), None);
    }
}
