//! What Skerry holds on disk, and what a clean-up would remove.

use serde::Serialize;
use specta::Type;

use crate::error::Error;

/// All that Skerry holds on this computer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
pub struct DiskUsage {
    /// The items, by kind and then by name.
    pub items: Vec<DiskItem>,
    /// Why what Docker holds is not among them.
    pub error: Option<Error>,
}

/// One thing that takes room on the disk.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct DiskItem {
    /// The id by which its removal is asked for.
    pub id: String,
    /// What it is.
    pub kind: DiskItemKind,
    /// What the user knows it by.
    pub name: String,
    /// Its size, if that could be measured.
    pub bytes: Option<u64>,
    /// What removing it frees. An image's layers stay for as long as another image shares them.
    pub freed_bytes: u64,
    /// Why a clean-up leaves it. Without a reason, a clean-up removes it.
    pub kept_because: Option<String>,
}

/// What a [`DiskItem`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum DiskItemKind {
    /// The volumes of a cluster's nodes.
    Cluster,
    /// An image from which nodes are made.
    NodeImage,
    /// The unpacked Kubernetes images of a node image.
    ImageCache,
    /// The images that the pull-through cache holds of one registry.
    PullThroughCache,
    /// The images in a local registry.
    Registry,
    /// A saved cluster.
    Snapshot,
    /// Files in Skerry's home.
    Files,
}

/// What a clean-up has done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
pub struct Pruned {
    /// The items that have gone.
    pub removed: Vec<DiskItem>,
    /// The items that were to go but have stayed, each with its reason.
    pub kept: Vec<DiskItem>,
}

impl DiskItem {
    /// Makes an item that a clean-up removes. `key` tells it from the others of its kind.
    pub fn removable(kind: DiskItemKind, key: &str, name: impl Into<String>, bytes: Option<u64>) -> Self {
        let freed_bytes = bytes.unwrap_or_default();
        Self {
            id: format!("{kind:?}/{key}"),
            kind,
            name: name.into(),
            bytes,
            freed_bytes,
            kept_because: None,
        }
    }

    /// Has a clean-up leave the item.
    pub fn kept(self, reason: impl Into<String>) -> Self {
        Self { freed_bytes: 0, kept_because: Some(reason.into()), ..self }
    }

    /// Returns whether a clean-up removes the item.
    pub fn is_removable(&self) -> bool {
        self.kept_because.is_none()
    }
}
