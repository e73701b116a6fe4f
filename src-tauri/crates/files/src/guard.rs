//! Keeps the paths that users name away from Skerry's database.
//!
//! When a process closes any descriptor of a file, POSIX drops all of that process's locks on it, SQLite's
//! included. Even reading the database by another name would therefore let other processes discard its log.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use crate::platform::is_same_file;

/// The files that are refused. The list belongs to the process, as the locks do.
static PROTECTED: RwLock<Vec<PathBuf>> = RwLock::new(Vec::new());
/// The longest chain of symbolic links that is followed. Linux gives up after as many.
const MAX_LINKS: usize = 40;

/// The payload of the `io::Error` with which [`guard`] refuses a path.
#[derive(Debug)]
struct ProtectedFile;

impl std::fmt::Display for ProtectedFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("it is part of Skerry's own database")
    }
}

impl std::error::Error for ProtectedFile {}

/// Makes [`guard`] refuse this SQLite database and the files that SQLite keeps beside it.
pub fn protect_database(database: &Path) {
    let mut protected = PROTECTED.write().unwrap_or_else(PoisonError::into_inner);
    // SQLite puts its other files beside the target of a link.
    for database in [database.to_owned(), follow_links(database)] {
        for suffix in ["", "-wal", "-shm", "-journal"] {
            let mut name = database.clone().into_os_string();
            name.push(suffix);
            if !protected.iter().any(|known| *known == name) {
                protected.push(name.into());
            }
        }
    }
}

/// Refuses a path that leads to a protected file, through symbolic and hard links too, or that would create one.
/// Call it before anything else opens a path that a user has named.
pub fn guard(path: &Path) -> io::Result<()> {
    let protected = PROTECTED.read().unwrap_or_else(PoisonError::into_inner);
    let is_protected = if path.exists() {
        protected.iter().any(|own| is_same_file(own, path))
    } else {
        let path = follow_links(path);
        protected.iter().any(|own| is_same_entry(own, &path))
    };
    if is_protected { Err(io::Error::new(io::ErrorKind::InvalidInput, ProtectedFile)) } else { Ok(()) }
}

/// Returns whether the error is a refusal by [`guard`].
pub fn is_own_state(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<ProtectedFile>())
}

/// Opens a file that a user has named, unless [`guard`] refuses it.
pub fn open(path: impl AsRef<Path>) -> io::Result<File> {
    guard(path.as_ref())?;
    File::open(path)
}

/// Returns the bytes of a file that a user has named, unless [`guard`] refuses it.
pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    open(path)?.read_to_end(&mut content)?;
    Ok(content)
}

/// Returns the text of a file that a user has named, unless [`guard`] refuses it.
pub fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    io::read_to_string(open(path)?)
}

/// Returns the path at the end of a chain of links. Unlike `canonicalize`, it also works if the last link dangles.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else { break };
        path = folder_of(&path).join(target);
    }
    path
}

/// Compares files that need not exist. Case is ignored, since some file systems ignore it.
fn is_same_entry(one: &Path, other: &Path) -> bool {
    one.file_name().zip(other.file_name()).is_some_and(|(one, other)| one.eq_ignore_ascii_case(other))
        && is_same_file(folder_of(one), folder_of(other))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
