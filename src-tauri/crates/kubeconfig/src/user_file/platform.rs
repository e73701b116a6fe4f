//! What differs between operating systems about making a file, and who may read it.

use std::fs::{File, Metadata, OpenOptions};
use std::path::Path;

/// Returns options that create a file which only its owner can read.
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

/// Returns whether the file has more than one name, so that replacing it would separate them.
#[cfg(unix)]
pub fn has_hard_links(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(not(unix))]
pub fn has_hard_links(_: &Metadata) -> bool {
    false
}

/// Gives the file the original's owner and group.
#[cfg(unix)]
pub fn copy_owner(file: &File, original: &Metadata) -> std::io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    std::os::unix::fs::fchown(file, Some(original.uid()), Some(original.gid()))
}

/// Always fails, since Windows' access lists cannot be copied from here. Its files are therefore written in place.
#[cfg(not(unix))]
pub fn copy_owner(_: &File, _: &Metadata) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}

/// Returns whether the file has a POSIX access list, which a replacement would lose.
#[cfg(target_os = "linux")]
pub fn has_access_list(path: &Path) -> bool {
    rustix::fs::getxattr(path, "system.posix_acl_access", &mut [0u8; 0]).is_ok()
}

#[cfg(not(target_os = "linux"))]
pub fn has_access_list(_: &Path) -> bool {
    false
}

/// Creates a file that gets its name only once it has been filled. It fails if the name is taken.
#[cfg(target_os = "linux")]
pub fn create_filled(path: &Path, fill: fn(&mut File) -> std::io::Result<()>) -> std::io::Result<File> {
    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};
    use std::os::fd::AsRawFd;
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let mut file = File::from(open(Path::new(".").join(path).with_file_name(""), flags, Mode::from(0o666))?);
    fill(&mut file)?;
    linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, path, AtFlags::SYMLINK_FOLLOW)?;
    Ok(file)
}

#[cfg(not(target_os = "linux"))]
pub fn create_filled(_: &Path, _: fn(&mut File) -> std::io::Result<()>) -> std::io::Result<File> {
    Err(std::io::ErrorKind::Unsupported.into())
}
