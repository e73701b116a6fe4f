//! The host's ports: which are taken, and picking free ones.

use std::io::ErrorKind;
use std::net::{IpAddr, TcpListener, UdpSocket};

use bollard::models::ContainerSummary;
use skerry_core::spec::Spec;
use skerry_core::spec::docker::port::Port;
use skerry_core::{Code, Error, Problem, Result};

use crate::client::daemon::Daemon;
use crate::containers::inventory;
use crate::containers::inventory::Owner;
use crate::labels;

/// Below the ports that systems hand to outgoing connections, and below NodePorts.
const PICKED: std::ops::Range<u16> = 20_000..30_000;

fn bind_error(port: &Port) -> Option<ErrorKind> {
    let place = (port.address, port.host?);
    let error = match port.protocol {
        "tcp" => TcpListener::bind(place).err()?,
        "udp" => UdpSocket::bind(place).err()?,
        _ => return None,
    };
    Some(error.kind())
}

/// Why the port cannot be listened on. One that only Docker has the right to bind is left for it to judge,
/// but Windows denies its reserved ranges to Docker too.
fn obstacle(port: &Port) -> Option<ErrorKind> {
    bind_error(port).filter(|kind| {
        matches!(kind, ErrorKind::AddrInUse | ErrorKind::AddrNotAvailable)
            || (cfg!(windows) && *kind == ErrorKind::PermissionDenied)
    })
}

fn publishes(container: &ContainerSummary, port: &Port) -> bool {
    container.ports.iter().flatten().any(|published| {
        let address = published.ip.as_deref().and_then(|text| text.parse().ok()).unwrap_or(port.address);
        published.typ.is_some_and(|protocol| protocol.as_ref() == port.protocol)
            && port.clashes_with(&Port { address, host: published.public_port, ..*port })
    })
}

/// The spec's ports that something else holds.
pub async fn vet(daemon: &Daemon, owner: &Owner, spec: &Spec) -> Result<Vec<Problem>> {
    let registry =
        spec.docker.registry.map(|port| ("spec.docker.registry".into(), Port::tcp_on_loopback(port)));
    let wanted: Vec<_> = spec.fixed_ports().into_iter().chain(registry).collect();
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let containers = inventory::containers(daemon, &[]).await?;
    let problem = |(field, port): (String, Port)| {
        let holder = containers.iter().find(|container| publishes(container, &port));
        let label = |key| holder?.labels.as_ref()?.get(key);
        let number = port.host?;
        let taken = |by: String| {
            (format!("Port {number} is taken by {by}."), "Choose another port, or free that one.")
        };
        let (message, remedy) = match (holder, label(labels::CLUSTER)) {
            _ if label(labels::CLUSTER_ID) == Some(&owner.id) => return None,
            _ if label(labels::REGISTRY).is_some() && field == "spec.docker.registry" => return None,
            (_, Some(cluster)) => taken(format!("the cluster {cluster}")),
            (Some(other), _) => taken(format!("the container {}", inventory::name_of(other))),
            _ if obstacle(&port)? == ErrorKind::AddrInUse => taken("another program".into()),
            _ if obstacle(&port)? == ErrorKind::PermissionDenied => (
                format!("Windows has reserved port {number}."),
                "Choose one that `netsh interface ipv4 show excludedportrange tcp` does not list.",
            ),
            _ => (
                format!("This computer has no address {}.", port.address),
                "Use 127.0.0.1, or one that it has.",
            ),
        };
        Some(Problem::new(field, message, remedy))
    };
    Ok(wanted.into_iter().filter_map(problem).collect())
}

fn is_free(address: IpAddr, protocol: &'static str, number: u16) -> bool {
    bind_error(&Port { address, host: Some(number), node: number, protocol }).is_none()
}

/// Skerry picks ports itself, because one that the engine picks changes at every restart.
pub struct Picker(Vec<u16>);

impl Picker {
    pub async fn new(daemon: &Daemon, spec: &Spec) -> Result<Self> {
        let mut reserved = inventory::reserved::<u16>(daemon, labels::API_PORT).await?;
        reserved.extend(spec.fixed_ports().into_iter().filter_map(|(_, port)| port.host));
        Ok(Self(reserved))
    }

    /// `earlier` is taken again if it still can be.
    pub fn pick(&mut self, address: IpAddr, protocol: &'static str, earlier: Option<u16>) -> Result<u16> {
        let mut candidates =
            earlier.into_iter().chain(std::iter::repeat_with(|| fastrand::u16(PICKED)).take(1000));
        let found = candidates.find(|number| !self.0.contains(number) && is_free(address, protocol, *number));
        self.0.extend(found);
        found.ok_or_else(|| {
            Error::new(
                Code::HostUnfit,
                format!("No port from {} to {} is free on {address}.", PICKED.start, PICKED.end),
            )
            .remedy("Check that its interface is up.")
        })
    }
}
