//! Holds the code that differs between operating systems.

use std::path::Path;

/// Returns whether this process may make files in the folder.
#[cfg(unix)]
pub fn is_writable(folder: &Path) -> bool {
    use rustix::fs::{Access, access};
    access(folder, Access::WRITE_OK | Access::EXEC_OK).is_ok()
}

/// Returns whether the folder exists. Only an attempt to write would tell what its access list allows.
#[cfg(not(unix))]
pub fn is_writable(folder: &Path) -> bool {
    folder.is_dir()
}
