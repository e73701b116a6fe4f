//! Decides what a clean-up may remove: the pull-through cache's images, and those image caches and downloaded node images
//! that nothing uses.

use std::collections::{BTreeMap, BTreeSet};

use bollard::models::{ContainerSummary, ImageSummary, Volume};
use skerry_core::provider::{DiskItem, DiskItemKind};
use skerry_core::text::listed;

use super::holdings::{Holdings, Labels};
use crate::containers::inventory::name_of;
use crate::images::catalog;
use crate::images::reference::ImageReference;
use crate::network::registry;
use crate::{labels, pull_through};

/// Something of Docker's that can be removed.
#[derive(Debug)]
pub enum Resource {
    /// The image with this id.
    Image(String),
    /// The volume with this name.
    Volume(String),
    /// The pull-through cache that has the volume with this name.
    PullThroughCache(String),
}

/// An item, and what to remove for it unless it is kept.
pub struct Entry {
    pub item: DiskItem,
    pub removal: Option<Resource>,
}

impl Entry {
    fn kept(item: DiskItem, reason: impl Into<String>) -> Self {
        Self { item: item.kept(reason), removal: None }
    }

    fn unless(reason: Option<String>, item: DiskItem, resource: Resource) -> Self {
        match reason {
            Some(reason) => Self::kept(item, reason),
            None => Self { item, removal: Some(resource) },
        }
    }
}

/// Returns an entry for all that Skerry holds, caches ahead of their images.
pub fn judge(holdings: &Holdings) -> Vec<Entry> {
    let mut entries = clusters(holdings);
    entries.extend(holdings.volumes.iter().filter_map(|volume| cache(holdings, volume)));
    entries.extend(holdings.node_images.iter().map(|image| node_image(holdings, image)));
    entries.extend(holdings.volumes.iter().filter_map(|volume| registry(holdings, volume)));
    entries.extend(holdings.volumes.iter().filter_map(|volume| pull_through_cache(holdings, volume)));
    entries
}

fn clusters(holdings: &Holdings) -> Vec<Entry> {
    let mut by_id = BTreeMap::<_, Vec<_>>::new();
    for volume in &holdings.volumes {
        if let Some(id) = volume.labels.get(labels::CLUSTER_ID) {
            by_id.entry(id).or_default().push(volume);
        }
    }
    let entry = |(id, volumes): (&String, Vec<&Volume>)| {
        let labels = &volumes.first()?.labels;
        let bytes = volumes.iter().map(|volume| holdings.volume_bytes.get(&volume.name)).sum();
        let item = DiskItem::removable(DiskItemKind::Cluster, id, labels.get(labels::CLUSTER)?, bytes);
        let is_own = labels.get(labels::HOME) == Some(&holdings.home);
        Some(Entry::kept(
            item,
            if is_own { "Goes when the cluster is deleted" } else { "Belongs to another Skerry home" },
        ))
    };
    by_id.into_iter().filter_map(entry).collect()
}

fn registry(holdings: &Holdings, volume: &Volume) -> Option<Entry> {
    let name = format!("localhost:{}", registry::port_of(&volume.name)?);
    let bytes = holdings.volume_bytes.get(&volume.name).copied();
    Some(Entry::kept(
        DiskItem::removable(DiskItemKind::Registry, &volume.name, name, bytes),
        "Holds images that you pushed",
    ))
}

/// A cache may be emptied while clusters use it. One that they use and that is empty is not worth a line.
fn pull_through_cache(holdings: &Holdings, volume: &Volume) -> Option<Entry> {
    let mut name = volume.labels.get(labels::PULL_THROUGH)?.clone();
    if volume.labels.get(labels::HOME) != Some(&holdings.home) {
        name.push_str(", of another Skerry home");
    }
    let bytes = holdings.volume_bytes.get(&volume.name).copied();
    let container = pull_through::container_name(&volume.name);
    let is_used = holdings
        .containers
        .iter()
        .any(|found| name_of(found) == container && pull_through::is_attached(found));
    (!is_used || bytes != Some(0)).then(|| Entry {
        item: DiskItem::removable(DiskItemKind::PullThroughCache, &volume.name, name, bytes),
        removal: Some(Resource::PullThroughCache(volume.name.clone())),
    })
}

fn cache(holdings: &Holdings, volume: &Volume) -> Option<Entry> {
    let image_id = volume.labels.get(labels::CACHE_OF)?;
    let name = match holdings.node_images.iter().find(|image| image.id == *image_id) {
        Some(image) => image_name(image),
        None => volume.labels.get(labels::VERSION).unwrap_or(&volume.name).clone(),
    };
    let bytes = holdings.volume_bytes.get(&volume.name).copied();
    let mounts_it = |container: &ContainerSummary| {
        container.mounts.iter().flatten().any(|mount| mount.name.as_ref() == Some(&volume.name))
    };
    Some(Entry::unless(
        use_of(holdings, image_id, mounts_it),
        DiskItem::removable(DiskItemKind::ImageCache, &volume.name, name, bytes),
        Resource::Volume(volume.name.clone()),
    ))
}

fn node_image(holdings: &Holdings, image: &ImageSummary) -> Entry {
    let bytes = image.size.unsigned_abs();
    let item = DiskItem {
        freed_bytes: bytes.saturating_sub(image.shared_size.try_into().unwrap_or(0)),
        ..DiskItem::removable(DiskItemKind::NodeImage, &image.id, image_name(image), Some(bytes))
    };
    let runs_it = |container: &ContainerSummary| container.image_id.as_ref() == Some(&image.id);
    let reason = use_of(holdings, &image.id, runs_it).or_else(|| ownership(holdings, image));
    Entry::unless(reason, item, Resource::Image(image.id.clone()))
}

fn image_name(image: &ImageSummary) -> String {
    if let Some(pinned) = image.repo_digests.iter().find_map(|digest| catalog::of_reference(digest)) {
        return ImageReference::unchecked(&pinned.reference()).without_digest().into();
    }
    let mut names = image.repo_tags.iter().chain(&image.repo_digests).filter(|name| !name.starts_with('<'));
    // A digest is cut short as Docker cuts an id.
    let name = names.next().unwrap_or(&image.id);
    let length = name.find("sha256:").map_or(name.len(), |start| start + "sha256:".len() + 12);
    name.chars().take(length).collect()
}

/// Returns why the image is the user's, unless Skerry has downloaded it and it has got no other name since.
fn ownership(holdings: &Holdings, image: &ImageSummary) -> Option<String> {
    let note =
        holdings.volumes.iter().find(|volume| volume.labels.get(labels::DOWNLOAD_OF) == Some(&image.id));
    let Some(downloaded) = note.and_then(|note| note.labels.get(labels::IMAGE)) else {
        return Some("Not downloaded by Skerry, as far as it knows".into());
    };
    let in_full = |name: &str| ImageReference::unchecked(name).containerd_name();
    let own_tag =
        image.repo_tags.iter().find(|tag| !tag.starts_with('<') && in_full(tag) != in_full(downloaded))?;
    Some(format!("Tagged by you as {own_tag}"))
}

/// Returns what uses a node image or its cache, or may do so. `uses` says whether a container does.
fn use_of(holdings: &Holdings, image_id: &str, uses: impl Fn(&ContainerSummary) -> bool) -> Option<String> {
    // A stopped cluster may have lost its containers, and is started from its volumes and its image.
    let recorded = holdings.recorded.iter().filter(|recorded| recorded.image_id == image_id);
    let mut users: BTreeSet<_> = recorded.map(|recorded| recorded.cluster.as_str()).collect();
    users.extend(holdings.containers.iter().filter(|container| uses(container)).map(|container| {
        label(container, labels::KIND_CLUSTER).map_or_else(|| name_of(container), String::as_str)
    }));
    if !users.is_empty() {
        return Some(format!("Used by {}", listed(users)));
    }
    let mut possible = clusters_of_unknown_image(holdings);
    possible.extend(&holdings.changing);
    (!possible.is_empty()).then(|| format!("May be needed by {}", listed(possible)))
}

/// Returns the names of the clusters that have neither a record here nor a container to tell their image. They are
/// being created, or have lost their containers.
fn clusters_of_unknown_image(holdings: &Holdings) -> BTreeSet<&String> {
    let nodes = holdings.containers.iter().filter(|container| label(container, labels::NODE).is_some());
    let mut known: BTreeSet<_> = nodes.filter_map(|node| label(node, labels::CLUSTER_ID)).collect();
    known.extend(holdings.recorded.iter().map(|recorded| &recorded.cluster_id));
    let is_unknown = |labels: &&Labels| labels.get(labels::CLUSTER_ID).is_some_and(|id| !known.contains(id));
    let resources = holdings.volumes.iter().map(|volume| &volume.labels).chain(&holdings.networks);
    resources.filter(is_unknown).filter_map(|labels| labels.get(labels::CLUSTER)).collect()
}

fn label<'a>(container: &'a ContainerSummary, key: &str) -> Option<&'a String> {
    container.labels.as_ref()?.get(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labelled(pairs: &[(&str, &str)]) -> Labels {
        pairs.iter().map(|(key, value)| ((*key).into(), (*value).into())).collect()
    }

    /// Returns a downloaded image with its cache, which nothing uses.
    fn unused() -> Holdings {
        let volume =
            |name: &str, pairs| Volume { name: name.into(), labels: labelled(pairs), ..Volume::default() };
        let image = ImageSummary {
            id: "id".into(),
            repo_tags: vec!["kindest/node:v1".into()],
            size: 900,
            shared_size: 300,
            ..ImageSummary::default()
        };
        Holdings {
            volumes: vec![
                volume("cache", &[(labels::CACHE_OF, "id")]),
                volume("note", &[(labels::DOWNLOAD_OF, "id"), (labels::IMAGE, "docker.io/kindest/node:v1")]),
            ],
            volume_bytes: [("cache".into(), 800)].into(),
            node_images: vec![image],
            ..Holdings::default()
        }
    }

    fn reasons(holdings: &Holdings) -> Vec<String> {
        judge(holdings).into_iter().filter_map(|entry| entry.item.kept_because).collect()
    }

    #[test]
    fn layers_that_another_image_shares_are_not_freed() {
        let freed: Vec<_> = judge(&unused()).iter().map(|entry| entry.item.freed_bytes).collect();
        assert_eq!(freed, [800, 600]);
    }

    #[test]
    fn everything_is_kept_for_a_cluster_that_has_no_container_yet() {
        let of_this_home = Holdings { changing: vec!["new".into()], ..unused() };
        let network = labelled(&[(labels::CLUSTER_ID, "1"), (labels::CLUSTER, "new")]);
        let of_another_home = Holdings { networks: vec![network], ..unused() };
        for holdings in [of_this_home, of_another_home] {
            assert_eq!(reasons(&holdings), ["May be needed by new"; 2]);
        }
    }
}
