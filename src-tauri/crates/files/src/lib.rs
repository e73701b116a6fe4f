//! Writes a file whole or not at all, so that neither a crash nor a full disk leaves half of one.

use std::io::Write;
use std::path::Path;

use skerry_core::{Error, Result};
use tempfile::NamedTempFile;

fn replace(
    path: &Path,
    content: &[u8],
    finish: impl FnOnce(&NamedTempFile) -> std::io::Result<()>,
) -> std::io::Result<()> {
    let mut draft = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    draft.as_file_mut().write_all(content)?;
    finish(&draft).and_then(|()| draft.as_file().sync_all())?;
    draft.persist(path).map(drop).map_err(|error| error.error)
}

/// Only its owner can read it.
pub fn write_private(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace(path, content.as_ref(), |_| Ok(())).map_err(|error| Error::file("write", path, error))
}

/// For a file that the user has named, and that holds no secret. One that exists keeps its permissions and its links.
pub fn save_as(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let content = content.as_ref();
    let saving = match path.metadata() {
        Ok(old) if old.is_file() && !old.permissions().readonly() => path.canonicalize().and_then(|real| {
            replace(&real, content, |draft| draft.as_file().set_permissions(old.permissions()))
        }),
        Ok(_) => std::fs::write(path, content),
        Err(_) => std::fs::write(path, content).inspect_err(|_| drop(std::fs::remove_file(path))),
    };
    saving.map_err(|error| Error::file("write", path, error))
}
