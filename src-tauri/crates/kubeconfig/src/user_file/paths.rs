//! Finds the file behind a path, and names the files that go beside it.

use std::path::{Path, PathBuf};

/// The longest chain of symbolic links that is followed. Linux gives up after as many.
const MAX_LINKS: usize = 40;

/// Appends the suffix to the file's name.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Returns the file that a write to `path` reaches, whether or not it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let last = std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last();
    in_real_folder(&last.unwrap_or_default())
}

/// Resolves the links in the path's folder, but not the file itself.
pub fn in_real_folder(path: &Path) -> PathBuf {
    let real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    real().unwrap_or_else(|| path.into())
}

/// Returns whether the path leads to something other than an ordinary file, such as a device.
pub fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// Removes a file of Skerry's own that may be left over. A failure does no harm, and is only logged.
pub fn remove_leftover(path: &Path) {
    if let Err(error) = std::fs::remove_file(path)
        && error.kind() != std::io::ErrorKind::NotFound
    {
        tracing::warn!(path = %path.display(), %error, "could not remove a leftover file");
    }
}
