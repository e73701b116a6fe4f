//! Measures what Skerry holds in Docker, and removes what nothing uses.

mod holdings;
mod rules;

use bollard::query_parameters::{RemoveImageOptions, RemoveVolumeOptions};
use skerry_core::Result;
use skerry_core::error::LogError;
use skerry_core::provider::{DiskItem, Pruned};

use self::holdings::Holdings;
pub use self::holdings::KnownClusters;
use self::rules::Resource;
use crate::client::daemon::Daemon;
use crate::client::errors::DockerResult;
use crate::images::downloads;
use crate::pull_through;

/// Returns what Skerry holds in Docker, for whichever home.
pub async fn usage(daemon: &Daemon, home: &str, known: &KnownClusters) -> Result<Vec<DiskItem>> {
    let holdings = Holdings::read(daemon, home, known).await?;
    Ok(rules::judge(&holdings).into_iter().map(|entry| entry.item).collect())
}

/// Removes those of the items with these ids that nothing uses even now.
pub async fn prune(daemon: &Daemon, home: &str, known: &KnownClusters, ids: &[String]) -> Result<Pruned> {
    let holdings = Holdings::read(daemon, home, known).await?;
    let mut pruned = Pruned::default();
    for entry in rules::judge(&holdings).into_iter().filter(|entry| ids.contains(&entry.item.id)) {
        let Some(resource) = entry.removal else {
            pruned.kept.push(entry.item);
            continue;
        };
        match remove(daemon, &resource).await {
            Ok(()) => pruned.removed.push(entry.item),
            Err(error) => pruned.kept.push(entry.item.kept(error.message)),
        }
    }
    downloads::sweep(&daemon.docker).await.or_log("removing the notes of images that have gone");
    Ok(pruned)
}

/// Nothing is forced, so Docker refuses whatever a container has begun to use in the meantime.
async fn remove(daemon: &Daemon, resource: &Resource) -> Result<()> {
    let docker = &daemon.docker;
    tracing::info!(?resource, "pruning");
    match resource {
        Resource::PullThroughCache(volume) => pull_through::empty(daemon, volume).await?,
        Resource::Image(id) => {
            let options = RemoveImageOptions { force: false, noprune: true, platforms: None };
            docker.remove_image(id, Some(options), None).await.if_present().for_job("remove it")?;
        }
        Resource::Volume(name) => {
            docker
                .remove_volume(name, None::<RemoveVolumeOptions>)
                .await
                .if_present()
                .for_job("remove it")?;
        }
    }
    Ok(())
}
