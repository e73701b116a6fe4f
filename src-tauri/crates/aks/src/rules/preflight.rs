//! Finds whatever AKS would refuse of a spec, before anything is sent.

use std::collections::HashSet;

use skerry_cloud::default_pool;
use skerry_core::Problem;
use skerry_core::provider::{ManagedStatus, PreflightResult};
use skerry_core::spec::values::{Labels, Release};
use skerry_core::spec::{AksOptions, Cluster, Field, NodePool, Spec};
use skerry_core::text::quoted;

use super::pools;
use crate::resources::versions::Versions;

/// A resource takes fifty tags, of which Skerry uses two.
const MAX_TAGS: usize = 48;
const MAX_GROUP_NAME_LENGTH: usize = 90;
const MAX_NODE_GROUP_NAME_LENGTH: usize = 80;

/// Completes the spec and checks it. `aks` holds its options, which are complete already.
pub fn preflight(
    cluster: &Cluster,
    existing: Option<&ManagedStatus>,
    aks: AksOptions,
    versions: &Versions,
) -> PreflightResult {
    let live = existing.map(|status| &status.spec);
    let mut spec = Spec { aks, ..cluster.spec.clone() };
    spec.release = spec.release.or(live.and_then(|live| live.release)).or(versions.newest());
    if spec.node_pools.is_empty() {
        spec.node_pools = live.map_or_else(|| vec![default_pool()], |live| live.node_pools.clone());
    }
    let mut result = PreflightResult { release: spec.release, ..PreflightResult::default() };
    pools::complete_and_check(&mut spec.node_pools, existing, &mut result);
    result.warnings.extend(existing.and_then(|status| skip_warning(status, spec.release?)));
    let mut refuse = |field: &str, message: String, remedy: &str| {
        result.problems.push(Problem::new(field, message, remedy))
    };
    if !spec.node_pools.iter().any(NodePool::is_system) {
        let remedy = "Add a pool with at least one node and no taints, or set a pool's aks.mode to system.";
        refuse("spec.nodePools", "AKS needs a system pool for its own pods.".into(), remedy);
    }
    if versions.are_hidden && live.is_some_and(|live| live.aks.location != spec.aks.location) {
        let message = "The new location cannot be checked before the old cluster is deleted.".into();
        refuse(
            "spec.aks.location",
            message,
            "Ask for the Reader role on the subscription, or delete the cluster first.",
        );
    }
    if spec.release.is_none() && !versions.are_hidden {
        refuse("spec.release", "AKS offers no release in this location.".into(), "Choose another location.");
    }
    result.problems.extend(tag_problem(&cluster.labels));
    if live.is_none_or(|live| live.aks != spec.aks) {
        result.problems.extend(group_problem(&cluster.name, &spec.aks));
    }
    PreflightResult { completed: Some(spec), ..result }
}

/// Returns a warning if the upgrade skips a release.
fn skip_warning(status: &ManagedStatus, to: Release) -> Option<String> {
    let from = status.spec.release?;
    (to > from.next() && status.upgrades.contains(&to)).then(|| {
        format!(
            "AKS offers to skip from {from} to {to}. From a release that is out of support, that is a recovery \
             path which Microsoft does not guarantee, so back up the cluster's data first."
        )
    })
}

/// Checks the cluster's labels, which become Azure tags.
fn tag_problem(labels: &Labels) -> Option<Problem> {
    let mut seen = HashSet::new();
    let (message, remedy) = if let Some(key) = labels.keys().find(|key| key.contains('/')) {
        (
            format!("On AKS a label is a tag, and the key of a tag has no slash: {key}."),
            "Leave out its prefix.",
        )
    } else if let Some(key) = labels.keys().find(|key| !seen.insert(key.to_lowercase())) {
        (format!("AKS minds no letter case, so the label {key} appears twice."), "Remove one of them.")
    } else if labels.len() > MAX_TAGS {
        (format!("AKS takes {MAX_TAGS} labels."), "Remove some.")
    } else {
        return None;
    };
    Some(Problem::new("metadata.labels", message, remedy))
}

/// Checks the name of the resource group, and that of the group which AKS makes for the nodes.
fn group_problem(cluster: &str, options: &AksOptions) -> Option<Problem> {
    let group = options.resource_group.as_deref().unwrap_or_default();
    let location = options.location.as_deref().unwrap_or_default();
    let is_valid = group.chars().count() <= MAX_GROUP_NAME_LENGTH
        && !group.ends_with('.')
        && group.chars().all(|c| c.is_alphanumeric() || "-_.()".contains(c));
    let node_group = format!("MC_{group}_{cluster}_{location}");
    let (message, remedy) = match node_group.chars().count().saturating_sub(MAX_NODE_GROUP_NAME_LENGTH) {
        _ if !is_valid => (
            format!("{} is not a resource group's name.", quoted(group)),
            "Use up to 90 letters, digits, hyphens, underscores, brackets and inner dots.".into(),
        ),
        0 => return None,
        excess => (
            format!("AKS would put the nodes in the group {}, which is too long.", quoted(&node_group)),
            format!("Shorten the resource group or the cluster's name by {excess}."),
        ),
    };
    Some(Problem::new(Field::ResourceGroup.path(), message, remedy))
}
