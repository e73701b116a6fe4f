//! Writes a file whole or not at all, so that a full disk does not leave half of one.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use skerry_core::{Code, Error, Result};
use tempfile::NamedTempFile;

use crate::guard::guard;
use crate::platform::private_folder_builder;

/// Replaces the file with one that only its owner can read.
pub fn write_private(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    guard_write(path)?;
    replace(path, content.as_ref(), None).map_err(|error| Error::file("write", path, error))
}

/// Writes a file that the user has named, and that holds no secret.
///
/// A file that exists keeps its permissions, and symbolic links to it still work. Where it cannot be replaced, as when
/// it is mounted on its own, it is written in place.
pub fn save_as(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    guard_write(path)?;
    let is_new = path.symlink_metadata().is_err();
    let result = replace_or_overwrite(path, content.as_ref());
    if result.is_err()
        && is_new
        && let Err(error) = std::fs::remove_file(path)
    {
        tracing::debug!(path = %path.display(), %error, "could not remove what a failed write left");
    }
    result.map_err(|error| Error::file("write", path, error))
}

/// Has `write` fill a file that the user has named, and that only its owner can read, whatever was there before.
/// Symbolic links to it still work.
pub fn save_private_as<T>(path: &Path, write: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    guard_write(path)?;
    // The rename would put a file in the place of a device or a pipe.
    if path.metadata().is_ok_and(|old| !old.is_file()) {
        let message = format!("Could not write {}: it is not a regular file.", path.display());
        return Err(Error::new(Code::FileRefused, message).remedy("Name a file."));
    }
    let real_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let failed = |error: io::Error| Error::file("write", path, error);
    let folder = real_path.parent().unwrap_or(Path::new("."));
    let mut temporary = NamedTempFile::with_prefix_in(".skerry-unfinished-", folder).map_err(failed)?;
    let written = write(temporary.as_file_mut())?;
    temporary.as_file().sync_all().map_err(failed)?;
    temporary.persist(&real_path).map_err(|error| failed(error.error))?;
    Ok(written)
}

/// Creates a folder that only its owner can enter, and any that are missing above it.
pub fn create_private_folder(path: &Path) -> Result<()> {
    private_folder_builder().create(path).map_err(|error| Error::file("create", path, error))
}

/// Removes a folder with everything in it. A missing folder is no error.
pub fn remove_folder(path: &Path) -> Result<()> {
    match std::fs::remove_dir_all(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::file("remove", path, error)),
        _ => Ok(()),
    }
}

fn replace_or_overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    if let Ok(old) = path.metadata()
        && old.is_file()
        && !old.permissions().readonly()
    {
        match path.canonicalize().and_then(|real_path| replace(&real_path, content, Some(old.permissions())))
        {
            Ok(()) => return Ok(()),
            // Writing in place would cut the file short.
            Err(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                return Err(error);
            }
            Err(error) => tracing::debug!(path = %path.display(), %error, "writing a file in place"),
        }
    }
    std::fs::write(path, content)
}

/// Writes a temporary file beside `path`, and renames it. Without `permissions`, only its owner can read it.
fn replace(path: &Path, content: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let mut temporary = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    temporary.as_file_mut().write_all(content)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(path).map_err(|error| error.error)?;
    Ok(())
}

fn guard_write(path: &Path) -> Result<()> {
    guard(path).map_err(|cause| {
        Error::new(Code::FileRefused, format!("Could not write {}: {cause}.", path.display()))
            .remedy("Choose another file.")
    })
}
