//! The local registry. It belongs to its port, not to a cluster or a home, and stays until the user deletes it.

use std::collections::HashMap;
use std::time::Duration;

use bollard::Docker;
use bollard::models::{
    ContainerCreateBody, ContainerSummary, ContainerSummaryStateEnum as State, HostConfig, Mount, MountType,
    NetworkConnectRequest, PortBinding, RestartPolicy, RestartPolicyNameEnum,
};
use bollard::query_parameters::{CreateContainerOptions, RemoveVolumeOptions};
use kube::Client;
use serde_json::json;
use skerry_core::observed::Registry;
use skerry_core::progress::Progress;
use skerry_core::{Code, Error, Result};

use crate::daemon::{Daemon, DockerResult, has_status, reason};
use crate::layout::label;
use crate::site::Site;
use crate::{api, container, inventory, network, pull};

pub const STEP: &str = "Connect the registry";
pub const DEFAULT_IMAGE: &str = "registry:3";
const INNER_PORT: u16 = 5000;
const LIMIT: Duration = Duration::from_secs(900);

/// Of its container, and of its volume.
pub fn name(port: u16) -> String {
    format!("skerry-registry-{port}")
}

pub fn inner_address(port: u16) -> String {
    format!("{}:{INNER_PORT}", name(port))
}

async fn all(daemon: &Daemon) -> Result<Vec<(u16, ContainerSummary)>> {
    let containers = inventory::containers(daemon, &[label::REGISTRY.into()]).await?.into_iter();
    Ok(containers
        .filter_map(|it| Some((it.labels.as_ref()?.get(label::REGISTRY)?.parse().ok()?, it)))
        .collect())
}

async fn find(daemon: &Daemon, port: u16) -> Result<Option<ContainerSummary>> {
    Ok(all(daemon).await?.into_iter().find(|(its_port, _)| *its_port == port).map(|(_, container)| container))
}

fn networks(container: &ContainerSummary) -> impl Iterator<Item = &String> {
    container.network_settings.iter().flat_map(|settings| settings.networks.iter().flat_map(HashMap::keys))
}

pub async fn list(daemon: &Daemon) -> Result<Vec<Registry>> {
    let describe = |(port, container): (u16, ContainerSummary)| Registry {
        port,
        is_running: container.state == Some(State::RUNNING),
        image: container.image.unwrap_or_default(),
    };
    Ok(all(daemon).await?.into_iter().map(describe).collect())
}

pub async fn is_connected(daemon: &Daemon, site: &Site) -> Result<bool> {
    let Some(port) = site.spec.docker.registry else { return Ok(false) };
    let running = find(daemon, port).await?.filter(|container| container.state == Some(State::RUNNING));
    Ok(running.is_some_and(|container| networks(&container).any(|name| *name == site.network_name())))
}

/// Starts the spec's registry unless it runs, and lets the nodes reach it.
pub async fn connect(daemon: &Daemon, site: &Site, progress: &dyn Progress) -> Result<()> {
    let Some(port) = site.spec.docker.registry else { return Ok(()) };
    let (docker, name) = (&daemon.docker, name(port));
    let connecting = async {
        match find(daemon, port).await? {
            // A network that was removed while it was stopped would keep it from starting.
            Some(found) if found.state != Some(State::RUNNING) => {
                for network in networks(&found) {
                    if docker.inspect_network(network, None).await.is_err() {
                        network::detach(docker, network, &name).await.ok();
                    }
                }
            }
            Some(_) => {}
            None => {
                let image = site.spec.docker.registry_image.as_deref().unwrap_or(DEFAULT_IMAGE);
                pull::require(daemon, image, progress).await.map_err(|error| {
                    error.remedy(
                        "Check the network, or name another registry's image in docker.registryImage.",
                    )
                })?;
                create(docker, port, image).await?;
            }
        }
        docker.start_container(&name, None).await.to("start the registry")?;
        let request = NetworkConnectRequest { container: name.clone(), endpoint_config: None };
        match docker.connect_network(&site.network_name(), request).await {
            Err(error) if reason(&error).contains("already") => Ok(()),
            other => other.to("connect the registry to the cluster's network"),
        }
    };
    progress.step(STEP, LIMIT, connecting).await
}

async fn create(docker: &Docker, port: u16, image: &str) -> Result<()> {
    let inner = format!("{INNER_PORT}/tcp");
    let binding = PortBinding { host_ip: Some("127.0.0.1".into()), host_port: Some(port.to_string()) };
    let data = Mount {
        typ: Some(MountType::VOLUME),
        source: Some(name(port)),
        target: Some("/var/lib/registry".into()),
        ..Mount::default()
    };
    let body = ContainerCreateBody {
        image: Some(image.into()),
        labels: Some(HashMap::from([(label::REGISTRY.into(), port.to_string())])),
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
        // Another cluster is being made just now.
        Err(error) if has_status(&error, 409) => Ok(()),
        other => other.map(drop).to("create the registry"),
    }
}

/// Tells tools such as Tilt where to push, in the form that KEP-1755 gives.
pub async fn advertise(client: &Client, site: &Site) -> Result<()> {
    let mut object = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "local-registry-hosting", "namespace": "kube-public"},
    });
    let Some(port) = site.spec.docker.registry else { return api::withdraw(client, &object).await };
    let hosting =
        format!("host: \"localhost:{port}\"\nhostFromClusterNetwork: \"{}\"\n", inner_address(port));
    object["data"] = json!({"localRegistryHosting.v1": hosting});
    api::apply(client, &object).await
}

/// With the images in it.
pub async fn delete(daemon: &Daemon, port: u16) -> Result<()> {
    let found = find(daemon, port).await?.and_then(|container| container.id).ok_or_else(|| {
        Error::new(Code::NotFound, format!("There is no local registry on port {port}."))
            .remedy("`skerry registry` shows those that exist.")
    })?;
    container::force_remove(&daemon.docker, &found).await?;
    let removal = daemon.docker.remove_volume(&name(port), None::<RemoveVolumeOptions>).await;
    removal.if_present().map(drop).to("remove the registry's volume")
}
