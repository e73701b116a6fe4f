//! Opens the host's ports that lead into a cluster.

pub mod forwarder;
pub mod host_ports;
