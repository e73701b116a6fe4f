//! Lists, deletes, exports and imports snapshots. A [`Request`](crate::Request) saves or restores one.

use std::path::Path;

use skerry_core::Result;

use crate::facade::engine::Engine;
use crate::inventory::snapshots::SnapshotView;
use crate::snapshots::{self, ExportedSnapshot, ImportReview};

impl Engine {
    /// Returns the snapshots by name, damaged ones included.
    pub fn snapshots(&self) -> Result<Vec<SnapshotView>> {
        self.inventory.snapshots()
    }

    /// Returns the snapshot with that name, even a damaged one.
    pub fn snapshot(&self, name: &str) -> Result<SnapshotView> {
        self.inventory.snapshot(name)
    }

    /// Returns a free name for a snapshot of the cluster.
    pub fn proposed_snapshot_name(&self, cluster: &str) -> Result<String> {
        snapshots::proposed_name(&self.inventory, cluster)
    }

    /// Deletes a snapshot, unless it is being read or a restore still needs it. Returns what to tell the user.
    pub async fn delete_snapshot(&self, name: &str) -> Result<Vec<String>> {
        snapshots::delete(&self.inventory, name).await
    }

    /// Writes a snapshot to a file that only its owner can read. `progress` is told how many percent are done, and
    /// cancels by returning an error.
    pub async fn export_snapshot(
        &self,
        name: &str,
        path: &Path,
        progress: impl FnMut(u8) -> Result<()> + Send + 'static,
    ) -> Result<ExportedSnapshot> {
        snapshots::export(&self.inventory, name, path, progress).await
    }

    /// Says what importing a file would bring, under `name` or else under the name in the file.
    pub async fn review_import(&self, path: &Path, name: Option<&str>) -> Result<ImportReview> {
        snapshots::review_import(&self.inventory, path, name).await
    }

    /// Imports a file. With the `checksum` of a review, it refuses any other file than the one that was reviewed.
    /// `progress` is as for [`Self::export_snapshot`].
    pub async fn import_snapshot(
        &self,
        path: &Path,
        name: Option<&str>,
        checksum: Option<&str>,
        progress: impl FnMut(u8) -> Result<()> + Send + 'static,
    ) -> Result<SnapshotView> {
        snapshots::import(&self.inventory, path, name, checksum, progress).await
    }
}
