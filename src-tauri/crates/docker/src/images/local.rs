//! Finds the node images that Docker already has.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use bollard::models::{ImageInspect, ImageSummary};
use bollard::query_parameters::ListImagesOptions;
use futures::future::join_all;
use sha2::{Digest, Sha256};
use skerry_core::error::LogError;
use skerry_core::error::ValueError;
use skerry_core::provider::ImageOffer;
use skerry_core::spec::values::Release;

use skerry_core::Result;
use skerry_node::runtime::NODE_ENTRYPOINT;
use skerry_node::state::NodeImage;

use crate::client::daemon::Daemon;
use crate::client::errors::DockerResult;
use crate::containers::scratch;
use crate::images::reference::ImageReference;
use crate::images::{cache, catalog};

/// A smaller image cannot hold Kubernetes, and is not worth inspecting.
const MIN_NODE_IMAGE_BYTES: i64 = 200_000_000;

/// The Kubernetes version of each image, by its id. An id never changes its content, and reading a version takes a
/// container.
static VERSIONS: LazyLock<Mutex<HashMap<String, String>>> = LazyLock::new(Mutex::default);

/// What Docker has under the reference of a node image.
pub enum Lookup {
    Absent,
    /// Docker has an image of that name, but it cannot be a node here.
    Unusable(ValueError),
    Found(NodeImage),
}

/// Looks for a node image among Docker's images, without downloading it.
pub async fn look_up(daemon: &Daemon, reference: &str) -> Result<Lookup> {
    let found = daemon.docker.inspect_image(&ImageReference::unchecked(reference).docker_name()).await;
    let Some(image) = found.if_present().for_job("inspect the node image")? else {
        return Ok(Lookup::Absent);
    };
    if let Some(error) = defect(daemon, reference, &image) {
        return Ok(Lookup::Unusable(error));
    }
    let id = image.id.unwrap_or_default();
    let version = match catalog::of_reference(reference) {
        Some(pinned) => pinned.version.into(),
        None => read_version(daemon, &id).await?,
    };
    Ok(match Release::of_version(&version) {
        Some(release) => Lookup::Found(NodeImage { reference: reference.into(), id, version, release }),
        None => Lookup::Unusable(not_a_node_image(reference)),
    })
}

/// Returns a digest of the image's layers. Its id would not do, since Docker's two image stores give it different ones.
pub async fn layers_digest(daemon: &Daemon, image: &NodeImage) -> Result<String> {
    let details = daemon.docker.inspect_image(&image.id).await.for_job("inspect the node image")?;
    let layers = details.root_fs.and_then(|root| root.layers).unwrap_or_default();
    Ok(format!("sha256:{}", hex::encode(Sha256::digest(layers.join("\n")))))
}

/// Returns the usable local node images, newest release first.
pub async fn list(daemon: &Daemon) -> Result<Vec<ImageOffer>> {
    let images = daemon.docker.list_images(None::<ListImagesOptions>).await.for_job("list its images")?;
    let large = images.into_iter().filter(|image| image.size >= MIN_NODE_IMAGE_BYTES);
    let offers = join_all(large.map(|image| offer(daemon, image))).await;
    let mut usable: Vec<_> = offers.into_iter().flatten().collect();
    usable.sort_by(|one, other| other.release.cmp(&one.release).then(one.reference.cmp(&other.reference)));
    Ok(usable)
}

/// Returns the image's best reference and its release, if it is a node image that can run here.
async fn offer(daemon: &Daemon, image: ImageSummary) -> Option<ImageOffer> {
    let tagged_release = |reference: &str| ImageReference::unchecked(reference).tagged_release();
    let pinned = image.repo_digests.iter().find_map(|digest| catalog::of_reference(digest));
    let mut tags = image.repo_tags.iter().filter(|tag| !tag.starts_with('<'));
    let tag = tags.clone().find(|tag| tagged_release(tag).is_some()).or_else(|| tags.next());
    let reference = pinned.map(catalog::PinnedImage::reference).or(tag.cloned())?;
    let details = daemon.docker.inspect_image(&image.id).await.or_debug("inspecting a local image")?;
    if defect(daemon, &reference, &details).is_some() {
        return None;
    }
    let release = match tagged_release(&reference) {
        Some(release) => release,
        None => {
            let version = read_version(daemon, &image.id).await.or_debug("reading a node image's version")?;
            Release::of_version(&version)?
        }
    };
    catalog::blocker(release, &daemon.info).is_none().then_some(ImageOffer { reference, release })
}

/// Returns whether the image is a node image, whether or not it can run here.
pub async fn is_node_image(daemon: &Daemon, image: &ImageSummary) -> Result<bool> {
    if image.size < MIN_NODE_IMAGE_BYTES {
        return Ok(false);
    }
    let details = daemon.docker.inspect_image(&image.id).await.if_present().for_job("inspect an image")?;
    Ok(details.as_ref().is_some_and(has_node_entrypoint))
}

fn has_node_entrypoint(image: &ImageInspect) -> bool {
    let entrypoint = image.config.as_ref().and_then(|config| config.entrypoint.as_deref());
    entrypoint.is_some_and(|entrypoint| entrypoint == NODE_ENTRYPOINT)
}

/// Returns the reason why the image cannot be a node here, if there is one.
fn defect(daemon: &Daemon, reference: &str, image: &ImageInspect) -> Option<ValueError> {
    if !has_node_entrypoint(image) {
        return Some(not_a_node_image(reference));
    }
    let wanted = &daemon.info.architecture;
    let built_for = image.architecture.as_ref().filter(|architecture| *architecture != wanted)?;
    Some(ValueError::new(
        format!(
            "The image {reference} is for {built_for}, but Docker runs on {wanted}, and emulated nodes fail."
        ),
        format!("Remove it with `docker rmi {reference}`, so that the right one is downloaded."),
    ))
}

fn not_a_node_image(reference: &str) -> ValueError {
    ValueError::new(
        format!("The image {reference} is not a Kubernetes node image."),
        "Name a kindest/node image or one built from it, or choose a release instead.",
    )
}

/// Returns the image's version of Kubernetes, or an empty text if it states none.
async fn read_version(daemon: &Daemon, id: &str) -> Result<String> {
    let versions = || VERSIONS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = versions().get(id) {
        return Ok(known.clone());
    }
    let version = match cache::version(&daemon.docker, id).await {
        Some(version) => version,
        None => scratch::read_file(daemon, id, "/kind/version").await?.unwrap_or_default().trim().to_owned(),
    };
    versions().insert(id.into(), version.clone());
    Ok(version)
}
