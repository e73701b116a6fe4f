//! What a node asks of the hub: its size as requests and limits.

use std::path::Path;

use k8s_openapi::api::core::v1::ResourceRequirements;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde::{Deserialize, Serialize};
use skerry_core::spec::Spec;
use skerry_core::spec::values::{ByteSize, Cores, GIB, MIB, NodeSize};
use skerry_kubernetes::quantity::{self, Resources};
use skerry_node::host::HostInfo;
use skerry_node::topology::NodeIdentity;

/// The size that stands for no limit. It does not follow the hub's nodes, or each that came or went would change plans.
pub const UNLIMITED: NodeSize = NodeSize { cores: Cores(1_024_000), memory: ByteSize(16_384 * GIB) };
/// What an idle control plane uses, rounded up. Without requests, it would be the first pod that the hub evicts.
const CONTROL_PLANE_REQUESTS: NodeSize = NodeSize { cores: Cores(100), memory: ByteSize(512 * MIB) };
const WORKER_REQUESTS: NodeSize = NodeSize { cores: Cores(50), memory: ByteSize(128 * MIB) };

/// Returns the architecture of node pods, as images name it. It is the operator's own.
pub fn architecture() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    }
}

/// Returns the host of node pods. Their kernels are taken to be like the operator's.
pub fn host() -> HostInfo {
    HostInfo {
        runtime_name: "Kubernetes",
        provider_id_prefix: "skerry://pods",
        architecture: architecture().into(),
        cores: UNLIMITED.cores,
        memory_bytes: UNLIMITED.memory.0,
        is_nominal: true,
        cgroup_v1: !Path::new("/sys/fs/cgroup/cgroup.controllers").exists(),
        rootless: false,
        is_gateway: false,
    }
}

/// The limits of a node's pod.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub cores: Option<Cores>,
    pub memory: Option<ByteSize>,
}

impl From<NodeSize> for Limits {
    fn from(size: NodeSize) -> Self {
        Self {
            cores: Some(size.cores).filter(|cores| *cores < UNLIMITED.cores),
            memory: Some(size.memory).filter(|memory| *memory < UNLIMITED.memory),
        }
    }
}

impl Limits {
    /// Returns the limits that the spec gives a node.
    pub fn of(spec: &Spec, node: &NodeIdentity) -> Self {
        let pool = node.pool().and_then(|name| spec.pool(name));
        pool.map(|pool| Self { cores: pool.cores, memory: pool.memory }).unwrap_or_default()
    }

    /// Returns the node's size, which is that of `rest` where it has no limit.
    pub fn or(self, rest: NodeSize) -> NodeSize {
        NodeSize { cores: self.cores.unwrap_or(rest.cores), memory: self.memory.unwrap_or(rest.memory) }
    }

    /// Returns what the node requests: its limits, or else what it needs while it is idle.
    pub fn requests(self, node: &NodeIdentity) -> NodeSize {
        self.or(if node.is_control_plane() { CONTROL_PLANE_REQUESTS } else { WORKER_REQUESTS })
    }

    /// Returns the `resources` of the node's container.
    pub fn resources(self, node: &NodeIdentity) -> ResourceRequirements {
        let requests = Self::from(self.requests(node)).quantities();
        ResourceRequirements { requests: Some(requests), limits: Some(self.quantities()), claims: None }
    }

    /// Returns whether a container has these limits. It may have others too, from a LimitRange.
    pub fn are_in(self, resources: &ResourceRequirements) -> bool {
        let limits = size_of(resources.limits.as_ref());
        self.or(limits) == limits
    }

    fn quantities(self) -> Resources {
        let cpu = self.cores.map(|cores| ("cpu".into(), Quantity(format!("{}m", cores.0))));
        let memory = self.memory.map(|memory| ("memory".into(), Quantity(memory.to_string())));
        cpu.into_iter().chain(memory).collect()
    }
}

/// Returns the cores and the memory among the quantities. Whatever is absent is zero.
pub fn size_of(resources: Option<&Resources>) -> NodeSize {
    let amount = |name| resources.and_then(|all| quantity::amount(all, name).ok()).unwrap_or_default();
    NodeSize { cores: amount("cpu").to_cores(), memory: ByteSize(amount("memory").to_bytes()) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stated_size_is_both_request_and_limit_and_the_rest_is_only_requested() {
        let limits = Limits::from(NodeSize { memory: ByteSize(GIB), ..UNLIMITED });
        let resources = limits.resources(&NodeIdentity::worker("a-web-1", "web", 1));
        assert_eq!(
            json!(resources),
            json!({"requests": {"cpu": "50m", "memory": "1Gi"}, "limits": {"memory": "1Gi"}})
        );
        assert!(limits.are_in(&resources));
        assert!(!Limits { cores: Some(Cores(500)), ..limits }.are_in(&resources));
    }
}
