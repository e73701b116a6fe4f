//! Reads AKS's description of a cluster.

use serde_json::{Value, json};
use skerry_cloud::RemoteCluster;
use skerry_core::provider::ManagedStatus;
use skerry_core::spec::values::Release;
use skerry_core::spec::{AksOptions, Spec};

use super::pools::{self, string_map};
use super::{state, versions};

/// Reads a managed cluster. It returns `None` if the JSON lacks a name or an id.
pub fn read(cluster: &Value) -> Option<RemoteCluster> {
    let name = cluster["name"].as_str()?;
    let properties = &cluster["properties"];
    let segments = cluster["id"].as_str()?.split('/');
    let group = segments.skip_while(|segment| !segment.eq_ignore_ascii_case("resourceGroups")).nth(1)?;
    let version = version(properties, "currentKubernetesVersion", "kubernetesVersion");
    let spec = Spec {
        release: version.and_then(versions::release),
        node_pools: profiles(cluster).map(pools::read).collect(),
        aks: AksOptions {
            location: cluster["location"].as_str().map(location),
            resource_group: Some(group.into()),
        },
        ..Spec::default()
    };
    let (state, activity) = state::of_cluster(properties);
    Some(RemoteCluster {
        handle: format!("{group}/{name}"),
        name: name.into(),
        version: version.map(|version| format!("v{version}")),
        standing: ManagedStatus {
            state,
            activity,
            labels: string_map(&cluster["tags"]),
            has_lagging_pools: profiles(cluster)
                .any(|profile| pool_release(profile).is_some_and(|release| Some(release) < spec.release)),
            native: json!({
                "profiles": properties["agentPoolProfiles"],
                "hasEntraId": properties["aadProfile"].is_object(),
            }),
            spec,
            ..ManagedStatus::default()
        },
        obstacle: blocker(cluster).map(String::from),
        raw: cluster.clone(),
    })
}

/// Returns the reason why Skerry cannot manage the cluster, if there is one.
fn blocker(cluster: &Value) -> Option<&'static str> {
    if profiles(cluster).any(|profile| pools::read(profile).aks.mode().is_none()) {
        Some("it has a pool that is neither system nor user")
    } else if profiles(cluster).any(pools::is_virtual_machines_pool) {
        Some("it has a pool of the type VirtualMachines")
    } else {
        None
    }
}

/// Returns a location's name in its one spelling. Azure takes `West Europe` for `westeurope`.
pub fn location(text: &str) -> String {
    text.to_lowercase().replace(' ', "")
}

/// Returns the descriptions of the cluster's pools.
pub fn profiles(cluster: &Value) -> impl Iterator<Item = &Value> {
    cluster["properties"]["agentPoolProfiles"].as_array().into_iter().flatten()
}

/// Returns the release that a pool runs.
pub fn pool_release(profile: &Value) -> Option<Release> {
    versions::release(version(profile, "currentOrchestratorVersion", "orchestratorVersion")?)
}

/// Returns the version under the key `current`, or else the one that was asked for, under `stated`.
fn version<'a>(properties: &'a Value, current: &str, stated: &str) -> Option<&'a str> {
    [current, stated]
        .into_iter()
        .find_map(|key| properties[key].as_str().filter(|version| !version.is_empty()))
}

/// Returns AKS's description of the cluster's pool with that name, or null.
pub fn profile_of<'a>(status: &'a ManagedStatus, pool: &str) -> &'a Value {
    let mut profiles = status.native["profiles"].as_array().into_iter().flatten();
    profiles.find(|profile| profile["name"] == pool).unwrap_or(&Value::Null)
}

/// Returns whether the cluster's users sign in with Entra ID.
pub fn has_entra_id(status: &ManagedStatus) -> bool {
    status.native["hasEntraId"] == true
}
