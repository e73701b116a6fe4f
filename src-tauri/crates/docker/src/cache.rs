//! One volume for each node image, which holds its Kubernetes images unpacked. Nodes of all clusters link to it.
//! It holds nothing but what the image does.

use bollard::Docker;
use bollard::models::{Mount, MountType, MountVolumeOptions};
use bollard::query_parameters::{ListVolumesOptions, RemoveVolumeOptions};
use skerry_core::Result;

use crate::daemon::{DockerResult, Facts};
use crate::images::NodeImage;
use crate::inventory::with_labels;
use crate::layout::label;

pub const SEED_PATH: &str = "/kind/skerry/seed";
pub const SEED_SCRIPT: &str = include_str!("../scripts/seed.sh");
pub const ORIGIN_PATH: &str = "/var/lib/containerd/skerry-origin";
const SWITCH_VARIABLE: &str = "SKERRY_IMAGE_CACHE";

/// In a user namespace, nodes may use another snapshotter, and may not be allowed the mounts that fill the cache.
pub fn is_usable(facts: &Facts) -> bool {
    !facts.rootless && !facts.remaps_users && std::env::var(SWITCH_VARIABLE).as_deref() != Ok("off")
}

fn key(image_id: &str) -> String {
    image_id.trim_start_matches("sha256:").chars().take(16).collect()
}

fn volume_name(image_id: &str) -> String {
    format!("skerry-image-cache-{}", key(image_id))
}

/// Another for each image, so that a link into one cache never leads into the next.
pub fn path(image: &NodeImage) -> String {
    format!("/kind/skerry/cache/{}", key(&image.id))
}

pub fn mount(image: &NodeImage) -> Mount {
    let labels = [(label::CACHE_OF, &image.id), (label::VERSION, &image.version)];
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

/// The image's version of Kubernetes, if it has a cache.
pub async fn version(docker: &Docker, image_id: &str) -> Option<String> {
    docker.inspect_volume(&volume_name(image_id)).await.ok()?.labels.remove(label::VERSION)
}

/// Removes the caches of images that have gone. The engine keeps any that a node still uses.
pub async fn sweep(docker: &Docker) -> Result<()> {
    let options = ListVolumesOptions { filters: with_labels(&[label::CACHE_OF.into()]) };
    for volume in
        docker.list_volumes(Some(options)).await.to("list its volumes")?.volumes.into_iter().flatten()
    {
        if let Some(image) = volume.labels.get(label::CACHE_OF)
            && matches!(docker.inspect_image(image).await.if_present(), Ok(None))
        {
            docker.remove_volume(&volume.name, None::<RemoveVolumeOptions>).await.ok();
        }
    }
    Ok(())
}
