//! Writes and reads a node's archive, and takes its checksum on the way.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use skerry_core::{Error, Result};

use crate::manifest::Checksum;

/// Returns the name of the archive of the node in a slot.
pub(crate) fn file_name(slot: u8) -> String {
    format!("node-{slot}.tar")
}

/// How much of an archive is read at a time.
pub(crate) const BUFFER_BYTES: usize = 1 << 20;

/// The checksum of the bytes that have passed so far.
#[derive(Clone, Default)]
struct Tally {
    bytes: u64,
    digest: Sha256,
}

impl Tally {
    fn add(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.digest.update(bytes);
    }

    fn checksum(&self) -> Checksum {
        Checksum { bytes: self.bytes, sha256: hex::encode(self.digest.clone().finalize()) }
    }
}

/// An archive that is being written.
pub struct ArchiveWriter {
    file: File,
    path: PathBuf,
    tally: Tally,
}

impl ArchiveWriter {
    pub(crate) fn create(path: PathBuf) -> Result<Self> {
        skerry_files::write_private(&path, "")?;
        let file = File::options().write(true).open(&path);
        let file = file.map_err(|error| Error::file("write", &path, error))?;
        Ok(Self::new(file, path))
    }

    /// Writes on from where the file stands.
    pub(crate) fn new(file: File, path: PathBuf) -> Self {
        Self { file, path, tally: Tally::default() }
    }

    /// Returns the path to name in an error.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Waits until the archive is on the disk, and returns its checksum.
    pub fn finish(self) -> Result<Checksum> {
        self.file.sync_all().map_err(|error| Error::file("write", &self.path, error))?;
        Ok(self.tally.checksum())
    }
}

impl Write for ArchiveWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes)?;
        self.tally.add(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// An archive that is being read. If it is not what was written, its end is an error of the kind `InvalidData`.
pub struct ArchiveReader {
    file: File,
    expected: Checksum,
    tally: Tally,
}

impl ArchiveReader {
    /// Reads on from where the file stands.
    pub(crate) fn new(file: File, expected: Checksum) -> Self {
        Self { file, expected, tally: Tally::default() }
    }
}

impl Read for ArchiveReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.tally.add(&buffer[..count]);
        let has_ended = count == 0 && !buffer.is_empty();
        if self.tally.bytes > self.expected.bytes || (has_ended && self.tally.checksum() != self.expected) {
            return Err(io::Error::new(ErrorKind::InvalidData, "an archive does not match its checksum"));
        }
        Ok(count)
    }
}
