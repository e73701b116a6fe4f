//! What a snapshot says about itself. It is a stored format, so a new field has to be optional.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use skerry_core::spec::Cluster;

/// The newest format that this version reads, and the one that it writes.
pub const FORMAT: u32 = 1;

/// The description of a snapshot. It holds generated secrets, so it is not `Debug`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    /// The version of this format, and of the archives' layout.
    pub format: u32,
    /// The moment that the snapshot holds.
    pub created_at: Timestamp,
    /// The cluster that was saved.
    pub cluster: Cluster,
    /// The image that its nodes ran. The archives hold nothing of it.
    pub image: SavedImage,
    /// Whether the cluster was made by `kubeadm init` and `kubeadm join`.
    pub uses_kubeadm: bool,
    /// Whether the archives link to the cache of the node image.
    pub uses_cache: bool,
    /// The full names of the images that had been loaded into every node.
    pub loaded_images: BTreeSet<String>,
    /// The text of those of the cluster's private files that belong to its content, by their names.
    pub files: BTreeMap<String, String>,
    /// The nodes, in the order of their slots.
    pub nodes: Vec<SavedNode>,
    /// Whether the snapshot came from a file, so that someone else may have written its spec.
    pub is_imported: bool,
}

/// The node image of a snapshot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedImage {
    /// The name by which it was asked for.
    pub reference: String,
    /// The version of Kubernetes in it, such as `v1.34.3`.
    pub version: String,
    /// The processor that it is for, such as `amd64`.
    pub architecture: String,
    /// A digest of its layers, which unlike its id is the same in every engine.
    pub digest: String,
}

/// One node of a snapshot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedNode {
    /// The name of its Node object.
    pub name: String,
    /// The pool of a worker.
    pub pool: Option<String>,
    /// The number from which its pods' range follows, and by which its archive is named.
    pub slot: u8,
    /// What its archive has to be.
    pub archive: Checksum,
}

/// The length and the digest of an archive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checksum {
    /// Its length.
    pub bytes: u64,
    /// Its SHA-256, in hexadecimal.
    pub sha256: String,
}

impl Manifest {
    /// Returns the room that the snapshot takes on the disk.
    pub fn bytes(&self) -> u64 {
        self.nodes.iter().fold(0, |sum, node| sum.saturating_add(node.archive.bytes))
    }
}
