//! Names, deletes, exports and imports snapshots. Saving and restoring one are requests, which are planned.

use std::path::Path;

use serde::Serialize;
use skerry_core::text::listed;
use skerry_core::{Code, Error, Result};
use skerry_snapshot::SnapshotFile;
use specta::Type;

use crate::inventory::Inventory;
use crate::inventory::snapshots::SnapshotView;
use crate::support::blocking;

/// What the user has to know about an exported snapshot.
pub const SNAPSHOT_SECRETS_NOTICE: &str =
    "The file holds the cluster's Secrets and its volumes' data. Share it as you would a password.";

/// A snapshot that has been written to a file.
#[derive(Clone, Debug, Serialize, Type)]
pub struct ExportedSnapshot {
    /// The name of the snapshot.
    pub name: String,
    /// The absolute path of the file.
    pub path: String,
    /// The length of the file.
    pub bytes: u64,
    /// What the user has to know about the file.
    pub notice: String,
}

/// What importing a file would bring.
#[derive(Clone, Debug, Serialize, Type)]
pub struct ImportReview {
    /// The file's snapshot, under the name that it would get.
    pub snapshot: SnapshotView,
    /// What tells this file from any other, so that an import can be held to the one that was looked at.
    pub checksum: String,
    /// What stands in the way: the name, or the room on the disk.
    pub blocker: Option<Error>,
}

/// Returns the cluster's name with the local date and time, and a number if that is taken.
pub fn proposed_name(inventory: &Inventory, cluster: &str) -> Result<String> {
    let now = inventory.clock.now().to_zoned(jiff::tz::TimeZone::system());
    let stem = format!("{}-{}", inventory.spec(cluster)?.name, now.strftime("%Y%m%d-%H%M"));
    let taken = inventory.home.snapshots().names()?;
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    Ok([stem.clone()].into_iter().chain(numbered).find(|name| !taken.contains(name)).unwrap_or_default())
}

/// Deletes a snapshot, unless a restore still needs it. Returns what to tell the user.
pub async fn delete(inventory: &Inventory, name: &str) -> Result<Vec<String>> {
    let SnapshotView { name, used_by, .. } = inventory.snapshot(name)?;
    for record in inventory.store.records()? {
        let cluster = &record.cluster.name;
        if inventory.home.pending_restore(cluster).is_ok_and(|pending| pending.as_ref() == Some(&name)) {
            let message = format!("The restore of {cluster} to the snapshot {name} is unfinished.");
            return Err(Error::new(Code::Blocked, message)
                .remedy(format!("Run `skerry resume {cluster}` first, or delete that cluster.")));
        }
    }
    let notice = (!used_by.is_empty()).then(|| {
        format!(
            "Until there is a snapshot called {name} again, no cluster can be made from {}.",
            listed(used_by)
        )
    });
    let store = inventory.home.snapshots();
    blocking(move || store.delete(&name)).await?;
    inventory.store.signal_change();
    Ok(notice.into_iter().collect())
}

/// Writes a snapshot to a file, whole or not at all.
pub async fn export(
    inventory: &Inventory,
    name: &str,
    path: &Path,
    progress: impl FnMut(u8) -> Result<()> + Send + 'static,
) -> Result<ExportedSnapshot> {
    let path = std::path::absolute(path).map_err(|error| Error::file("find", path, error))?;
    let (store, name) = (inventory.home.snapshots(), name.to_owned());
    blocking(move || {
        let bytes = store.export(&name, &path, progress)?;
        Ok(ExportedSnapshot {
            name,
            path: path.display().to_string(),
            bytes,
            notice: SNAPSHOT_SECRETS_NOTICE.into(),
        })
    })
    .await
}

/// Reads the head of a file, and imports nothing.
pub async fn review_import(inventory: &Inventory, path: &Path, name: Option<&str>) -> Result<ImportReview> {
    let (file, name) = open(path, name).await?;
    let store = inventory.home.snapshots();
    blocking(move || {
        Ok(ImportReview {
            snapshot: SnapshotView::new(&name, &file.manifest),
            blocker: store.check_import(&file, &name).err(),
            checksum: file.checksum.sha256,
        })
    })
    .await
}

/// Makes a file's snapshot one of this home's.
pub async fn import(
    inventory: &Inventory,
    path: &Path,
    name: Option<&str>,
    checksum: Option<&str>,
    progress: impl FnMut(u8) -> Result<()> + Send + 'static,
) -> Result<SnapshotView> {
    let (file, name) = open(path, name).await?;
    if checksum.is_some_and(|reviewed| reviewed != file.checksum.sha256) {
        return Err(Error::new(
            Code::StalePlan,
            format!("{} has changed since you looked at it.", path.display()),
        )
        .remedy("Nothing was imported. Look at it again."));
    }
    let (store, destination) = (inventory.home.snapshots(), name.clone());
    blocking(move || store.import(file, &destination, progress)).await?;
    inventory.store.signal_change();
    inventory.snapshot(&name)
}

/// Opens a file, and returns it with the name that its snapshot is to get.
async fn open(path: &Path, name: Option<&str>) -> Result<(SnapshotFile, String)> {
    let path = path.to_owned();
    let file = blocking(move || SnapshotFile::open(&path)).await?;
    let name = name.unwrap_or(&file.name).to_owned();
    Ok((file, name))
}
