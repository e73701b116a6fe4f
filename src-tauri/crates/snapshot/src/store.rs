//! The folder of a home's snapshots.

use std::fs::{File, TryLockError};
use std::io::{self, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skerry_core::spec::values::names::check_snapshot_name;
use skerry_core::{Code, Error, Result};

use crate::archive::{self, ArchiveReader, BUFFER_BYTES};
use crate::draft::{self, Draft, MANIFEST};
use crate::manifest::{FORMAT, Manifest, SavedNode};

/// The snapshots of one home.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

/// A snapshot that is being read. It cannot be deleted for as long as this exists.
pub struct Snapshot {
    /// The name by which the user knows it.
    pub name: String,
    /// What it holds.
    pub manifest: Manifest,
    folder: PathBuf,
    _lock: File,
}

impl Store {
    /// Stands for the snapshots in a folder, which need not exist yet.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Returns the names of the snapshots in order, damaged ones included.
    pub fn names(&self) -> Result<Vec<String>> {
        let entries = match self.root.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|error| Error::file("read", &self.root, error))?,
        };
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(|name| check_snapshot_name(name).is_ok()).collect();
        names.sort();
        Ok(names)
    }

    /// Returns what a snapshot holds, without keeping it from being deleted.
    pub fn manifest(&self, name: &str) -> Result<Manifest> {
        let text = std::fs::read_to_string(self.existing_folder(name)?.join(MANIFEST));
        parse(name, &text.map_err(|cause| damaged(name, cause))?)
    }

    /// Opens a snapshot. Its archives are checked only as they are read.
    pub fn open(&self, name: &str) -> Result<Snapshot> {
        let folder = self.existing_folder(name)?;
        let lock = File::open(folder.join(MANIFEST)).map_err(|cause| damaged(name, cause))?;
        lock.lock_shared().map_err(|error| Error::file("lock", &folder, error))?;
        let text = io::read_to_string(&lock).map_err(|cause| damaged(name, cause))?;
        Ok(Snapshot { name: name.into(), manifest: parse(name, &text)?, folder, _lock: lock })
    }

    /// Fails unless there is such a snapshot, whether it can be read or not.
    pub fn require(&self, name: &str) -> Result<()> {
        self.existing_folder(name).map(drop)
    }

    /// Fails unless a new snapshot could have this name.
    pub fn check_free(&self, name: &str) -> Result<()> {
        if self.folder(name)?.exists() { Err(draft::name_taken(name)) } else { Ok(()) }
    }

    /// Begins a new snapshot.
    pub fn begin(&self, name: &str) -> Result<Draft> {
        self.check_free(name)?;
        Draft::begin(&self.root, self.folder(name)?)
    }

    /// Removes a snapshot, even a damaged one, unless it is being read.
    pub fn delete(&self, name: &str) -> Result<()> {
        let folder = self.existing_folder(name)?;
        if let Ok(manifest) = File::open(folder.join(MANIFEST))
            && let Err(TryLockError::WouldBlock) = manifest.try_lock()
        {
            return Err(Error::new(Code::Busy, format!("The snapshot {name} is being read."))
                .remedy("Wait until that has ended, and try again."));
        }
        draft::discard(&self.root, &folder)
    }

    /// Removes what saves, imports and deletions have left when their processes were killed.
    pub fn remove_unfinished(&self) -> Result<()> {
        if self.root.exists() {
            draft::remove_abandoned(&self.root)?;
        }
        Ok(())
    }

    /// Returns whether a file at this path would be among the snapshots' own.
    pub(crate) fn contains(&self, path: &Path) -> bool {
        let real_path = path.ancestors().find_map(|known| known.canonicalize().ok());
        real_path.zip(self.root.canonicalize().ok()).is_some_and(|(path, root)| path.starts_with(root))
    }

    /// Returns the room that is left on the disk that holds the snapshots.
    pub fn free_bytes(&self) -> Result<u64> {
        let folder = self.root.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        fs4::available_space(folder).map_err(|error| Error::file("measure the free space of", folder, error))
    }

    fn folder(&self, name: &str) -> Result<PathBuf> {
        check_snapshot_name(name)
            .map_err(|error| Error::new(Code::Invalid, error.message).remedy(error.remedy))?;
        Ok(self.root.join(name))
    }

    fn existing_folder(&self, name: &str) -> Result<PathBuf> {
        Some(self.folder(name)?).filter(|folder| folder.exists()).ok_or_else(|| {
            Error::new(Code::NotFound, format!("There is no snapshot called {name}."))
                .remedy("`skerry snapshot list` shows those that there are.")
        })
    }
}

impl Snapshot {
    /// Begins to read a node's archive. [`Self::damaged`] explains an error of the reader.
    pub fn archive(&self, node: &SavedNode) -> Result<ArchiveReader> {
        let file = File::open(self.folder.join(archive::file_name(node.slot)));
        Ok(ArchiveReader::new(file.map_err(|cause| self.damaged(cause))?, node.archive.clone()))
    }

    /// Reads every archive, and fails if one is not what was written.
    pub fn verify(&self) -> Result<()> {
        for node in &self.manifest.nodes {
            let mut archive = BufReader::with_capacity(BUFFER_BYTES, self.archive(node)?);
            io::copy(&mut archive, &mut io::sink()).map_err(|cause| self.damaged(cause))?;
        }
        Ok(())
    }

    /// Returns the error for an archive that could not be read.
    pub fn damaged(&self, cause: io::Error) -> Error {
        damaged(&self.name, cause)
    }
}

fn damaged(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Storage, format!("The snapshot {name} is damaged: {cause}."))
        .remedy("Delete it, and save or import it again.")
}

fn parse(name: &str, text: &str) -> Result<Manifest> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    // Only the line is kept of serde's error, whose message could quote a secret.
    let unreadable = |error: serde_json::Error| {
        damaged(name, format!("line {} of its manifest cannot be read", error.line()))
    };
    if serde_json::from_str::<Versioned>(text).map_err(unreadable)?.format > FORMAT {
        return Err(Error::new(
            Code::EngineUnsupported,
            format!("A newer Skerry has saved the snapshot {name}."),
        )
        .remedy("Update Skerry."));
    }
    serde_json::from_str(text).map_err(unreadable)
}
