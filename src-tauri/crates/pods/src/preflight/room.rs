//! Asks whether the hub would take a cluster's new nodes: its admission, its quotas, and the size of its own nodes.

use std::net::Ipv4Addr;

use futures::future::join_all;
use k8s_openapi::api::core::v1::{Node, PersistentVolumeClaim, Pod, ResourceQuota};
use kube::ResourceExt;
use kube::api::ListParams;
use skerry_core::provider::PreflightResult;
use skerry_core::spec::{Spec, pool_field};
use skerry_core::{Code, Error, Problem, Result};
use skerry_crds::settings::NodeSettings;
use skerry_kubernetes::quantity::{self, Amount, Resources};
use skerry_node::topology::NodeIdentity;

use crate::hub::Hub;
use crate::machines::inventory::NodeObjects;
use crate::machines::resize;
use crate::objects::machine::{Intent, Record, StoredMachine};
use crate::objects::{node, pod};
use crate::obstacles::{HubResult, QUOTA_REMEDY};
use crate::ranges::{HubLayout, SAMPLED_NODES};
use crate::size::{self, Limits};

/// The objects of a new node, as the hub would store them.
struct Admitted {
    pod: Pod,
    claim: PersistentVolumeClaim,
}

/// Adds to `result` what would keep the `added` nodes from running.
pub async fn check(
    hub: &Hub,
    spec: &Spec,
    image: &str,
    added: &[NodeIdentity],
    layout: &HubLayout,
    result: &mut PreflightResult,
) -> Result<()> {
    let trials: Vec<_> = added.iter().map(|node| admit(hub, node, image, Limits::of(spec, node))).collect();
    let mut admitted = Vec::new();
    for (node, outcome) in added.iter().zip(join_all(trials).await) {
        match outcome {
            Ok(objects) => admitted.push(objects),
            Err(error) if matches!(error.code, Code::Blocked | Code::Denied | Code::Invalid) => {
                // The other nodes would mostly be refused for the same reason.
                result.problems.push(problem(field(spec, node, error.code), error));
                return Ok(());
            }
            Err(error) => return Err(error),
        }
    }
    let quotas = hub
        .api::<ResourceQuota>()
        .list(&ListParams::default())
        .await
        .for_job("list the namespace's quotas")?;
    result.problems.extend(quotas.iter().find_map(|quota| exceeded(quota, &admitted)));

    // These can pass by themselves: a volume may be there without a class, and an autoscaler may add a larger node.
    let has_class = |objects: &Admitted| {
        objects.claim.spec.as_ref().is_some_and(|spec| spec.storage_class_name.is_some())
    };
    if !admitted.iter().all(has_class) {
        result.warnings.push(
            "The hub has no default StorageClass, so the nodes' volume claims may not be bound. \
             Its administrator can name one in the chart's nodes.storageClassName."
                .into(),
        );
    }
    let is_whole_hub = (1..SAMPLED_NODES as usize).contains(&layout.nodes.len());
    let fits = |node: &NodeIdentity| {
        layout.nodes.iter().any(|host| holds(host, &hub.settings.nodes, node, Limits::of(spec, node)))
    };
    if let Some(node) = added.iter().find(|node| is_whole_hub && !fits(node)) {
        result.warnings.push(format!(
            "None of the hub's nodes that node pods may use is large enough for {}, so it will be unschedulable. \
             Choose a smaller size, or ask the hub's administrator for more room.",
            node.name
        ));
    }
    Ok(())
}

/// Returns a problem if the hub would refuse the size that the spec gives one of the `present` nodes.
pub async fn check_resizes(hub: &Hub, spec: &Spec, present: &[NodeObjects]) -> Result<Option<Problem>> {
    for objects in present {
        let Some(index) = pool_index(spec, &objects.node) else { continue };
        match resize::would_restart(hub, objects, spec).await {
            Ok(_) => {}
            Err(error) if error.code == Code::Blocked => {
                let cores = objects.machine.as_ref().and_then(|machine| machine.record.limits.cores);
                let key = if Limits::of(spec, &objects.node).cores > cores { "cores" } else { "memory" };
                return Ok(Some(problem(pool_field(index, key), error)));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

fn problem(field: String, error: Error) -> Problem {
    Problem::new(field, error.message, error.remedy.unwrap_or_default())
}

fn pool_index(spec: &Spec, node: &NodeIdentity) -> Option<usize> {
    spec.node_pools.iter().position(|pool| node.pool() == Some(&pool.name))
}

/// Returns the field that asks for the node, or for its name if that is what is invalid.
fn field(spec: &Spec, node: &NodeIdentity, code: Code) -> String {
    match (pool_index(spec, node), code) {
        (Some(index), Code::Invalid) => pool_field(index, "name"),
        (Some(index), _) => pool_field(index, "count"),
        (None, Code::Invalid) => "metadata.name".into(),
        (None, _) => "spec".into(),
    }
}

/// Puts a node's pod and claim through the hub's admission, as a dry run.
async fn admit(hub: &Hub, node: &NodeIdentity, image: &str, limits: Limits) -> Result<Admitted> {
    let record = Record {
        intent: Intent::New,
        image: image.into(),
        limits,
        address: Ipv4Addr::UNSPECIFIED,
        config_hash: None,
    };
    let machine = StoredMachine { node: node.clone(), metadata: Default::default(), record };
    Ok(Admitted {
        pod: hub.try_create(&pod::new(&hub.owner, &hub.settings, &machine, "")?).await?,
        claim: hub.try_create(&node::claim(&hub.owner, &hub.settings.nodes, node)?).await?,
    })
}

/// Returns a problem if the quota has no room for all of the nodes together. A dry run only tries one at a time.
fn exceeded(quota: &ResourceQuota, nodes: &[Admitted]) -> Option<Problem> {
    // A quota with a scope may not count these pods.
    let spec = quota.spec.as_ref().filter(|spec| spec.scopes.is_none() && spec.scope_selector.is_none())?;
    let used = quota.status.as_ref()?.used.as_ref()?;
    spec.hard.as_ref()?.iter().find_map(|(resource, hard)| {
        let needed: Amount = nodes.iter().filter_map(|node| node.share(resource)).sum();
        let is_exceeded =
            needed > Amount::default() && amount(Some(used), resource)? + needed > hard.0.parse().ok()?;
        let message = format!(
            "The quota {} has no room for the new nodes: it limits {resource} to {}, of which {} is used.",
            quota.name_any(),
            hard.0,
            used.get(resource)?.0
        );
        is_exceeded.then(|| Problem::new("spec.nodePools", message, QUOTA_REMEDY))
    })
}

impl Admitted {
    /// Returns how much the node takes of what a quota counts under this name.
    fn share(&self, resource: &str) -> Option<Amount> {
        let container = self.pod.spec.as_ref()?.containers.first()?.resources.as_ref()?;
        match resource.trim_start_matches("count/") {
            "pods" | "persistentvolumeclaims" | "secrets" => "1".parse().ok(),
            "requests.storage" => {
                amount(self.claim.spec.as_ref()?.resources.as_ref()?.requests.as_ref(), "storage")
            }
            other => match other.strip_prefix("limits.") {
                Some(name) => amount(container.limits.as_ref(), name),
                None => amount(container.requests.as_ref(), other.trim_start_matches("requests.")),
            },
        }
    }
}

fn amount(resources: Option<&Resources>, name: &str) -> Option<Amount> {
    quantity::amount(resources?, name).ok()
}

/// Returns whether one of the hub's nodes could hold the node, if it were empty.
fn holds(host: &Node, settings: &NodeSettings, node: &NodeIdentity, limits: Limits) -> bool {
    let room = size::size_of(host.status.as_ref().and_then(|status| status.allocatable.as_ref()));
    let needed = limits.requests(node);
    let is_selected = settings.node_selector.iter().all(|(key, value)| host.labels().get(key) == Some(value));
    is_selected && needed.cores <= room.cores && needed.memory <= room.memory
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::hub::typed;

    fn refusal(resource: &str, hard: &str, used: &str) -> Option<String> {
        let node = || {
            Admitted {
            pod: typed(json!({"spec": {"containers": [{"name": "node", "resources": {"requests": {"cpu": "500m"}}}]}})).unwrap(),
            claim: typed(json!({"spec": {"resources": {"requests": {"storage": "20Gi"}}}})).unwrap(),
        }
        };
        let quota = json!({"metadata": {"name": "team"}, "spec": {"hard": {resource: hard}}, "status": {"used": {resource: used}}});
        exceeded(&typed(quota).unwrap(), &[node(), node()]).map(|problem| problem.message)
    }

    #[test]
    fn a_quota_has_to_hold_all_new_nodes_together() {
        assert_eq!(refusal("pods", "3", "1"), None);
        assert_eq!(
            refusal("pods", "3", "2").unwrap(),
            "The quota team has no room for the new nodes: it limits pods to 3, of which 2 is used."
        );
        assert!(refusal("requests.cpu", "1", "1m").is_some() && refusal("cpu", "1", "0").is_none());
        assert!(refusal("requests.storage", "30Gi", "0").is_some());
    }

    #[test]
    fn what_nodes_do_not_use_may_be_over_its_quota() {
        assert_eq!(refusal("configmaps", "1", "5"), None);
    }
}
