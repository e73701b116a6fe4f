//! The cluster's network: its own, or one that it shares.

use std::collections::HashMap;

use bollard::Docker;
use bollard::errors::Error as DockerError;
use bollard::models::{Ipam, IpamConfig, NetworkCreateRequest, NetworkDisconnectRequest, NetworkInspect};
use ipnet::Ipv4Net;
use skerry_core::text::{listed, quoted};
use skerry_core::{Code, Error, Result};
use skerry_node::addresses::NodeSubnet;
use skerry_node::context::ClusterContext;
use skerry_node::kubeadm::Networking;

use crate::client::daemon::Daemon;
use crate::client::errors::{DockerResult, Failure, has_status};
use crate::config::{Config, SUBNETS_VARIABLE};
use crate::containers::inventory;
use crate::containers::inventory::{ClusterResources, Owner};
use crate::labels;

/// Three private blocks, since a VPN may claim one of them whole.
const DEFAULT_RANGES: &str = "10.213.0.0/16,172.31.128.0/17,192.168.208.0/20";
/// A wider route is a default route, which VPNs split in halves or quarters.
const WIDEST_SPECIFIC_ROUTE: u8 = 8;
const MTU_OPTION: &str = "com.docker.network.driver.mtu";
const DEFAULT_MTU: u32 = 1500;

pub fn ranges(config: &Config) -> Result<Vec<Ipv4Net>> {
    let parse = |text: &str| {
        text.trim().parse::<Ipv4Net>().ok().filter(|range| (8..=24).contains(&range.prefix_len())).ok_or_else(
            || {
                Error::new(
                    Code::Invalid,
                    format!("{} in {SUBNETS_VARIABLE} is not a usable range.", quoted(text)),
                )
                .remedy("List IPv4 ranges from /8 to /24, like 10.213.0.0/16,172.31.0.0/16.")
            },
        )
    };
    config.subnets.as_deref().unwrap_or(DEFAULT_RANGES).split(',').map(parse).collect()
}

/// Creates the network on a free /24.
pub async fn create(daemon: &Daemon, owner: &Owner, networking: &Networking, mtu: u32) -> Result<Ipv4Net> {
    let ranges = ranges(&daemon.config)?;
    let mut taken = host_routes();
    taken.extend([networking.pods.0, networking.services.0]);
    taken.extend(inventory::reserved::<Ipv4Net>(daemon, labels::SUBNET).await?);
    for subnet in free_subnets(&ranges, taken) {
        match create_on(daemon, owner, subnet, mtu).await {
            // The engine has networks that this host has no route for, and other creates race with this one.
            Err(error) if Failure::SubnetOverlaps.is(&error) => continue,
            other => return other.map(|_| subnet).to("create the cluster's network"),
        }
    }
    Err(Error::new(Code::HostUnfit, format!("No subnet is free in {}.", listed(ranges)))
        .remedy(format!("Set {SUBNETS_VARIABLE} to a private range that your networks and VPN do not use.")))
}

fn bridge_options(mtu: u32) -> HashMap<String, String> {
    HashMap::from([
        ("com.docker.network.bridge.enable_ip_masquerade".into(), "true".into()),
        (MTU_OPTION.into(), mtu.to_string()),
    ])
}

/// The id and the range of a network that the spec names. It is made if it is absent, and belongs to no cluster.
pub async fn share(daemon: &Daemon, name: &str, mtu: u32) -> Result<(String, Ipv4Net)> {
    let look =
        async || daemon.docker.inspect_network(name, None).await.if_present().to("inspect the network");
    if look().await?.is_none() {
        let request = NetworkCreateRequest {
            name: name.into(),
            options: Some(bridge_options(mtu)),
            ..Default::default()
        };
        match daemon.docker.create_network(request).await {
            Err(error) if has_status(&error, 409) => {}
            other => other.map(drop).to(&format!("create the network {name}"))?,
        }
    }
    look()
        .await?
        .and_then(|found| Some((subnet_of(&found)?, found.id?)))
        .map(|(subnet, id)| (id, subnet))
        .ok_or_else(|| {
            Error::new(Code::Provider, format!("The network {name} has no IPv4 range."))
                .remedy("Name another network.")
        })
}

pub fn subnet_of(network: &NetworkInspect) -> Option<Ipv4Net> {
    network.ipam.as_ref()?.config.iter().flatten().find_map(|range| range.subnet.as_ref()?.parse().ok())
}

pub async fn detach(docker: &Docker, network: &str, container: &str) -> Result<()> {
    let request = NetworkDisconnectRequest { container: container.into(), force: Some(true) };
    docker
        .disconnect_network(network, request)
        .await
        .if_present()
        .map(drop)
        .to("detach a container from the network")
}

/// Returns the network's id. `docker network prune` takes the network of a stopped cluster.
pub async fn restore(daemon: &Daemon, owner: &Owner, context: &ClusterContext) -> Result<String> {
    if let Some(name) = &context.spec.docker.network {
        return Ok(share(daemon, name, context.state.mtu).await?.0);
    }
    if let Some(id) = ClusterResources::of(daemon, owner).await?.networks.first() {
        return Ok(id.clone());
    }
    let state = &context.state;
    match create_on(daemon, owner, state.subnet, state.mtu).await {
        Err(error) if Failure::SubnetOverlaps.is(&error) => {
            let message = format!(
                "The cluster's network was removed, and another one now overlaps its subnet {}.",
                state.subnet
            );
            Err(Error::new(Code::Blocked, message)
                .remedy("Find that network with `docker network ls`, remove it, and try again."))
        }
        other => other.to("create the cluster's network"),
    }
}

async fn create_on(daemon: &Daemon, owner: &Owner, subnet: Ipv4Net, mtu: u32) -> Result<String, DockerError> {
    let addresses = IpamConfig {
        subnet: Some(subnet.to_string()),
        gateway: Some(NodeSubnet(subnet).gateway().to_string()),
        // Other containers that join get the upper half, and so never a node's address.
        ip_range: Some(NodeSubnet(subnet).dynamic_range().to_string()),
        ..IpamConfig::default()
    };
    let request = NetworkCreateRequest {
        name: owner.own_network_name(),
        driver: Some("bridge".into()),
        ipam: Some(Ipam { config: Some(vec![addresses]), ..Ipam::default() }),
        options: Some(bridge_options(mtu)),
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
    let subnets = ranges.iter().flat_map(|range| range.subnets(24).into_iter().flatten());
    subnets.filter(move |subnet| !taken.iter().any(|route| route.contains(subnet) || subnet.contains(route)))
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
