//! What a cluster's configuration has to know of the place where its machines run.

use skerry_core::spec::values::{ByteSize, Cores, MIB, NodeSize};

/// The name by which pods and nodes reach the user's computer.
pub const HOST_ALIAS: &str = "host.docker.internal";

/// The runtime and the computer beneath a cluster's machines, whose kernel they share.
#[derive(Clone, Debug, Default)]
pub struct HostInfo {
    /// The runtime's name, as messages for the user spell it.
    pub runtime_name: &'static str,
    /// What each Node's `providerID` begins with, before the names of the cluster and the node.
    pub provider_id_prefix: &'static str,
    /// The processor's architecture as images name it, such as `amd64` or `arm64`.
    pub architecture: String,
    /// The cores that a machine sees, whatever its own limit is.
    pub cores: Cores,
    /// The memory that a machine sees, whatever its own limit is.
    pub memory_bytes: u64,
    /// Whether each machine may run on another host. The cores and the memory above then only stand for "no limit", and
    /// each machine works out what its kubelet reserves.
    pub is_nominal: bool,
    /// Whether the kernel uses cgroup v1.
    pub cgroup_v1: bool,
    /// Whether the machines run in a user namespace, without root's rights on the host.
    pub rootless: bool,
    /// Whether the gateway of the machines' network is the user's computer, rather than a VM or a namespace on it.
    pub is_gateway: bool,
}

impl HostInfo {
    /// Returns the size of a node that has no limits, in whole MiB.
    pub fn size(&self) -> NodeSize {
        NodeSize { cores: self.cores, memory: ByteSize(self.memory_bytes / MIB * MIB) }
    }

    /// Returns the platform of the nodes, such as `linux/amd64`.
    pub fn platform(&self) -> String {
        format!("linux/{}", self.architecture)
    }

    /// Returns the `providerID` of a Node.
    pub fn provider_id(&self, cluster: &str, node: &str) -> String {
        format!("{}/{cluster}/{node}", self.provider_id_prefix)
    }
}
