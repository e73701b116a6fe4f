//! Builds the requests that create a cluster and bring it to a desired state.

use serde_json::{Value, json};
use skerry_cloud::{DesiredState, Method, RemoteCluster, Request, Url};
use skerry_core::Result;
use skerry_core::provider::ServiceState;
use skerry_core::spec::values::{Labels, Release};
use skerry_core::spec::{Cluster, NodePool};

use crate::api::Api;
use crate::resources::clusters::{pool_release, profile_of, profiles};
use crate::resources::pools;
use crate::resources::state::{has_failed, is_stopped};

/// How many releases a pool may be behind its control plane.
const MAX_VERSION_SKEW: u32 = 2;
/// The keys that are taken out of a resource before it is sent back.
const NOT_SENT_BACK: [&str; 6] = [
    "provisioningState",
    "currentOrchestratorVersion",
    "currentKubernetesVersion",
    "eTag",
    // Stating this asks for a rollback to that image.
    "nodeImageVersion",
    // This is read without its secret, and refused without it.
    "servicePrincipalProfile",
];

/// Returns a PUT that fails if the resource exists. Without the condition, it would overwrite whatever has that name.
fn put_new(url: Url, body: Value) -> Request {
    Request {
        condition: Some(("if-none-match", "*".into())),
        ..Request::new(Method::PUT, url).with_json(body)
    }
}

/// Returns a PUT that sends back what was read, and fails if someone else has changed it since.
fn put_existing(url: Url, mut resource: Value) -> Request {
    let version = resource["eTag"].as_str().or(resource["properties"]["eTag"].as_str());
    let condition = version.map(|version| ("if-match", version.to_owned()));
    strip(&mut resource);
    Request { condition, ..Request::new(Method::PUT, url).with_json(resource) }
}

/// Removes the keys in [`NOT_SENT_BACK`] from a cluster or a pool.
fn strip(value: &mut Value) {
    let Some(fields) = value.as_object_mut() else { return };
    fields.retain(|key, _| !NOT_SENT_BACK.contains(&key.as_str()));
    fields.get_mut("properties").into_iter().for_each(strip);
    fields.get_mut("agentPoolProfiles").and_then(Value::as_array_mut).into_iter().flatten().for_each(strip);
}

/// Returns the request that creates the cluster, with its system pools first.
pub fn creation(url: Url, Cluster { name, spec, .. }: &Cluster, labels: &Labels) -> Request {
    let profile = |pool: &NodePool| {
        let mut profile = pools::new(pool);
        profile["name"] = json!(pool.name);
        profile
    };
    let mut pools: Vec<_> = spec.node_pools.iter().collect();
    pools.sort_by_key(|pool| !pool.is_system());
    let mut properties = json!({
        "dnsPrefix": if name.len() < 2 { format!("{name}-k8s") } else { name.clone() },
        "enableRBAC": true,
        "agentPoolProfiles": pools.into_iter().map(profile).collect::<Value>(),
    });
    if let Some(release) = spec.release {
        properties["kubernetesVersion"] = json!(release);
    }
    let location = &spec.aks.location;
    let identity = json!({"type": "SystemAssigned"});
    put_new(
        url,
        json!({"location": location, "tags": labels, "identity": identity, "properties": properties}),
    )
}

/// Returns the next request on the way to the desired state, or `None` if the cluster is in it.
pub async fn next_request(
    api: &Api,
    remote: &RemoteCluster,
    desired: &DesiredState<'_>,
) -> Result<Option<Request>> {
    let status = &remote.standing;
    let url = |below: &[&str]| api.cluster_url(&remote.handle, below);
    Ok(match desired {
        DesiredState::Release(release) => upgrade(api, remote, *release).await?,
        DesiredState::Pool(pool, _) => set_pool(api, remote, pool).await?,
        DesiredState::NoPool(name) => {
            status.spec.pool(name).map(|_| Request::new(Method::DELETE, url(&["agentPools", name])))
        }
        DesiredState::Labels { set, dropped, .. } => set_tags(url(&[]), remote, set, dropped),
        DesiredState::Running(should_run) => {
            let is_running = status.state != ServiceState::Stopped;
            let action = if *should_run { "start" } else { "stop" };
            (*should_run != is_running).then(|| Request::new(Method::POST, url(&[action])))
        }
        DesiredState::Sound => repair(api, remote).await?,
    })
}

async fn set_pool(api: &Api, remote: &RemoteCluster, pool: &NodePool) -> Result<Option<Request>> {
    let Some(live) = remote.standing.spec.pool(&pool.name) else {
        let url = api.cluster_url(&remote.handle, &["agentPools", &pool.name]);
        return Ok(Some(put_new(url, json!({"properties": pools::new(pool)}))));
    };
    let is_count_ignored = pool.is_autoscaled() || is_stopped(profile_of(&remote.standing, &pool.name));
    let is_as_wanted = live.aks == pool.aks
        && live.labels == pool.labels
        && live.taints == pool.taints
        && (is_count_ignored || live.count == pool.count);
    if is_as_wanted {
        return Ok(None);
    }
    edit_pool(api, remote, &pool.name, |properties| pools::update(properties, pool)).await.map(Some)
}

/// Sets and drops tags, whose keys ignore letter case. A PATCH may replace all tags or merge them, so dropping one
/// takes a PUT of the whole cluster.
fn set_tags(url: Url, remote: &RemoteCluster, set: &Labels, dropped: &[String]) -> Option<Request> {
    let live = &remote.standing.labels;
    let mut tags = live.clone();
    tags.retain(|key, _| !set.keys().chain(dropped).any(|ours| ours.eq_ignore_ascii_case(key)));
    tags.extend(set.clone());
    if tags == *live {
        None
    } else if live.keys().all(|key| tags.contains_key(key)) {
        Some(Request::new(Method::PATCH, url).with_json(json!({"tags": tags})))
    } else {
        let mut cluster = remote.raw.clone();
        cluster["tags"] = json!(tags);
        Some(put_existing(url, cluster))
    }
}

/// Sends the failed cluster or pool back unchanged, which makes AKS try again.
async fn repair(api: &Api, remote: &RemoteCluster) -> Result<Option<Request>> {
    if has_failed(&remote.raw["properties"]) {
        return Ok(Some(put_existing(api.cluster_url(&remote.handle, &[]), remote.raw.clone())));
    }
    let Some(profile) = profiles(&remote.raw).find(|profile| has_failed(profile)) else { return Ok(None) };
    edit_pool(api, remote, profile["name"].as_str().unwrap_or_default(), |_| {}).await.map(Some)
}

/// Reads the pool, and returns the request that sends it back with the edit.
async fn edit_pool(
    api: &Api,
    remote: &RemoteCluster,
    name: &str,
    edit: impl FnOnce(&mut Value),
) -> Result<Request> {
    let url = api.cluster_url(&remote.handle, &["agentPools", name]);
    let mut properties =
        api.client.fetch(&Request::new(Method::GET, url.clone())).await?["properties"].take();
    if !properties.is_object() {
        return Err(api.client.unexpected_response("no pool"));
    }
    edit(&mut properties);
    Ok(put_existing(url, json!({"properties": properties})))
}

/// Returns the next request of an upgrade. One request takes the control plane and every pool, since AKS refuses the
/// control plane alone on a cluster that is out of support or has an upgrade channel. A pool that would fall too far
/// behind meanwhile catches up first.
async fn upgrade(api: &Api, remote: &RemoteCluster, to: Release) -> Result<Option<Request>> {
    let current = remote.standing.spec.release.unwrap_or(to);
    let is_due = |release: Release| {
        release < current.min(to) && (current >= to || release.minor + MAX_VERSION_SKEW < to.minor)
    };
    if let Some(profile) = profiles(&remote.raw).find(|profile| pool_release(profile).is_some_and(is_due)) {
        let name = profile["name"].as_str().unwrap_or_default();
        return edit_pool(api, remote, name, |pool| set_release(pool, current)).await.map(Some);
    }
    if current >= to {
        return Ok(None);
    }
    let mut cluster = remote.raw.clone();
    let properties = &mut cluster["properties"];
    properties["kubernetesVersion"] = json!(to);
    for profile in properties["agentPoolProfiles"].as_array_mut().into_iter().flatten() {
        set_release(profile, to);
    }
    Ok(Some(put_existing(api.cluster_url(&remote.handle, &[]), cluster)))
}

/// Sets a pool's release, and drops the snapshot that it was made from, which holds the old one.
fn set_release(pool: &mut Value, release: Release) {
    let Some(fields) = pool.as_object_mut() else { return };
    fields.insert("orchestratorVersion".into(), json!(release));
    fields.remove("creationData");
}
