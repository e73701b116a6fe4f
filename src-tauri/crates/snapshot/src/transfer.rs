//! Exports a snapshot to a file, and imports one from a file.
//!
//! Both tell `progress` how many percent are done after each mebibyte. If that returns an error, they stop with it,
//! and leave nothing behind.

use std::io::{Read, Write};
use std::path::Path;

use skerry_core::spec::values::{ByteSize, MIB};
use skerry_core::{Code, Error, Result};

use crate::archive::BUFFER_BYTES;
use crate::file::{self, SnapshotFile};
use crate::store::Store;

/// The room that an import leaves, since the database is on the same disk.
const SPARE_BYTES: u64 = 16 * MIB;

impl Store {
    /// Writes a snapshot to a file that only its owner can read, whole or not at all. Returns the file's length.
    pub fn export(&self, name: &str, path: &Path, progress: impl FnMut(u8) -> Result<()>) -> Result<u64> {
        let snapshot = self.open(name)?;
        if self.contains(path) {
            let message = format!("Could not write {}: Skerry keeps its snapshots there.", path.display());
            return Err(Error::new(Code::FileRefused, message).remedy("Choose another folder."));
        }
        let head = file::head(name, &snapshot.manifest).map_err(|reason| {
            Error::new(Code::Invalid, format!("The snapshot {name} could not be imported again: {reason}."))
                .remedy("Save the cluster again, and export that snapshot.")
        })?;
        let mut meter = Meter { done: 0, total: snapshot.manifest.bytes(), progress };
        let mut buffer = vec![0; BUFFER_BYTES];
        file::write(path, &head, |frame| {
            for node in &snapshot.manifest.nodes {
                let mut archive = snapshot.archive(node)?;
                while let count @ 1.. = archive.read(&mut buffer).map_err(|cause| snapshot.damaged(cause))? {
                    frame.write_all(&buffer[..count]).map_err(|error| Error::file("write", path, error))?;
                    meter.add(count)?;
                }
            }
            Ok(())
        })
    }

    /// Fails unless the file's snapshot could get this name, and the disk has room for it.
    pub fn check_import(&self, file: &SnapshotFile, name: &str) -> Result<()> {
        self.check_free(name)?;
        self.remove_unfinished()?;
        let (needed, free) = (file.manifest.bytes(), self.free_bytes()?.saturating_sub(SPARE_BYTES));
        if needed > free {
            let (needed, free) = (ByteSize(needed.min(u64::MAX - MIB)).rounded(), ByteSize(free).rounded());
            let message = format!("The snapshot takes {needed}, and the disk has room for {free}.");
            return Err(Error::new(Code::HostUnfit, message)
                .remedy("Free some space, for instance with `skerry prune` or `skerry snapshot delete`."));
        }
        Ok(())
    }

    /// Makes the file's snapshot one of this home's, under `name`, once all of it has matched its checksums.
    pub fn import(
        &self,
        mut file: SnapshotFile,
        name: &str,
        progress: impl FnMut(u8) -> Result<()>,
    ) -> Result<()> {
        self.check_import(&file, name)?;
        let draft = self.begin(name)?;
        let mut meter = Meter { done: 0, total: file.manifest.bytes(), progress };
        let mut buffer = vec![0; BUFFER_BYTES];
        for node in file.manifest.nodes.clone() {
            let mut archive = draft.archive(node.slot)?;
            let mut left = node.archive.bytes;
            while left > 0 {
                let chunk = &mut buffer[..left.min(BUFFER_BYTES as u64) as usize];
                file.read_exact(chunk)?;
                archive.write_all(chunk).map_err(|error| Error::file("write", archive.path(), error))?;
                left -= chunk.len() as u64;
                meter.add(chunk.len())?;
            }
            if archive.finish()? != node.archive {
                return Err(file.mismatch());
            }
        }
        draft.commit(&file.finish()?)
    }
}

/// Turns the bytes that have passed into percent.
struct Meter<F> {
    done: u64,
    total: u64,
    progress: F,
}

impl<F: FnMut(u8) -> Result<()>> Meter<F> {
    fn add(&mut self, bytes: usize) -> Result<()> {
        self.done += bytes as u64;
        (self.progress)((self.done.saturating_mul(100) / self.total.max(1)).min(100) as u8)
    }
}
