//! A node's pod, and what its status says.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use kube::ResourceExt;
use serde_json::json;
use skerry_core::{Code, Error, Result};
use skerry_crds::names::API_PORT;
use skerry_crds::settings::HubSettings;
use skerry_node::runtime::NODE_ENTRYPOINT;

use super::machine::{self, StoredMachine};
use super::node;
use crate::hub::{Owner, typed};
use crate::{images, size};

pub const CONTAINER: &str = "node";
/// The annotation that tells a node where the other nodes' pods are. The kubelet passes it on as a file.
pub const PEERS_ANNOTATION: &str = "skerry.dev/peers";
const MACHINE_ANNOTATION: &str = "skerry.dev/machine-id";
const ADDRESS_ANNOTATION: &str = "skerry.dev/address";
/// How long a node has to shut down. Its next pod cannot start before then.
const GRACE_SECONDS: u32 = 10;

/// Returns a pod for the machine, unless the hub does not allow its image.
pub fn new(owner: &Owner, settings: &HubSettings, machine: &StoredMachine, peers: &str) -> Result<Pod> {
    let StoredMachine { node, record, .. } = machine;
    images::require_allowed(settings, &record.image)
        .map_err(|error| Error::new(Code::Denied, error.message).remedy(error.remedy))?;
    let mut metadata = node::metadata(owner, node, &node.name);
    metadata.annotations = Some(BTreeMap::from([
        (MACHINE_ANNOTATION.into(), machine.id().into()),
        (ADDRESS_ANNOTATION.into(), record.address.to_string()),
        (PEERS_ANNOTATION.into(), peers.into()),
    ]));
    let mut container = json!({
        "name": CONTAINER,
        "image": record.image,
        "imagePullPolicy": "IfNotPresent",
        "command": ["unshare", "--cgroup", "bash", "/skerry/files/boot.sh", machine.id()],
        "args": NODE_ENTRYPOINT,
        // systemd only reports its boot to a terminal.
        "tty": true,
        "securityContext": {"privileged": true},
        "resources": record.limits.resources(node),
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [
            {"name": "var", "mountPath": "/var"},
            {"name": "modules", "mountPath": "/lib/modules", "readOnly": true},
            {"name": "files", "mountPath": "/skerry/files", "readOnly": true},
            {"name": "peers", "mountPath": "/skerry/peers", "readOnly": true},
        ],
    });
    if node.is_control_plane() {
        container["env"] = json!([{"name": "KUBECONFIG", "value": "/etc/kubernetes/admin.conf"}]);
        container["ports"] = json!([{"name": "api", "containerPort": API_PORT}]);
    }
    let peers_field = json!({"fieldPath": format!("metadata.annotations['{PEERS_ANNOTATION}']")});
    let platform = [("kubernetes.io/os", "linux"), ("kubernetes.io/arch", size::architecture())]
        .map(|(key, value)| json!({"key": key, "operator": "In", "values": [value]}));
    let settings = &settings.nodes;
    typed(json!({
        "metadata": metadata,
        "spec": {
            "containers": [container],
            "volumes": [
                {"name": "var", "persistentVolumeClaim": {"claimName": node.name}},
                {"name": "modules", "hostPath": {"path": "/lib/modules"}},
                {"name": "files", "secret": {"secretName": machine::secret_name(&node.name), "defaultMode": 0o400}},
                {"name": "peers", "downwardAPI": {"items": [{"path": "list", "fieldRef": peers_field}]}},
            ],
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            // The hub's DNS would answer for the cluster's own Services.
            "dnsPolicy": "Default",
            "terminationGracePeriodSeconds": GRACE_SECONDS,
            "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
                "nodeSelectorTerms": [{"matchExpressions": platform}],
            }}},
            "runtimeClassName": settings.runtime_class_name.as_ref().filter(|name| !name.is_empty()),
            "nodeSelector": settings.node_selector,
            "tolerations": settings.tolerations,
            "imagePullSecrets": settings.image_pull_secrets,
        },
    }))
}

pub fn is_of(pod: &Pod, machine: &StoredMachine) -> bool {
    pod.annotations().get(MACHINE_ANNOTATION).is_some_and(|id| id == machine.id())
}

pub fn is_terminating(pod: &Pod) -> bool {
    pod.metadata.deletion_timestamp.is_some()
}

/// Returns whether the pod will never run again, as after the kubelet has evicted it.
pub fn has_ended(pod: &Pod) -> bool {
    matches!(pod.status.as_ref().and_then(|status| status.phase.as_deref()), Some("Failed" | "Succeeded"))
}

pub fn container(pod: &Pod) -> Option<&ContainerStatus> {
    pod.status.as_ref()?.container_statuses.iter().flatten().find(|container| container.name == CONTAINER)
}

/// Returns when the node's current run began, if it runs and is staying.
pub fn booted_at(pod: &Pod) -> Option<Timestamp> {
    let started = container(pod)?.state.as_ref()?.running.as_ref()?.started_at.as_ref()?;
    (!is_terminating(pod) && !has_ended(pod)).then_some(started.0)
}

/// Returns the node's address on the link between the nodes.
pub fn node_address(pod: &Pod) -> Option<Ipv4Addr> {
    pod.annotations().get(ADDRESS_ANNOTATION)?.parse().ok()
}

/// Returns the value of [`PEERS_ANNOTATION`] for the named node.
pub fn peers(pods: &[Pod], name: &str) -> String {
    let peer = |pod: &Pod| {
        let mut addresses = pod.status.as_ref()?.pod_ips.iter().flatten();
        let address = addresses.find_map(|entry| entry.ip.parse::<Ipv4Addr>().ok())?;
        Some(format!("{}={address}", node::identity(&pod.metadata)?.slot))
    };
    let others = pods.iter().filter(|pod| pod.name_any() != name && !has_ended(pod));
    let mut peers: Vec<_> = others.filter_map(peer).collect();
    peers.sort();
    peers.join(" ")
}

#[cfg(test)]
mod tests {
    use serde_json::Value;
    use skerry_node::topology::NodeIdentity;

    use super::*;
    use crate::objects::machine::{Intent, Record};

    fn pod(settings: Value, slot: u8) -> Result<Pod> {
        let owner = Owner { namespace: "team".into(), name: "shop".into(), uid: "1234".into() };
        let record = Record {
            intent: Intent::Running,
            image: "node:v1.34.3".into(),
            limits: Default::default(),
            address: Ipv4Addr::UNSPECIFIED,
            config_hash: None,
        };
        let node = NodeIdentity::worker(format!("shop-web-{slot}"), "web", slot);
        new(
            &owner,
            &typed(settings).unwrap(),
            &StoredMachine { node, metadata: Default::default(), record },
            "",
        )
    }

    #[test]
    fn no_pod_is_made_of_an_image_that_the_hub_does_not_allow() {
        let error = pod(json!({"nodeImages": ["node:v1.33.4"]}), 1).unwrap_err();
        assert!(error.message.contains("does not allow the node image"));
    }

    #[test]
    fn the_administrators_settings_are_passed_through() {
        let nodes = json!({
            "runtimeClassName": "kata",
            "nodeSelector": {"pool": "ci"},
            "tolerations": [{"key": "ci", "operator": "Exists"}],
            "imagePullSecrets": [{"name": "registry"}],
        });
        let spec = json!(pod(json!({"nodeImages": ["node:v1.34.3"], "nodes": nodes}), 1).unwrap().spec);
        for (key, value) in nodes.as_object().unwrap() {
            assert_eq!(&spec[key], value, "{key}");
        }
    }

    #[test]
    fn a_nodes_peers_are_the_other_pods_that_have_an_address() {
        let with = |slot, status| {
            let status = Some(typed(status).unwrap());
            Pod { status, ..pod(json!({"nodeImages": ["node:v1.34.3"]}), slot).unwrap() }
        };
        let pods = [
            with(1, json!({"podIPs": [{"ip": "10.244.0.1"}]})),
            with(2, json!({"podIPs": [{"ip": "fd00::2"}, {"ip": "10.244.0.2"}]})),
            with(3, json!({"podIPs": [{"ip": "10.244.0.3"}], "phase": "Failed"})),
            with(4, json!({})),
        ];
        assert_eq!(peers(&pods, "shop-web-1"), "2=10.244.0.2");
        assert_eq!(peers(&pods, "shop-web-4"), "1=10.244.0.1 2=10.244.0.2");
    }
}
