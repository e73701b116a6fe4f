//! The files that tie a cluster to a snapshot.

use serde::{Deserialize, Serialize};
use skerry_core::Result;
use skerry_core::spec::Spec;
use skerry_files::{ClusterFile, ClusterFiles};
use skerry_snapshot::Manifest;

use crate::state::home::Home;

/// What a copy has taken over from its snapshot. With it, the copy's spec file keeps its meaning whatever becomes of
/// the snapshot.
#[derive(Serialize, Deserialize)]
pub struct CopyOrigin {
    pub snapshot: String,
    pub base: Spec,
}

/// The note that a cluster's old data has been given up. The provider removes it once the snapshot's is in place.
#[derive(Serialize, Deserialize)]
pub struct PendingRestore {
    pub snapshot: String,
}

impl Home {
    /// Returns the name of the snapshot to which the cluster has yet to be restored.
    pub(crate) fn pending_restore(&self, cluster: &str) -> Result<Option<String>> {
        let pending: Option<PendingRestore> =
            self.cluster_files(cluster).read_json_or_default(ClusterFile::PendingRestore)?;
        Ok(pending.map(|pending| pending.snapshot))
    }

    /// Returns whether the cluster has a restore to finish, even if the note of that cannot be read.
    pub(crate) fn is_half_restored(&self, cluster: &str) -> bool {
        self.cluster_files(cluster).contains(ClusterFile::PendingRestore)
    }

    /// Returns the whole spec that `stated` stands for, if it names the snapshot that the cluster began as.
    pub(crate) fn over_origin(&self, cluster: &str, stated: &Spec) -> Result<Option<Spec>> {
        let Some(snapshot) = &stated.docker.snapshot else { return Ok(None) };
        let origin: Option<CopyOrigin> =
            self.cluster_files(cluster).read_json_or_default(ClusterFile::Origin)?;
        Ok(origin.filter(|origin| origin.snapshot == *snapshot).map(|origin| {
            let mut whole = stated.clone().over(origin.base);
            whole.docker.snapshot = None;
            whole
        }))
    }
}

/// Gives a cluster the snapshot's inventory of add-ons and its generated secrets, in the place of its own.
pub fn take_content(files: &ClusterFiles, manifest: &Manifest) -> Result<()> {
    for file in [ClusterFile::AddonInventory, ClusterFile::GeneratedSecrets] {
        match manifest.files.get(file.name()) {
            Some(text) => files.write(file, text)?,
            None => files.remove(file)?,
        }
    }
    Ok(())
}
