//! A port of the host that leads to a port of a node.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::{fmt, str::FromStr};

use crate::error::ValueError;
use crate::spec::values::choice::choice;
use crate::text::{quoted, serde_as_text};

pub const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const PROTOCOLS: [&str; 3] = ["tcp", "udp", "sctp"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    pub address: IpAddr,
    /// Absent: Skerry picks a free one.
    pub host: Option<u16>,
    pub node: u16,
    pub protocol: &'static str,
}

/// The nodes that a port may lead to.
#[derive(Clone, Debug, PartialEq)]
pub enum NodeTarget {
    AnyNode,
    ControlPlane,
    Pool(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct PortMapping {
    pub port: Port,
    pub reach: NodeTarget,
    /// Where it stands in the spec.
    pub field: String,
}

impl Port {
    pub fn tcp_on_loopback(number: u16) -> Self {
        Self { address: LOOPBACK, host: Some(number), node: number, protocol: "tcp" }
    }

    pub fn clashes_with(&self, other: &Self) -> bool {
        let (one, two) = (self.address, other.address);
        self.host.is_some()
            && (self.host, self.protocol) == (other.host, other.protocol)
            && (one == two
                || (one.is_ipv4() == two.is_ipv4() && (one.is_unspecified() || two.is_unspecified())))
    }
}

pub fn parse_address(text: &str) -> Result<IpAddr, ValueError> {
    match text.trim().trim_matches(['[', ']']) {
        name if name.eq_ignore_ascii_case("localhost") => Ok(LOOPBACK),
        bare => bare.parse().map_err(|_| {
            let remedy = "Write one of this computer's, such as 127.0.0.1, or 0.0.0.0 for all.";
            ValueError::new(format!("{} is not an IP address.", quoted(text)), remedy)
        }),
    }
}

pub fn parse_number(text: &str) -> Result<u16, ValueError> {
    text.trim().parse().ok().filter(|number| *number > 0).ok_or_else(|| {
        let remedy = match text.contains('-') {
            true => "List each port of a range by itself.",
            false => "Write a number from 1 to 65535.",
        };
        ValueError::new(format!("{} is not a port number.", quoted(text)), remedy)
    })
}

impl FromStr for Port {
    type Err = ValueError;

    /// Reads `[[ADDRESS:]HOST:]NODE[/PROTOCOL]`, as Docker does.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        let (ends, protocol) = text.split_once('/').unwrap_or((text, "tcp"));
        let Some(protocol) = PROTOCOLS.into_iter().find(|known| known.eq_ignore_ascii_case(protocol.trim()))
        else {
            return Err(ValueError::new(
                format!("{} is not a protocol.", quoted(protocol)),
                "Use tcp, udp or sctp.",
            ));
        };
        let mut parts = ends.rsplitn(3, ':').map(str::trim);
        let node = parse_number(parts.next().unwrap_or_default())?;
        let host = parts.next().filter(|host| !["", "0"].contains(host)).map(|host| {
            parse_number(host).map_err(|fault| match parse_address(host) {
                Ok(_) => {
                    ValueError::new(fault.message, format!("Write both ports, like {host}:{node}:{node}."))
                }
                Err(_) => fault,
            })
        });
        Ok(Self {
            host: host.transpose()?,
            address: parts.next().map_or(Ok(LOOPBACK), parse_address)?,
            node,
            protocol,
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
        match self.protocol {
            "tcp" => write!(formatter, "{}", self.node),
            other => write!(formatter, "{}/{other}", self.node),
        }
    }
}

serde_as_text!(Port);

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

impl Port {
    /// Returns the port's transport protocol.
    pub fn protocol(&self) -> Protocol {
        Protocol::from_name(self.protocol).unwrap_or(Protocol::Tcp)
    }
}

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
    fn slips_are_named() {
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
