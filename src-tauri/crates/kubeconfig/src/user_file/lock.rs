//! The lock that kubectl and other users of client-go respect: the file `PATH.lock`, which exists while someone writes.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use skerry_core::spec::values::Seconds;
use skerry_core::{Code, Error, Result};

use super::paths::{in_real_folder, is_special, remove_leftover, resolve, with_suffix};
use super::platform;

const SUFFIX: &str = ".lock";
/// Other programs leave their lock empty. Skerry signs its own and holds an OS lock on it, so it can recognise one
/// that a crash of its own left behind.
const SIGNATURE: &[u8] = b"skerry\n";
/// No writer needs this long, so a lock that is older is not worth waiting for.
const STALE_AFTER: Duration = Duration::from_secs(3);
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(3);

/// Locks the files in a fixed order, so that two writers never wait for each other. A link and its target are both
/// locked, since kubectl locks only the link.
pub fn lock(paths: &[PathBuf]) -> Result<Vec<Lock>> {
    let files = paths.iter().filter(|path| !is_special(path));
    let mut names: Vec<_> = files.flat_map(|path| [in_real_folder(path), resolve(path)]).collect();
    names.sort();
    names.dedup();
    names.iter().filter_map(|name| Lock::take(name).transpose()).collect()
}

/// Returns whether any program holds the file's lock.
pub fn is_locked(path: &Path) -> bool {
    with_suffix(path, SUFFIX).exists()
}

/// The lock on one file. Dropping it releases it.
pub struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    /// Waits for the lock. It returns `None` if the folder is missing or closed to this user, since no other program
    /// of theirs can lock the file then either.
    fn take(locked: &Path) -> Result<Option<Self>> {
        let path = with_suffix(locked, SUFFIX);
        let started = Instant::now();
        loop {
            match Self::create(&path) {
                Ok(lock) => return Ok(Some(lock)),
                Err(error) => match error.kind() {
                    ErrorKind::AlreadyExists => {}
                    ErrorKind::NotFound | ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                        return Ok(None);
                    }
                    _ => return Err(Error::file("lock", locked, error)),
                },
            }
            // The holder may release the lock at any moment, so failing to read it is ordinary.
            let is_skerrys = recognise_and_clear(&path).unwrap_or(false);
            let age = age_of(&path).unwrap_or_default();
            if started.elapsed() > LOCK_TIMEOUT || (age > STALE_AFTER && !is_skerrys) {
                let age = Seconds(age.as_secs().try_into().unwrap_or(u32::MAX));
                let message =
                    format!("{} is locked by {}, which is {age} old.", locked.display(), path.display());
                return Err(Error::new(Code::Busy, message).remedy(
                    "Nothing was changed. If no other program is writing the file, a crash left the lock behind: \
                     check that the file is whole, and remove the lock.",
                ));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn create(path: &Path) -> io::Result<Self> {
        let sign = |file: &mut File| file.lock().and_then(|()| file.write_all(SIGNATURE));
        // The file is signed before it gets its name where that is possible, since a kill in between would leave a
        // lock that looks like another program's.
        let file = match platform::create_filled(path, sign) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                let mut file = OpenOptions::new().write(true).create_new(true).open(path)?;
                // On a file system without OS locks, the lock stays unsigned.
                if let Err(error) = sign(&mut file) {
                    tracing::debug!(path = %path.display(), %error, "could not sign a lock");
                }
                file
            }
            result => result?,
        };
        Ok(Self { path: path.into(), _file: file })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        remove_leftover(&self.path);
    }
}

fn age_of(path: &Path) -> Option<Duration> {
    path.symlink_metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// Returns whether the lock is Skerry's, and removes it if its process has gone.
fn recognise_and_clear(path: &Path) -> io::Result<bool> {
    if path.symlink_metadata()?.len() != SIGNATURE.len() as u64 {
        return Ok(false);
    }
    let mut file = File::open(path)?;
    if file.try_lock().is_err() {
        return Ok(true);
    }
    let mut content = Vec::new();
    file.read_to_end(&mut content)?;
    let held = same_file::Handle::from_file(file)?;
    if content == SIGNATURE && held == same_file::Handle::from_path(path)? {
        std::fs::remove_file(path)?;
        tracing::info!(path = %path.display(), "removed a lock that an earlier process left behind");
    }
    Ok(content == SIGNATURE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg_attr(not(target_os = "linux"), ignore = "only Linux can fill a file before it has a name")]
    fn no_kill_could_find_a_lock_unsigned() {
        let folder = tempfile::tempdir().unwrap();
        let locked = folder.path().join("config");
        let lock = folder.path().join("config.lock");
        let writer = std::thread::spawn(move || (0..5000).all(|_| Lock::take(&locked).unwrap().is_some()));
        while !writer.is_finished() {
            assert_ne!(lock.metadata().ok().map(|lock| lock.len()), Some(0));
        }
        assert!(writer.join().unwrap());
    }
}
