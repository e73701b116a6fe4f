//! Runs the local registry. It belongs to its port, not to a cluster or a home, and stays until the user deletes it.

use std::collections::HashMap;

use bollard::Docker;
use bollard::models::{
    ContainerCreateBody, ContainerSummary, ContainerSummaryStateEnum as State, HostConfig, Mount, MountType,
    PortBinding, RestartPolicy, RestartPolicyNameEnum,
};
use bollard::query_parameters::{CreateContainerOptions, RemoveVolumeOptions};
use kube::Client;
use serde_json::json;
use skerry_core::error::LogError;
use skerry_core::provider::{Progress, Registry};
use skerry_core::{Code, Error, Result};
use skerry_kubernetes as kubernetes;
use skerry_node::context::ClusterContext;

use crate::client::daemon::Daemon;
use crate::client::errors::{DockerResult, is_conflict, request_error};
use crate::containers::inventory::Owner;
use crate::containers::{inventory, removal};
use crate::images::pull;
use crate::labels;
use crate::network::bridge;

pub const DEFAULT_IMAGE: &str = "registry:3";
const NAME_PREFIX: &str = "skerry-registry-";
/// The port on which the registry listens in its container.
pub const INNER_PORT: u16 = 5000;
/// The folder in which it keeps its images.
pub const STORE: &str = "/var/lib/registry";

/// Returns the name of the registry's container, which is also that of its volume.
pub fn name(port: u16) -> String {
    format!("{NAME_PREFIX}{port}")
}

/// Returns the port of the registry whose volume has this name. Those volumes have no label.
pub fn port_of(volume: &str) -> Option<u16> {
    volume.strip_prefix(NAME_PREFIX)?.parse().ok()
}

/// Returns the address at which nodes reach the registry.
pub fn inner_address(port: u16) -> String {
    format!("{}:{INNER_PORT}", name(port))
}

/// Returns the container of each local registry, after its port.
async fn all(daemon: &Daemon) -> Result<Vec<(u16, ContainerSummary)>> {
    let containers = inventory::containers(daemon, &[labels::REGISTRY.into()]).await?.into_iter();
    Ok(containers
        .filter_map(|container| {
            let port = container.labels.as_ref()?.get(labels::REGISTRY)?.parse().ok()?;
            Some((port, container))
        })
        .collect())
}

async fn find(daemon: &Daemon, port: u16) -> Result<Option<ContainerSummary>> {
    Ok(all(daemon)
        .await?
        .into_iter()
        .find(|(listed_port, _)| *listed_port == port)
        .map(|(_, container)| container))
}

/// Returns all local registries, whether they run or not.
pub async fn list(daemon: &Daemon) -> Result<Vec<Registry>> {
    let describe = |(port, container): (u16, ContainerSummary)| Registry {
        port,
        is_running: container.state == Some(State::RUNNING),
        image: container.image.unwrap_or_default(),
    };
    Ok(all(daemon).await?.into_iter().map(describe).collect())
}

/// Returns whether the spec's registry runs and is on the cluster's network.
pub async fn is_connected(daemon: &Daemon, owner: &Owner, context: &ClusterContext) -> Result<bool> {
    let Some(port) = context.spec.docker.registry else { return Ok(false) };
    let running = find(daemon, port).await?.filter(|container| container.state == Some(State::RUNNING));
    Ok(running.is_some_and(|container| {
        bridge::networks_of(&container).any(|name| *name == owner.network_name(&context.spec))
    }))
}

/// Starts the spec's registry unless it runs, and lets the nodes reach it.
pub async fn connect(
    daemon: &Daemon,
    owner: &Owner,
    context: &ClusterContext,
    progress: &dyn Progress,
) -> Result<()> {
    let Some(port) = context.spec.docker.registry else { return Ok(()) };
    let docker = &daemon.docker;
    let name = name(port);
    tracing::info!(port, cluster = owner.name, "connecting the local registry");
    match find(daemon, port).await? {
        // A network that was removed while it was stopped would keep it from starting.
        Some(found) if found.state != Some(State::RUNNING) => {
            for network in bridge::networks_of(&found) {
                if docker
                    .inspect_network(network, None)
                    .await
                    .or_debug("inspecting a registry's network")
                    .is_none()
                {
                    bridge::detach(docker, network, &name)
                        .await
                        .or_log("detaching the registry from a removed network");
                }
            }
        }
        Some(_) => {}
        None => {
            let image = context.spec.docker.registry_image.as_deref().unwrap_or(DEFAULT_IMAGE);
            pull::require(daemon, image, progress).await.map_err(|error| {
                error.remedy("Check the network, or name another registry's image in docker.registryImage.")
            })?;
            create(docker, port, image).await?;
        }
    }
    docker.start_container(&name, None).await.for_job("start the registry")?;
    let attached = bridge::attach(docker, &owner.network_name(&context.spec), &name).await;
    attached.for_job("connect the registry to the cluster's network")
}

/// Creates the registry's container, which listens on loopback only.
async fn create(docker: &Docker, port: u16, image: &str) -> Result<()> {
    tracing::info!(port, image, "creating a local registry");
    let inner = format!("{INNER_PORT}/tcp");
    let binding = PortBinding { host_ip: Some("127.0.0.1".into()), host_port: Some(port.to_string()) };
    let data = Mount {
        typ: Some(MountType::VOLUME),
        source: Some(name(port)),
        target: Some(STORE.into()),
        ..Mount::default()
    };
    let body = ContainerCreateBody {
        image: Some(image.into()),
        labels: Some(HashMap::from([(labels::REGISTRY.into(), port.to_string())])),
        exposed_ports: Some(vec![inner.clone()]),
        host_config: Some(HostConfig {
            port_bindings: Some(HashMap::from([(inner, Some(vec![binding]))])),
            mounts: Some(vec![data]),
            restart_policy: Some(RestartPolicy {
                name: Some(RestartPolicyNameEnum::UNLESS_STOPPED),
                maximum_retry_count: None,
            }),
            ..HostConfig::default()
        }),
        ..ContainerCreateBody::default()
    };
    let options = CreateContainerOptions { name: Some(name(port)), ..CreateContainerOptions::default() };
    match docker.create_container(Some(options), body).await {
        // Another cluster that is being made just now has created it.
        Err(error) if is_conflict(&error) => Ok(()),
        Err(error) => Err(request_error(&error, "create the registry")),
        Ok(_) => Ok(()),
    }
}

/// Tells tools such as Tilt where to push, in the form that KEP-1755 gives.
pub async fn advertise(client: &Client, context: &ClusterContext) -> Result<()> {
    let mut object = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "local-registry-hosting", "namespace": "kube-public"},
    });
    let Some(port) = context.spec.docker.registry else { return kubernetes::withdraw(client, &object).await };
    let hosting =
        format!("host: \"localhost:{port}\"\nhostFromClusterNetwork: \"{}\"\n", inner_address(port));
    object["data"] = json!({"localRegistryHosting.v1": hosting});
    kubernetes::apply(client, &object).await
}

/// Deletes the registry on a port, with the images in it.
pub async fn delete(daemon: &Daemon, port: u16) -> Result<()> {
    let found = find(daemon, port).await?.and_then(|container| container.id).ok_or_else(|| {
        Error::new(Code::NotFound, format!("There is no local registry on port {port}."))
            .remedy("`skerry registry` shows those that exist.")
    })?;
    tracing::info!(port, "deleting a local registry");
    removal::force_remove(&daemon.docker, &found).await?;
    let removal = daemon.docker.remove_volume(&name(port), None::<RemoveVolumeOptions>).await;
    removal.if_present().for_job("remove the registry's volume")?;
    Ok(())
}
