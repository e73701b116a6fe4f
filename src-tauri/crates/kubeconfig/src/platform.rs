//! What differs between operating systems about who may read a file.

use std::fs::{File, Metadata, OpenOptions};
use std::path::Path;

#[cfg(unix)]
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

#[cfg(not(unix))]
pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

#[cfg(unix)]
pub fn has_other_names(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(not(unix))]
pub fn has_other_names(_: &Metadata) -> bool {
    false
}

#[cfg(unix)]
pub fn copy_owner(file: &File, original: &Metadata) -> std::io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    std::os::unix::fs::fchown(file, Some(original.uid()), Some(original.gid()))
}

/// Windows' access lists cannot be copied from here, so its files are written in place.
#[cfg(not(unix))]
pub fn copy_owner(_: &File, _: &Metadata) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}

#[cfg(target_os = "linux")]
pub fn has_access_list(path: &Path) -> bool {
    rustix::fs::getxattr(path, "system.posix_acl_access", &mut [0u8; 0]).is_ok()
}

#[cfg(not(target_os = "linux"))]
pub fn has_access_list(_: &Path) -> bool {
    false
}
