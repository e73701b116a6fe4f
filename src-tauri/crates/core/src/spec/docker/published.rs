//! What a cluster opens on the host, and the format in which that is stored.
//!
//! **The text of an entry is a frozen format.** Running clusters hold it in the label `skerry.dev/published` and as
//! the keys of their picked ports, and plan ids depend on it. If it changed, they would all get a plan that they do not
//! need. This file is the only place that writes or reads it. The forms are:
//!
//! ```text
//! port 8080:80
//! port 8080:80 to the control plane
//! port 8080:80 to pool web
//! LoadBalancer Services
//! ```

use std::fmt;

use super::port::{NodeTarget, Port, PortMapping};

const PORT_PREFIX: &str = "port ";
const CONTROL_PLANE_SUFFIX: &str = " to the control plane";
const POOL_INFIX: &str = " to pool ";
pub(crate) const LOAD_BALANCERS: &str = "LoadBalancer Services";

/// One thing that a cluster opens on the host for its workloads. `Display` gives its stored text.
#[derive(Clone, Debug, PartialEq)]
pub enum PublishedEntry {
    /// A port of the host leads to a port of a node.
    Port {
        /// Both ends of the connection.
        port: Port,
        /// The nodes that it may lead to.
        target: NodeTarget,
    },
    /// LoadBalancer Services get an address and a loopback link.
    LoadBalancers,
    /// A stored text that this version would not write. It equals nothing that a spec asks for.
    Unknown(String),
}

impl PublishedEntry {
    /// Reads an entry from its stored text.
    pub fn from_stored(text: &str) -> Self {
        if text == LOAD_BALANCERS {
            return Self::LoadBalancers;
        }
        match Self::parse_port(text) {
            Some(entry) if entry.to_string() == text => entry,
            _ => Self::Unknown(text.into()),
        }
    }

    fn parse_port(text: &str) -> Option<Self> {
        let rest = text.strip_prefix(PORT_PREFIX)?;
        let (port, target) = if let Some(port) = rest.strip_suffix(CONTROL_PLANE_SUFFIX) {
            (port, NodeTarget::ControlPlane)
        } else if let Some((port, pool)) = rest.split_once(POOL_INFIX) {
            (port, NodeTarget::Pool(pool.into()))
        } else {
            (rest, NodeTarget::AnyNode)
        };
        Some(Self::Port { port: port.parse().ok()?, target })
    }
}

impl From<&PortMapping> for PublishedEntry {
    fn from(mapping: &PortMapping) -> Self {
        Self::Port { port: mapping.port, target: mapping.reach.clone() }
    }
}

impl fmt::Display for PublishedEntry {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Port { port, target } => {
                write!(formatter, "{PORT_PREFIX}{port}")?;
                match target {
                    NodeTarget::AnyNode => Ok(()),
                    NodeTarget::ControlPlane => formatter.write_str(CONTROL_PLANE_SUFFIX),
                    NodeTarget::Pool(pool) => write!(formatter, "{POOL_INFIX}{pool}"),
                }
            }
            Self::LoadBalancers => formatter.write_str(LOAD_BALANCERS),
            Self::Unknown(text) => formatter.write_str(text),
        }
    }
}

impl fmt::Display for PortMapping {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        PublishedEntry::from(self).fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_texts_are_frozen() {
        let port = |text: &str, target| PublishedEntry::Port { port: text.parse().unwrap(), target };
        for (text, entry) in [
            ("port 80", port("80", NodeTarget::AnyNode)),
            ("port [::1]:0:53/udp to the control plane", port("::1:0:53/udp", NodeTarget::ControlPlane)),
            ("port 8080:80 to pool web", port("8080:80", NodeTarget::Pool("web".into()))),
            ("LoadBalancer Services", PublishedEntry::LoadBalancers),
            ("port 80/tcp", PublishedEntry::Unknown("port 80/tcp".into())),
            ("a gateway", PublishedEntry::Unknown("a gateway".into())),
        ] {
            assert_eq!(entry.to_string(), text);
            assert_eq!(PublishedEntry::from_stored(text), entry);
        }
    }
}
