//! A snapshot that is being written, which gets its name only once it is whole.

use std::fs::File;
use std::path::{Path, PathBuf};

use skerry_core::error::LogError;
use skerry_core::{Code, Error, Result};
use skerry_files::{create_private_folder, remove_folder, write_private};
use tempfile::TempDir;

use crate::archive::{self, ArchiveWriter};
use crate::manifest::Manifest;

pub(crate) const MANIFEST: &str = "manifest.json";
/// No snapshot's name begins with a dot.
const PREFIX: &str = ".draft-";
/// The file that a draft's owner keeps locked, and the folder beside it that becomes the snapshot.
const LOCK: &str = "lock";
const CONTENT: &str = "content";

/// A snapshot that is being written. Dropping it removes it.
pub struct Draft {
    // It is closed first, since Windows removes no file that is open.
    _lock: File,
    folder: TempDir,
    destination: PathBuf,
}

impl Draft {
    /// Makes a draft beside `destination`, and removes those that killed processes have left there.
    pub(crate) fn begin(root: &Path, destination: PathBuf) -> Result<Self> {
        create_private_folder(root)?;
        // No other process may see the new draft before it is locked.
        let _turn = remove_abandoned(root)?;
        let failed = |error| Error::file("write in", root, error);
        let folder = TempDir::with_prefix_in(PREFIX, root).map_err(failed)?;
        let lock = File::create(folder.path().join(LOCK)).map_err(failed)?;
        lock.lock().map_err(failed)?;
        Ok(Self { _lock: lock, folder, destination })
    }

    /// Returns the folder that becomes the snapshot.
    fn content(&self) -> PathBuf {
        self.folder.path().join(CONTENT)
    }

    /// Begins the archive of the node in a slot.
    pub fn archive(&self, slot: u8) -> Result<ArchiveWriter> {
        create_private_folder(&self.content())?;
        ArchiveWriter::create(self.content().join(archive::file_name(slot)))
    }

    /// Makes the draft a snapshot, unless one has taken its name in the meantime.
    pub fn commit(self, manifest: &Manifest) -> Result<()> {
        create_private_folder(&self.content())?;
        write_private(&self.content().join(MANIFEST), format!("{:#}\n", serde_json::json!(manifest)))?;
        std::fs::rename(self.content(), &self.destination).map_err(|error| {
            if self.destination.exists() {
                name_taken(&self.destination.file_name().unwrap_or_default().to_string_lossy())
            } else {
                Error::file("write", &self.destination, error)
            }
        })
    }
}

/// Removes the drafts that killed processes have left. Returns the lock that keeps others from doing the same.
pub(crate) fn remove_abandoned(root: &Path) -> Result<File> {
    let failed = |error| Error::file("write in", root, error);
    let turn = File::create(root.join(".lock")).map_err(failed)?;
    turn.lock().map_err(failed)?;
    for entry in root.read_dir().map_err(failed)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_abandoned(&entry.path()) {
            remove_folder(&entry.path()).or_log("removing an unfinished snapshot");
        }
    }
    Ok(turn)
}

/// Removes a snapshot's folder, which needs no room on the disk. It first becomes an abandoned draft, so it is gone
/// at once, and a removal that is cut short is finished later.
pub(crate) fn discard(root: &Path, folder: &Path) -> Result<()> {
    let _turn = remove_abandoned(root)?;
    let discarded = root.join(format!("{PREFIX}deleted"));
    std::fs::rename(folder, &discarded).map_err(|error| Error::file("remove", folder, error))?;
    remove_folder(&discarded)
}

fn is_abandoned(folder: &Path) -> bool {
    File::open(folder.join(LOCK)).ok().is_none_or(|lock| lock.try_lock().is_ok())
}

pub(crate) fn name_taken(name: &str) -> Error {
    Error::new(Code::Invalid, format!("A snapshot called {name} already exists."))
        .remedy(format!("Choose another name, or remove it with `skerry snapshot delete {name}`."))
}
