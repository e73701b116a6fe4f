//! Node objects, and the labels and taints that the spec gives them. Those of others are left alone.

use std::net::Ipv4Addr;

use k8s_openapi::api::core::v1::Node;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};
use skerry_core::capabilities::NodeSize;
use skerry_core::labels::{CONTROL_PLANE_ROLE, Marks, POOL_LABEL, Taint};
use skerry_core::{Code, Error, Result};

use crate::api::{self, KubeResult};
use crate::kubeadm;
use crate::layout::Seat;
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

fn role(seat: &Seat) -> (&'static str, &str) {
    seat.pool.as_deref().map_or((CONTROL_PLANE_ROLE, ""), |pool| (POOL_LABEL, pool))
}

/// Does nothing if the Node exists.
pub async fn register(client: &Client, site: &Site, seat: &Seat, address: Ipv4Addr) -> Result<()> {
    let marks = site.spec.marks(seat.pool.as_deref());
    let mut labels = marks.labels.clone();
    labels.extend(kubeadm::patched_labels(site, seat)?);
    let own = [
        role(seat),
        ("kubernetes.io/hostname", &seat.name),
        ("kubernetes.io/os", "linux"),
        ("kubernetes.io/arch", &site.facts.architecture),
    ];
    labels.extend(own.map(|(key, value)| (key.into(), value.into())));
    let pod_range = site.pod_range(seat.slot);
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
            "podCIDRs": pod_range.map(|range| [range]),
            "providerID": site.provider_id(seat),
            "taints": marks.taints.iter().map(taint_object).collect::<Value>(),
        },
        "status": {
            // The kubelet admits pods against these until it has reported its own. Without them, a
            // restarted one may throw out the control plane's static pods.
            "capacity": room(site.facts.host_size()),
            "allocatable": room(site.size(seat)),
            "addresses": [{"type": "InternalIP", "address": address}, {"type": "Hostname", "address": seat.name}],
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

pub type Need = fn(&Node, &Marks) -> bool;

/// For a Node that its kubelet registers.
pub async fn adopt(client: &Client, site: &Site, seat: &Seat) -> Result<()> {
    let is_there = |nodes: &[Node]| nodes.iter().any(|node| node.name_any() == seat.name);
    api::await_objects(&Api::all(client.clone()), "", is_there).await;
    mark(client, site, seat, |node, _| !node.annotations().contains_key(MARKS_ANNOTATION)).await
}

pub async fn mark(client: &Client, site: &Site, seat: &Seat, is_needed: Need) -> Result<()> {
    let nodes: Api<Node> = Api::all(client.clone());
    let job = format!("set the labels and taints of {}", seat.name);
    let wanted = site.spec.marks(seat.pool.as_deref());
    loop {
        let node = nodes.get(&seat.name).await.for_job(&job)?;
        if !is_needed(&node, &wanted) {
            return Ok(());
        }
        match nodes
            .patch(&seat.name, &PatchParams::default(), &Patch::Merge(patch(&node, seat, &wanted)))
            .await
        {
            // Taints are one list, and someone else has changed the node since it was read.
            Err(error) if api::has_status(&error, 409) => {}
            other => return other.map(drop).for_job(&job),
        }
    }
}

fn patch(node: &Node, seat: &Seat, wanted: &Marks) -> Value {
    let mut own = own_marks(node);
    // kubeadm labels every control plane as one that takes no workloads.
    if seat.is_control_plane() && !node.annotations().contains_key(MARKS_ANNOTATION) {
        own.labels = Marks::of_reserved_control_plane().labels;
    }
    let mut labels: serde_json::Map<_, _> = own.labels.into_keys().map(|key| (key, Value::Null)).collect();
    labels.extend(wanted.labels.iter().map(|(key, value)| (key.clone(), value.as_str().into())));
    labels.insert(role(seat).0.into(), role(seat).1.into());
    let objects = node.spec.iter().flat_map(|spec| spec.taints.iter().flatten());
    let others = objects.zip(taints_of(node)).filter(|(_, taint)| {
        !own.taints.contains(taint) && !wanted.taints.iter().any(|ours| ours.clashes_with(taint))
    });
    let taints: Value =
        others.map(|(object, _)| json!(object)).chain(wanted.taints.iter().map(taint_object)).collect();
    json!({
        "metadata": {
            "resourceVersion": node.resource_version(),
            "labels": labels,
            "annotations": {MARKS_ANNOTATION: json!(wanted).to_string()},
        },
        "spec": {"taints": taints},
    })
}
