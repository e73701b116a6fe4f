//! The file in which new content is prepared before it is renamed into place.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::paths::{remove_leftover, with_suffix};
use super::platform;

/// Lens and its forks skip files with this ending, and would list their clusters twice otherwise.
const SUFFIX: &str = ".skerry~";

/// A private file on its way to another name. Its own name is fixed, so the next write clears what a crash left.
pub struct TemporaryFile {
    path: PathBuf,
    file: File,
}

impl TemporaryFile {
    /// Writes the bytes to a new file beside `destination`.
    pub fn write(destination: &Path, bytes: &[u8]) -> io::Result<Self> {
        let path = with_suffix(destination, SUFFIX);
        remove_leftover(&path);
        let file = platform::private_file().write(true).create_new(true).open(&path)?;
        let mut temporary = Self { path, file };
        temporary.file.write_all(bytes)?;
        temporary.file.sync_all()?;
        Ok(temporary)
    }

    /// Gives the file the original's owner and group.
    pub fn copy_owner(&self, original: &Metadata) -> io::Result<()> {
        platform::copy_owner(&self.file, original)
    }

    /// Gives the file the original's owner and permissions. It fails where a new file could not stand in for the
    /// original, as when that has hard links.
    pub fn copy_metadata(&self, original: &Metadata) -> io::Result<()> {
        if platform::has_hard_links(original) {
            return Err(ErrorKind::Unsupported.into());
        }
        self.copy_owner(original)?;
        self.file.set_permissions(original.permissions())
    }

    /// Moves the file into place.
    pub fn rename_to(self, path: &Path) -> io::Result<()> {
        std::fs::rename(&self.path, path)
    }
}

impl Drop for TemporaryFile {
    fn drop(&mut self) {
        remove_leftover(&self.path);
    }
}
