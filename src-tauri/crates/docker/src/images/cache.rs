//! Keeps one volume for each node image, which holds its Kubernetes images unpacked. Nodes of all clusters link to
//! it. It also holds the seed for their etcd, and nothing of any one cluster.

use bollard::Docker;
use bollard::models::{Mount, MountType, MountVolumeOptions};
use bollard::query_parameters::{ListVolumesOptions, RemoveVolumeOptions};
use skerry_core::Result;
use skerry_core::error::LogError;
use skerry_node::files::paths::IMAGE_CACHES;
use skerry_node::state::NodeImage;

use crate::client::errors::DockerResult;
use crate::client::info::EngineInfo;
use crate::config::Config;
use crate::containers::inventory::with_labels;
use crate::labels;

/// The path of [`SEED_SCRIPT`] in a node.
pub const SEED_PATH: &str = "/kind/skerry/seed";
/// The script that runs before a node's entrypoint, fills the cache if it is empty, and links `/var` to it.
pub const SEED_SCRIPT: &str = include_str!("../../scripts/seed.sh");

/// Returns whether nodes can use the cache. In a user namespace they may use another snapshotter, and may not be
/// allowed the mounts that fill it.
pub fn is_usable(info: &EngineInfo, config: &Config) -> bool {
    !info.rootless && !info.remaps_users && !config.is_image_cache_off
}

/// Returns the part of an image's id that goes into the names of volumes.
pub fn key(image_id: &str) -> String {
    image_id.trim_start_matches("sha256:").chars().take(16).collect()
}

fn volume_name(image_id: &str) -> String {
    format!("skerry-image-cache-{}", key(image_id))
}

/// Returns where nodes mount the cache. It differs for each image, so that a link into one cache never leads into
/// another.
pub fn path(image: &NodeImage) -> String {
    format!("{IMAGE_CACHES}/{}", key(&image.id))
}

/// Returns the mount of the image's cache. Docker creates the volume if it does not exist.
pub fn mount(image: &NodeImage) -> Mount {
    let labels = [(labels::CACHE_OF, &image.id), (labels::VERSION, &image.version)];
    Mount {
        typ: Some(MountType::VOLUME),
        source: Some(volume_name(&image.id)),
        target: Some(path(image)),
        volume_options: Some(MountVolumeOptions {
            labels: Some(labels.map(|(key, value)| (key.into(), value.clone())).into()),
            ..Default::default()
        }),
        ..Mount::default()
    }
}

/// Returns the image's version of Kubernetes, if the image has a cache.
pub async fn version(docker: &Docker, image_id: &str) -> Option<String> {
    let volume = docker.inspect_volume(&volume_name(image_id)).await.if_present();
    volume.or_debug("inspecting an image cache")??.labels.remove(labels::VERSION)
}

/// Removes the caches of images that have gone. Docker keeps any that a node still uses.
pub async fn sweep(docker: &Docker) -> Result<()> {
    remove_volumes_of_lost_images(docker, labels::CACHE_OF).await
}

/// Removes the volumes whose `label` has the id of an image that has gone.
pub async fn remove_volumes_of_lost_images(docker: &Docker, label: &str) -> Result<()> {
    let options = ListVolumesOptions { filters: with_labels(&[label.into()]) };
    for volume in
        docker.list_volumes(Some(options)).await.for_job("list its volumes")?.volumes.into_iter().flatten()
    {
        if let Some(image) = volume.labels.get(label)
            && let Some(None) =
                docker.inspect_image(image).await.if_present().or_debug("inspecting a cached image")
        {
            tracing::info!(volume = volume.name, "removing a volume of an image that has gone");
            docker
                .remove_volume(&volume.name, None::<RemoveVolumeOptions>)
                .await
                .or_debug("removing a volume of an image");
        }
    }
    Ok(())
}
