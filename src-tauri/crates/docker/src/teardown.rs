//! Removes all that the engine holds for a cluster, in whatever state it is.

use std::time::Duration;

use bollard::Docker;
use bollard::query_parameters::RemoveVolumeOptions;
use futures::future::join_all;
use skerry_core::Result;
use skerry_core::progress::Progress;

use crate::daemon::{Daemon, DockerResult, has_status};
use crate::inventory::{Holdings, NodeParts, Owner};
use crate::{cache, container, forwarder, network, scratch};

pub const STEP: &str = "Remove nodes and network";
pub const LIMIT: Duration = Duration::from_secs(300);

pub async fn run(daemon: &Daemon, owner: &Owner, progress: &dyn Progress) -> Result<()> {
    let docker = &daemon.docker;
    let removing = async {
        // A request of a killed process may still be adding a container, so look until nothing is left.
        loop {
            let holdings = Holdings::of(daemon, owner).await?;
            if holdings.is_empty() {
                return tokio::try_join!(scratch::sweep(docker), cache::sweep(docker)).map(drop);
            }
            let removals = join_all(holdings.nodes.values().map(|node| remove_node(docker, node)));
            let (removals, closed) = tokio::join!(removals, forwarder::remove(daemon, &holdings));
            closed?;
            if removals.into_iter().collect::<Result<Vec<_>>>()?.contains(&false) {
                tokio::time::sleep(Duration::from_millis(200)).await;
                continue;
            }
            for network in &holdings.networks {
                remove_network(docker, network).await?;
            }
        }
    };
    progress.step(STEP, LIMIT, removing).await
}

/// Returns false if the volume is still in use.
pub async fn remove_node(docker: &Docker, node: &NodeParts) -> Result<bool> {
    if let Some(id) = node.container_id() {
        container::remove(docker, id).await?;
    }
    let Some(volume) = &node.volume else { return Ok(true) };
    match docker.remove_volume(volume, None::<RemoveVolumeOptions>).await.if_present() {
        Err(error) if has_status(&error, 409) => Ok(false),
        other => other.map(|_| true).to(&format!("remove the volume {volume}")),
    }
}

/// Containers that the user attached are let go, not removed.
async fn remove_network(docker: &Docker, id: &str) -> Result<()> {
    let network = docker.inspect_network(id, None).await.if_present().to("inspect the cluster's network")?;
    for container in network.and_then(|network| network.containers).unwrap_or_default().into_keys() {
        network::detach(docker, id, &container).await?;
    }
    docker.remove_network(id).await.if_present().map(drop).to("remove the cluster's network")
}
