//! One volume for each node image, which holds its Kubernetes images unpacked. Nodes of all clusters link to it.
//! It holds nothing but what the image does.

use bollard::Docker;
use bollard::models::{Mount, MountType, MountVolumeOptions};
use bollard::query_parameters::{ListVolumesOptions, RemoveVolumeOptions};
use skerry_core::Result;
use skerry_node::files::paths::IMAGE_CACHE_ORIGIN;
use skerry_node::runtime::Machine;
use skerry_node::state::NodeImage;

use crate::client::errors::DockerResult;
use crate::client::info::EngineInfo;
use crate::config::Config;
use crate::containers::inventory::with_labels;
use crate::labels;

pub const SEED_PATH: &str = "/kind/skerry/seed";
pub const SEED_SCRIPT: &str = include_str!("../../scripts/seed.sh");

/// In a user namespace, nodes may use another snapshotter, and may not be allowed the mounts that fill the cache.
pub fn is_usable(info: &EngineInfo, config: &Config) -> bool {
    !info.rootless && !info.remaps_users && !config.is_image_cache_off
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

/// The image's version of Kubernetes, if it has a cache.
pub async fn version(docker: &Docker, image_id: &str) -> Option<String> {
    docker.inspect_volume(&volume_name(image_id)).await.ok()?.labels.remove(labels::VERSION)
}

/// The next container has another image's cache, so the links into this one become copies.
pub async fn detach(machine: &Machine) -> Result<()> {
    let script = format!(
        r#"[[ -e {IMAGE_CACHE_ORIGIN} ]] || exit 0
        find /var/lib/containerd -maxdepth 4 -lname '/kind/skerry/cache/*' ! -name '*.part' | while read -r link; do
          rm -rf "$link.part"
          cp -a "$(readlink "$link")" "$link.part"
          rm "$link"
          mv "$link.part" "$link"
        done
        rm {IMAGE_CACHE_ORIGIN}"#
    );
    machine.run("copy what it has from its image's cache", &script).await?;
    Ok(())
}

/// Removes the caches of images that have gone. The engine keeps any that a node still uses.
pub async fn sweep(docker: &Docker) -> Result<()> {
    let options = ListVolumesOptions { filters: with_labels(&[labels::CACHE_OF.into()]) };
    for volume in
        docker.list_volumes(Some(options)).await.to("list its volumes")?.volumes.into_iter().flatten()
    {
        if let Some(image) = volume.labels.get(labels::CACHE_OF)
            && matches!(docker.inspect_image(image).await.if_present(), Ok(None))
        {
            docker.remove_volume(&volume.name, None::<RemoveVolumeOptions>).await.ok();
        }
    }
    Ok(())
}
