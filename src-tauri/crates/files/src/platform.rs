//! What differs between operating systems.

use std::ffi::OsStr;
use std::fs::DirBuilder;
use std::path::Path;
use std::process::Command;

/// Returns a builder of folders that only their owner can enter. On Windows, a folder inherits the profile's access rules.
pub(crate) fn private_folder_builder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true);
    builder
}

/// Returns a command for a program that works unseen. With `Command::new`, Windows opens a console for each program
/// that the app or the keeper starts. `tokio::process::Command::from` makes the command asynchronous.
pub fn background_command(program: impl AsRef<OsStr>) -> Command {
    #[cfg_attr(not(windows), expect(unused_mut))]
    let mut command = Command::new(program);
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    command
}

/// The identity of the file that a path led to when it was looked at.
#[cfg(unix)]
#[derive(Debug, PartialEq, Eq)]
pub struct FileId {
    device: u64,
    inode: u64,
}

#[cfg(unix)]
impl FileId {
    /// Identifies the file without opening it, since closing it again would drop this process's locks.
    pub fn of(path: &Path) -> std::io::Result<Self> {
        use std::os::unix::fs::MetadataExt;
        path.metadata().map(|metadata| Self { device: metadata.dev(), inode: metadata.ino() })
    }
}

/// The identity of the file that a path led to when it was looked at.
#[cfg(windows)]
#[derive(Debug, PartialEq, Eq)]
pub struct FileId(same_file::Handle);

#[cfg(windows)]
impl FileId {
    /// Opens the file to identify it. That is safe on Windows, where a lock belongs to the handle that took it.
    pub fn of(path: &Path) -> std::io::Result<Self> {
        same_file::Handle::from_path(path).map(Self)
    }
}

/// Returns whether both paths lead to one file. It is safe for a path that a user has named.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    FileId::of(one).is_ok_and(|one| FileId::of(other).is_ok_and(|other| one == other))
}
