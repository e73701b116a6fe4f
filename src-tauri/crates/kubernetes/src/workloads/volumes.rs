//! Finds out on which node, and at which path, a volume keeps its data.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use k8s_openapi::api::core::v1::{NodeSelectorRequirement, PersistentVolume, Pod};
use kube::ResourceExt;

/// The folders that hold no files, and `/var`, which outlives a node's container anyway.
const NEVER_CARRIED: [&str; 5] = ["/dev", "/proc", "/run", "/sys", "/var"];
/// The folders that belong to the node's image.
const SYSTEM_FOLDERS: [&str; 9] =
    ["/bin", "/boot", "/etc", "/kind", "/lib", "/lib64", "/opt/cni", "/sbin", "/usr"];

/// Names the volume for a message. Users know a volume by its claim.
pub fn title(volume: &PersistentVolume) -> String {
    let claim = volume.spec.as_ref().and_then(|spec| spec.claim_ref.as_ref());
    match claim.and_then(|claim| claim.namespace.as_ref().zip(claim.name.as_ref())) {
        Some((namespace, name)) => format!("the claim {namespace}/{name}"),
        None => format!("the volume {}", volume.name_any()),
    }
}

/// Returns whether the volume's affinity ties it to the node with this name and these labels. The data of an NFS or
/// iSCSI volume is elsewhere, whatever its affinity says.
pub fn is_on_node(volume: &PersistentVolume, node: &str, labels: &BTreeMap<String, String>) -> bool {
    let spec = volume.spec.as_ref().filter(|spec| spec.nfs.is_none() && spec.iscsi.is_none());
    let required = spec.and_then(|spec| spec.node_affinity.as_ref()?.required.as_ref());
    required.iter().flat_map(|required| &required.node_selector_terms).any(|term| {
        let mut label_rules = term.match_expressions.iter().flatten();
        let mut field_rules = term.match_fields.iter().flatten();
        label_rules.all(|rule| admits(rule, labels.get(&rule.key).map(String::as_str)))
            && field_rules.all(|rule| admits(rule, Some(node)))
    })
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

/// Returns the paths on a node at which these volumes and pods keep data, sorted and each once.
pub fn host_paths(volumes: Vec<PersistentVolume>, pods: Vec<Pod>) -> Vec<String> {
    // A persistent volume is data wherever it is.
    let of_volumes = volumes
        .into_iter()
        .filter_map(|volume| volume.spec)
        .filter_map(|spec| spec.host_path.map(|source| source.path).or(spec.local.map(|source| source.path)))
        .filter(|path| is_outside(path, &NEVER_CARRIED));
    // Pods also mount the node's own system, which must not be carried over to another image.
    let of_pods = pods
        .into_iter()
        .filter_map(|pod| pod.spec?.volumes)
        .flatten()
        .filter_map(|volume| Some(volume.host_path?.path))
        .filter(|path| is_outside(path, &NEVER_CARRIED) && is_outside(path, &SYSTEM_FOLDERS));
    of_volumes.chain(of_pods).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Returns whether the path is absolute, and neither in one of the folders nor above one.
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
