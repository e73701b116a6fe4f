//! Adds up the processor time and the memory that pods request and that a kubelet reserves.

use k8s_openapi::api::core::v1::{Container, Node, Pod};
use skerry_core::spec::values::{ByteSize, NodeSize};

use crate::quantity::{self, Amount, Resources};

/// Returns the amount of a resource. The API server validates quantities, so one that cannot be read is absurdly
/// large. It is logged and left out, so that the cluster can still be inspected.
fn counted_amount(resources: Option<&Resources>, name: &str) -> Amount {
    let Some(resources) = resources else { return Amount::default() };
    quantity::amount(resources, name).unwrap_or_else(|error| {
        tracing::warn!(resource = name, %error, "a quantity is left out of a sum");
        Amount::default()
    })
}

/// Returns what the scheduler counts for a pod: its containers and sidecars together, or its largest init container
/// if that needs more.
pub fn requested_by(pod: &Pod, resource: &str) -> Amount {
    let Some(spec) = &pod.spec else { return Amount::default() };
    let request_of = |container: &Container| {
        counted_amount(
            container.resources.as_ref().and_then(|resources| resources.requests.as_ref()),
            resource,
        )
    };
    let (sidecars, sequential): (Vec<_>, Vec<_>) =
        spec.init_containers.iter().flatten().partition(|init| init.restart_policy.is_some());
    let running = spec.containers.iter().chain(sidecars).map(request_of).sum();
    sequential.into_iter().map(request_of).fold(running, Amount::max)
}

/// Returns how much of its capacity a node does not offer to pods. Huge pages, which the kubelet also sets aside,
/// do not count.
pub fn reserved_on(node: &Node) -> NodeSize {
    let capacity = node.status.as_ref().and_then(|status| status.capacity.as_ref());
    let allocatable = node.status.as_ref().and_then(|status| status.allocatable.as_ref());
    let reserved = |name| counted_amount(capacity, name) - counted_amount(allocatable, name);
    let huge_pages: Amount = capacity
        .into_iter()
        .flat_map(Resources::keys)
        .filter(|name| name.starts_with("hugepages-"))
        .map(|name| counted_amount(capacity, name))
        .sum();
    NodeSize {
        cores: reserved("cpu").to_cores(),
        memory: ByteSize((reserved("memory") - huge_pages).to_bytes()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use skerry_core::spec::values::{Cores, GIB};

    use super::*;

    #[test]
    fn huge_pages_do_not_count_as_reserved() {
        let node = json!({"status": {
            "capacity": {"cpu": "4", "memory": "8388608Ki", "hugepages-2Mi": "1Gi"},
            "allocatable": {"cpu": "1500m", "memory": "1Gi"},
        }});
        let reserved = reserved_on(&serde_json::from_value(node).unwrap());
        assert_eq!(reserved, NodeSize { cores: Cores(2500), memory: ByteSize(6 * GIB) });
    }

    #[test]
    fn sidecars_add_to_a_request_and_other_init_containers_only_raise_it() {
        let requests = |cpu, memory| json!({"requests": {"cpu": cpu, "memory": memory}});
        let pod = json!({"spec": {
            "containers": [{"name": "web", "resources": requests("200m", "1Gi")}],
            "initContainers": [
                {"name": "sidecar", "restartPolicy": "Always", "resources": requests("100m", "1Gi")},
                {"name": "setup", "resources": requests("1", "1Gi")},
            ],
        }});
        let pod = serde_json::from_value(pod).unwrap();
        assert_eq!(requested_by(&pod, "cpu").to_cores(), Cores(1000));
        assert_eq!(requested_by(&pod, "memory").to_bytes(), 2 * GIB);
    }
}
