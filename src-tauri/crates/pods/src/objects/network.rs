//! The Service that leads to a cluster's API server, and the NetworkPolicy that keeps other clusters out.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Service;
use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::ResourceExt;
use serde_json::json;
use skerry_core::Result;
use skerry_core::spec::Spec;
use skerry_core::spec::docker::subnet::Subnet;
use skerry_crds::names::{API_PORT, CLUSTER_LABEL, api_service};

use super::node::{CONTROL_PLANE, ROLE_LABEL};
use crate::hub::{Owner, typed};

/// These annotations of the Service keep the ranges that the cluster was given, whatever becomes of the hub's.
const POD_RANGE_ANNOTATION: &str = "skerry.dev/pod-subnet";
const SERVICE_RANGE_ANNOTATION: &str = "skerry.dev/service-subnet";

/// Returns the names of the Service. The first is valid in the whole hub, whatever its DNS domain is.
pub fn api_names(owner: &Owner) -> Vec<String> {
    let service = api_service(&owner.name);
    let qualified = format!("{service}.{}", owner.namespace);
    vec![format!("{qualified}.svc"), format!("{qualified}.svc.cluster.local"), qualified, service]
}

pub fn service(owner: &Owner, spec: &Spec) -> Result<Service> {
    let mut metadata = owner.metadata(&api_service(&owner.name), BTreeMap::new());
    metadata.annotations = Some(BTreeMap::from([
        (POD_RANGE_ANNOTATION.into(), spec.docker.pod_range().to_string()),
        (SERVICE_RANGE_ANNOTATION.into(), spec.docker.service_range().to_string()),
    ]));
    typed(json!({
        "metadata": metadata,
        "spec": {
            "selector": {CLUSTER_LABEL: owner.name, ROLE_LABEL: CONTROL_PLANE},
            "ports": [{"name": "api", "port": API_PORT, "targetPort": API_PORT}],
        },
    }))
}

/// Returns the ranges of the pods and of the Services that the cluster was made with.
pub fn stored_ranges(service: &Service) -> Option<(Subnet, Subnet)> {
    let range = |key| service.annotations().get(key)?.parse().ok();
    range(POD_RANGE_ANNOTATION).zip(range(SERVICE_RANGE_ANNOTATION))
}

pub fn policy_name(owner: &Owner) -> String {
    format!("{}-nodes", owner.name)
}

/// Returns the policy by which the nodes reach each other, and pods that are no cluster's nodes reach the API server.
pub fn policy(owner: &Owner) -> Result<NetworkPolicy> {
    let own_nodes = json!({"matchLabels": {CLUSTER_LABEL: owner.name}});
    let no_nodes = json!({"matchExpressions": [{"key": CLUSTER_LABEL, "operator": "DoesNotExist"}]});
    typed(json!({
        "metadata": owner.metadata(&policy_name(owner), BTreeMap::new()),
        "spec": {
            "podSelector": own_nodes,
            "policyTypes": ["Ingress"],
            "ingress": [
                {"from": [{"podSelector": own_nodes}]},
                {
                    "from": [{"namespaceSelector": {}, "podSelector": no_nodes}],
                    "ports": [{"protocol": "TCP", "port": API_PORT}],
                },
            ],
        },
    }))
}
