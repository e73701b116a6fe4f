//! The node images that the engine already has.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use bollard::models::ImageInspect;
use bollard::query_parameters::ListImagesOptions;
use futures::future::join_all;
use skerry_core::error::ValueError;
use skerry_core::spec::values::Release;
use skerry_core::text::quoted;
use skerry_core::{Error, Result};
use skerry_node::state::NodeImage;

use crate::client::daemon::Daemon;
use crate::client::errors::DockerResult;
use crate::containers::scratch;
use crate::images::{cache, catalog};

pub const NODE_ENTRYPOINT: [&str; 2] = ["/usr/local/bin/entrypoint", "/sbin/init"];
/// Anything smaller cannot hold Kubernetes, and is not worth a request.
const SMALLEST_NODE_IMAGE: i64 = 200_000_000;

/// An image id never changes its content, and reading a version takes a container.
static VERSIONS: LazyLock<Mutex<HashMap<String, String>>> = LazyLock::new(Mutex::default);

pub enum Lookup {
    Absent,
    Unfit(ValueError),
    Found(NodeImage),
}

/// A reference becomes part of a request's path, so only Docker's own grammar passes.
pub fn check_reference(reference: &str) -> Result<(), ValueError> {
    let name = reference.split('@').next().unwrap_or_default();
    let repository =
        name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name);
    let is_valid = reference.len() <= 512
        && reference.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@".contains(c))
        && reference
            .split(['/', ':', '@'])
            .all(|part| part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_'))
        && !repository.rsplit('/').next().unwrap_or_default().contains(|c: char| c.is_ascii_uppercase());
    is_valid.then_some(()).ok_or_else(|| {
        ValueError::new(
            format!("{} is not an image name.", quoted(reference)),
            "Write it like kindest/node:v1.34.11.",
        )
    })
}

/// The release that a tag such as `kindest/node:v1.34.11` promises.
pub fn tagged_release(reference: &str) -> Option<Release> {
    let (repository, tag) = reference.split('@').next()?.rsplit_once(':')?;
    Release::of_version(tag).filter(|_| repository.ends_with("node"))
}

/// Docker knows an image that was pulled by digest under its repository alone.
pub fn without_redundant_tag(reference: &str) -> String {
    let Some((name, digest)) = reference.split_once('@') else { return reference.into() };
    let repository =
        name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name);
    format!("{repository}@{digest}")
}

pub async fn look_up(daemon: &Daemon, reference: &str) -> Result<Lookup> {
    let found = daemon.docker.inspect_image(&without_redundant_tag(reference)).await;
    let Some(image) = found.if_present().to("inspect the node image")? else { return Ok(Lookup::Absent) };
    if let Some(fault) = unfitness(daemon, reference, &image) {
        return Ok(Lookup::Unfit(fault));
    }
    let id = image.id.unwrap_or_default();
    let version = match catalog::of_reference(reference) {
        Some(pinned) => pinned.version.into(),
        None => read_version(daemon, &id).await?,
    };
    Ok(match Release::of_version(&version) {
        Some(release) => Lookup::Found(NodeImage { reference: reference.into(), id, version, release }),
        None => Lookup::Unfit(not_a_node(reference)),
    })
}

/// The references and releases of the usable local images, newest release first.
pub async fn list(daemon: &Daemon) -> Result<Vec<(String, Release)>> {
    let images = daemon.docker.list_images(None::<ListImagesOptions>).await.to("list its images")?;
    let large = images.into_iter().filter(|image| image.size >= SMALLEST_NODE_IMAGE);
    let described = join_all(large.map(|image| async move {
        let pinned = image.repo_digests.iter().find_map(|digest| catalog::of_reference(digest));
        let mut tags = image.repo_tags.iter().filter(|tag| !tag.starts_with('<'));
        let tag = tags.clone().find(|tag| tagged_release(tag).is_some()).or_else(|| tags.next());
        let reference = pinned.map(catalog::Pinned::reference).or(tag.cloned())?;
        let details = daemon.docker.inspect_image(&image.id).await.ok()?;
        unfitness(daemon, &reference, &details).is_none().then_some(())?;
        let release = match tagged_release(&reference) {
            Some(release) => release,
            None => Release::of_version(&read_version(daemon, &image.id).await.ok()?)?,
        };
        catalog::obstacle(release, &daemon.info).is_none().then_some((reference, release))
    }));
    let mut usable: Vec<_> = described.await.into_iter().flatten().collect();
    usable.sort_by(|(one, its_release), (other, release)| release.cmp(its_release).then(one.cmp(other)));
    Ok(usable)
}

fn unfitness(daemon: &Daemon, reference: &str, image: &ImageInspect) -> Option<ValueError> {
    let entrypoint = image.config.as_ref().and_then(|config| config.entrypoint.as_deref());
    if entrypoint.is_none_or(|entrypoint| entrypoint != NODE_ENTRYPOINT) {
        return Some(not_a_node(reference));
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

fn not_a_node(reference: &str) -> ValueError {
    ValueError::new(
        format!("The image {reference} is not a Kubernetes node image."),
        "Name a kindest/node image or one built from it, or choose a release instead.",
    )
}

async fn read_version(daemon: &Daemon, id: &str) -> Result<String, Error> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_cannot_reach_other_api_paths() {
        for good in ["kindest/node:v1.34.11", "localhost:5000/a_b/node:V1@sha256:ab", "node"] {
            assert_eq!(check_reference(good), Ok(()), "{good}");
        }
        for bad in ["../containers/x", "a/../b", "a?b=c", "a b", "a#b", "/a", "a:", "Node:v1"] {
            assert!(check_reference(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_digest_replaces_the_tag() {
        assert_eq!(without_redundant_tag("host:5000/node:v1@sha256:ab"), "host:5000/node@sha256:ab");
        assert_eq!(without_redundant_tag("host:5000/node@sha256:ab"), "host:5000/node@sha256:ab");
        assert_eq!(tagged_release("kindest/node:v1.34.11@sha256:ab"), Some(Release::v1(34)));
        assert_eq!(tagged_release("team/base:v1.2.3"), None);
    }
}
