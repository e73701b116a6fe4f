//! A port of the host that leads to a port of a node.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::{fmt, str::FromStr};

use crate::error::ValueError;
use crate::spec::values::choice::choice;
use crate::text::{quoted, serde_as_text};

/// The address on which ports are opened unless the spec states another.
pub const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

choice! {
    /// The transport protocol of a port.
    pub enum Protocol {
        /// The port carries TCP, which is the default.
        Tcp = "tcp",
        /// The port carries UDP.
        Udp = "udp",
        /// The port carries SCTP.
        Sctp = "sctp",
    }
}

/// A port of the host, and the port of a node that it leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    /// The address of the host on which the port is opened.
    pub address: IpAddr,
    /// The port of the host. Without it, Skerry picks a free one.
    pub host: Option<u16>,
    /// The port of the node.
    pub node: u16,
    /// The name of the protocol, which the method `protocol` returns as an enum.
    pub protocol: &'static str,
}

/// The nodes that a port may lead to.
#[derive(Clone, Debug, PartialEq)]
pub enum NodeTarget {
    /// The port may lead to any node of the cluster.
    AnyNode,
    /// The port leads to the control plane.
    ControlPlane,
    /// The port leads to a node of the pool with this name.
    Pool(String),
}

/// A port of a spec, with the nodes that it leads to.
#[derive(Clone, Debug, PartialEq)]
pub struct PortMapping {
    /// Both ends of the connection.
    pub port: Port,
    /// The nodes that it may lead to.
    pub reach: NodeTarget,
    /// The path of its entry in the spec, such as `spec.docker.ports[0]`.
    pub field: String,
}

impl Port {
    /// Returns the port's transport protocol.
    pub fn protocol(&self) -> Protocol {
        Protocol::from_name(self.protocol).unwrap_or(Protocol::Tcp)
    }

    /// Returns a TCP port on loopback that has the same number at both ends.
    pub fn tcp_on_loopback(number: u16) -> Self {
        Self { address: LOOPBACK, host: Some(number), node: number, protocol: Protocol::Tcp.as_str() }
    }

    /// Returns whether the host cannot open both ports.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let is_same_family = self.address.is_ipv4() == other.address.is_ipv4();
        let is_on_all_addresses = self.address.is_unspecified() || other.address.is_unspecified();
        let addresses_overlap = self.address == other.address || (is_same_family && is_on_all_addresses);
        self.host.is_some()
            && self.host == other.host
            && self.protocol() == other.protocol()
            && addresses_overlap
    }
}

/// Reads an IP address of the host. `localhost` stands for loopback.
pub fn parse_address(text: &str) -> Result<IpAddr, ValueError> {
    match text.trim().trim_matches(['[', ']']) {
        name if name.eq_ignore_ascii_case("localhost") => Ok(LOOPBACK),
        bare => bare.parse().map_err(|_| {
            let remedy = "Write one of this computer's, such as 127.0.0.1, or 0.0.0.0 for all.";
            ValueError::new(format!("{} is not an IP address.", quoted(text)), remedy)
        }),
    }
}

/// Reads a port number from 1 to 65535.
pub fn parse_number(text: &str) -> Result<u16, ValueError> {
    text.trim().parse().ok().filter(|number| *number > 0).ok_or_else(|| {
        let remedy = if text.contains('-') {
            "List each port of a range by itself."
        } else {
            "Write a number from 1 to 65535."
        };
        ValueError::new(format!("{} is not a port number.", quoted(text)), remedy)
    })
}

impl FromStr for Port {
    type Err = ValueError;

    /// Reads `[[ADDRESS:]HOST:]NODE[/PROTOCOL]`, as Docker does.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        let (ends, protocol) = text.split_once('/').unwrap_or((text, Protocol::Tcp.as_str()));
        let Some(protocol) = Protocol::from_name_ignoring_case(protocol.trim()) else {
            return Err(ValueError::new(
                format!("{} is not a protocol.", quoted(protocol)),
                "Use tcp, udp or sctp.",
            ));
        };
        let mut parts = ends.rsplitn(3, ':').map(str::trim);
        let node = parse_number(parts.next().unwrap_or_default())?;
        let host = parts.next().filter(|host| !["", "0"].contains(host)).map(|host| {
            parse_number(host).map_err(|error| match parse_address(host) {
                Ok(_) => {
                    ValueError::new(error.message, format!("Write both ports, like {host}:{node}:{node}."))
                }
                Err(_) => error,
            })
        });
        Ok(Self {
            host: host.transpose()?,
            address: parts.next().map_or(Ok(LOOPBACK), parse_address)?,
            node,
            protocol: protocol.as_str(),
        })
    }
}

impl fmt::Display for Port {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.address, self.host) {
            (LOOPBACK, None) => {}
            (LOOPBACK, Some(host)) => write!(formatter, "{host}:")?,
            (address, host) => write!(formatter, "{}:", SocketAddr::new(address, host.unwrap_or(0)))?,
        }
        match self.protocol() {
            Protocol::Tcp => write!(formatter, "{}", self.node),
            other => write!(formatter, "{}/{other}", self.node),
        }
    }
}

serde_as_text!(Port);

#[cfg(test)]
mod tests {
    use super::*;

    fn port(text: &str) -> Port {
        text.parse().unwrap()
    }

    #[test]
    fn every_form_reads_back_as_it_is_written() {
        for text in ["80", "8080:30080", "0.0.0.0:53:53/udp", "[::1]:80:80", "0.0.0.0:0:80"] {
            assert_eq!(port(text).to_string(), text);
        }
        assert_eq!(port("localhost: 8080 :80/TCP"), port("8080:80"));
        assert_eq!(port("::1:80:80"), port("[::1]:80:80"));
    }

    #[test]
    fn mistakes_are_named() {
        let remedy = |text: &str| text.parse::<Port>().unwrap_err().remedy;
        assert_eq!(remedy("8000-8010:80"), "List each port of a range by itself.");
        assert_eq!(remedy("127.0.0.1:80"), "Write both ports, like 127.0.0.1:80:80.");
        assert_eq!(remedy("80:80/http"), "Use tcp, udp or sctp.");
        assert!(remedy("70000:80").contains("65535"));
    }

    #[test]
    fn all_addresses_include_loopback() {
        assert!(port("0.0.0.0:80:1").clashes_with(&port("80:2")));
        for other in ["80:2/udp", "127.0.0.2:80:2", "81:2"] {
            assert!(!port("80:1").clashes_with(&port(other)), "{other}");
        }
        assert!(!port("80").clashes_with(&port("80")));
    }
}
