//! Creates Node objects, with the labels and taints that the spec gives them.

use k8s_openapi::api::core::v1::Node;
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};
use skerry_core::capabilities::NodeSize;
use skerry_core::labels::{CONTROL_PLANE_ROLE, Marks, POOL_LABEL, Taint};
use skerry_core::{Code, Error, Result};

use crate::api::{self, KubeResult};
use crate::layout::{self, Seat};
use crate::site::Site;

/// Records which labels and taints are Skerry's, so that those of others can be left alone.
pub const MARKS_ANNOTATION: &str = "skerry.dev/marks";
/// Set while the node is cordoned by Skerry.
pub const DRAINING_ANNOTATION: &str = "skerry.dev/draining";

pub fn own_marks(node: &Node) -> Marks {
    node.annotations()
        .get(MARKS_ANNOTATION)
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default()
}

pub fn taints_of(node: &Node) -> impl Iterator<Item = Taint> {
    let objects = node.spec.iter().flat_map(|spec| spec.taints.iter().flatten());
    objects.map(|taint| Taint {
        key: taint.key.clone(),
        value: taint.value.clone().unwrap_or_default(),
        effect: taint.effect.clone(),
    })
}

pub fn taint_object(taint: &Taint) -> Value {
    json!({"key": taint.key, "value": taint.value, "effect": taint.effect})
}

/// Does nothing if the Node exists.
pub async fn register(client: &Client, site: &Site, seat: &Seat) -> Result<()> {
    let marks = site.spec.marks(seat.pool.as_deref());
    let mut labels = marks.labels.clone();
    let identity = match &seat.pool {
        Some(pool) => (POOL_LABEL, pool.as_str()),
        None => (CONTROL_PLANE_ROLE, ""),
    };
    let own = [
        identity,
        ("kubernetes.io/hostname", &seat.name),
        ("kubernetes.io/os", "linux"),
        ("kubernetes.io/arch", &site.facts.architecture),
    ];
    labels.extend(own.map(|(key, value)| (key.into(), value.into())));
    let pod_range = layout::pod_range(seat.slot);
    let room = |size: NodeSize| json!({"cpu": size.cores.to_string(), "memory": size.memory, "ephemeral-storage": "10Gi", "pods": "110"});
    let node = json!({
        "metadata": {
            "name": seat.name,
            "labels": labels,
            "annotations": {
                MARKS_ANNOTATION: json!(marks).to_string(),
                "volumes.kubernetes.io/controller-managed-attach-detach": "true",
            },
        },
        "spec": {
            "podCIDR": pod_range,
            "podCIDRs": [pod_range],
            "providerID": site.provider_id(seat),
            "taints": marks.taints.iter().map(taint_object).collect::<Value>(),
        },
        "status": {
            // The kubelet admits pods against these until it has reported its own. Without them, a
            // restarted one may throw out the control plane's static pods.
            "capacity": room(site.facts.host_size()),
            "allocatable": room(site.size(seat)),
            "addresses": [{"type": "InternalIP", "address": site.address(seat)}, {"type": "Hostname", "address": seat.name}],
            // The kubelet only hurries to report Ready when it finds this condition.
            "conditions": [{"type": "Ready", "status": "False", "reason": "Booting"}],
        },
    });
    let node: Node =
        serde_json::from_value(node).map_err(|error| Error::new(Code::Provider, error.to_string()))?;
    match Api::all(client.clone()).create(&Default::default(), &node).await {
        Err(error) if api::has_status(&error, 409) => Ok(()),
        other => other.map(drop).for_job(&format!("register the node {}", seat.name)),
    }
}
