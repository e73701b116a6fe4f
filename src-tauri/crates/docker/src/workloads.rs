//! What runs on a node, and whose data it holds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use k8s_openapi::api::core::v1::{Container, NodeSelectorRequirement, PersistentVolume, Pod};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::ListParams;
use kube::core::{Selector, SelectorExt};
use kube::{Api, Client, ResourceExt};
use skerry_core::Result;
use skerry_core::capabilities::NodeSize;
use skerry_core::quantity::Memory;

use crate::api::KubeResult;
use crate::sizes;

/// What holds no files, and `/var`, which stays anyway.
const NEVER_CARRIED: [&str; 5] = ["/dev", "/proc", "/run", "/sys", "/var"];
const SYSTEM_FOLDERS: [&str; 9] =
    ["/bin", "/boot", "/etc", "/kind", "/lib", "/lib64", "/opt/cni", "/sbin", "/usr"];

pub struct Workloads {
    pub pods: Vec<Pod>,
    volumes: Vec<PersistentVolume>,
    budgets: Vec<PodDisruptionBudget>,
}

pub fn node_of(pod: &Pod) -> Option<&str> {
    pod.spec.as_ref()?.node_name.as_deref()
}

pub fn full_name(object: &impl ResourceExt) -> String {
    format!("{}/{}", object.namespace().unwrap_or_default(), object.name_any())
}

fn is_active(pod: &Pod) -> bool {
    !matches!(pod.status.as_ref().and_then(|status| status.phase.as_deref()), Some("Succeeded" | "Failed"))
}

/// As `kubectl drain` has it: static pods and those of DaemonSets belong to their node.
pub fn is_evictable(pod: &Pod) -> bool {
    is_active(pod) && !pod.owner_references().iter().any(|owner| matches!(&*owner.kind, "DaemonSet" | "Node"))
}

impl Workloads {
    pub async fn list(client: &Client) -> Result<Self> {
        let all = ListParams::default();
        let (pods, volumes, budgets) =
            (Api::all(client.clone()), Api::all(client.clone()), Api::all(client.clone()));
        let (pods, volumes, budgets) =
            tokio::try_join!(pods.list(&all), volumes.list(&all), budgets.list(&all))
                .for_job("list its workloads")?;
        Ok(Self { pods: pods.items, volumes: volumes.items, budgets: budgets.items })
    }

    pub fn active_on<'a>(&'a self, node: &'a str) -> impl Iterator<Item = &'a Pod> {
        self.pods.iter().filter(move |pod| node_of(pod) == Some(node) && is_active(pod))
    }

    pub fn requested_on(&self, node: &str) -> NodeSize {
        let total = |resource| self.active_on(node).map(|pod| request(pod, resource)).sum::<f64>();
        NodeSize { cores: total("cpu").into(), memory: Memory(total("memory") as u64) }
    }

    pub fn lone_pods_on(&self, node: &str) -> Vec<String> {
        self.active_on(node).filter(|pod| pod.owner_references().is_empty()).map(full_name).collect()
    }

    pub fn held_pods_on(&self, node: &str) -> Vec<String> {
        let holder = |pod: &Pod| {
            let budget = self.budgets.iter().find(|budget| holds(budget, pod))?;
            Some(format!(
                "The disruption budget {} does not let the pod {} go now",
                budget.name_any(),
                full_name(pod)
            ))
        };
        self.active_on(node).filter(|pod| is_evictable(pod)).filter_map(holder).collect()
    }

    /// The volumes that are tied to the node by their affinity.
    pub fn volumes_on(&self, node: &str, labels: &BTreeMap<String, String>) -> Vec<String> {
        let is_here = |volume: &&PersistentVolume| {
            let spec = volume.spec.as_ref().filter(|spec| spec.nfs.is_none() && spec.iscsi.is_none());
            let required = spec.and_then(|spec| spec.node_affinity.as_ref()?.required.as_ref());
            required.iter().flat_map(|required| &required.node_selector_terms).any(|term| {
                term.match_expressions
                    .iter()
                    .flatten()
                    .all(|rule| admits(rule, labels.get(&rule.key).map(String::as_str)))
                    && term.match_fields.iter().flatten().all(|rule| admits(rule, Some(node)))
            })
        };
        self.volumes.iter().filter(is_here).map(title).collect()
    }

    /// The path and title of each host path volume that is tied to no node, and so may have data on any.
    pub fn floating_volumes(&self) -> Vec<(String, String)> {
        let floating = |volume: &PersistentVolume| {
            let spec = volume.spec.as_ref().filter(|spec| spec.node_affinity.is_none())?;
            Some((spec.host_path.as_ref()?.path.clone(), title(volume)))
        };
        self.volumes.iter().filter_map(floating).collect()
    }
}

/// Users know a volume by its claim.
fn title(volume: &PersistentVolume) -> String {
    let claim = volume.spec.as_ref().and_then(|spec| spec.claim_ref.as_ref());
    match claim.and_then(|claim| claim.namespace.as_ref().zip(claim.name.as_ref())) {
        Some((namespace, name)) => format!("the claim {namespace}/{name}"),
        None => format!("the volume {}", volume.name_any()),
    }
}

fn admits(rule: &NodeSelectorRequirement, value: Option<&str>) -> bool {
    let is_listed = rule.values.iter().flatten().any(|listed| Some(listed.as_str()) == value);
    match rule.operator.as_str() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "DoesNotExist" => value.is_none(),
        _ => value.is_some(),
    }
}

fn holds(budget: &PodDisruptionBudget, pod: &Pod) -> bool {
    let selector = budget.spec.as_ref().and_then(|spec| Selector::try_from(spec.selector.clone()?).ok());
    budget.namespace() == pod.namespace()
        && budget.status.as_ref().is_some_and(|status| serde_json::json!(status)["disruptionsAllowed"] == 0)
        && selector.is_some_and(|selector| selector.matches(pod.labels()))
}

/// What the scheduler counts: the containers and sidecars together, or the largest init container.
fn request(pod: &Pod, resource: &str) -> f64 {
    let Some(spec) = &pod.spec else { return 0.0 };
    let of = |container: &Container| {
        let requests = container.resources.as_ref().and_then(|resources| resources.requests.as_ref());
        requests.map_or(0.0, |requests| sizes::amount(requests, resource))
    };
    let (sidecars, one_by_one): (Vec<_>, Vec<_>) =
        spec.init_containers.iter().flatten().partition(|init| init.restart_policy.is_some());
    one_by_one.into_iter().map(of).fold(spec.containers.iter().chain(sidecars).map(of).sum(), f64::max)
}

/// The paths at which volumes keep data that a node's container would take with it.
pub async fn data_paths(client: &Client) -> Result<Vec<String>> {
    let Workloads { pods, volumes, .. } = Workloads::list(client).await?;
    let persistent = volumes
        .into_iter()
        .filter_map(|volume| volume.spec)
        .filter_map(|spec| spec.host_path.map(|source| source.path).or(spec.local.map(|source| source.path)));
    let of_pods = pods
        .into_iter()
        .filter_map(|pod| pod.spec?.volumes)
        .flatten()
        .filter_map(|volume| Some(volume.host_path?.path));
    // Pods also mount the node's own system, which must not be carried over. A persistent volume is data wherever it is.
    let persistent = persistent.filter(|path| is_outside(path, &NEVER_CARRIED));
    let of_pods =
        of_pods.filter(|path| is_outside(path, &NEVER_CARRIED) && is_outside(path, &SYSTEM_FOLDERS));
    Ok(persistent.chain(of_pods).collect::<BTreeSet<_>>().into_iter().collect())
}

fn is_outside(path: &str, folders: &[&str]) -> bool {
    let path = Path::new(path);
    path.has_root()
        && path.components().all(|part| part != Component::ParentDir)
        && !folders.iter().any(|folder| path.starts_with(folder) || Path::new(folder).starts_with(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upgrade_carries_data_but_never_the_old_system() {
        let verdicts = ["/mnt/data", "/variable", "/", "/opt", "/usr/bin", "/var/data", "/mnt/../etc"]
            .map(|path| is_outside(path, &[NEVER_CARRIED.as_slice(), &SYSTEM_FOLDERS].concat()));
        assert_eq!(verdicts, [true, true, false, false, false, false, false]);
    }
}
