//! client-go's lock: the file `PATH.lock`, which exists while someone writes.

use std::fs::{File, OpenOptions};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use skerry_core::quantity::Span;
use skerry_core::{Code, Error, Result};

use crate::file::with_suffix;
use crate::platform;

/// Others leave their lock empty. Skerry signs its own and holds an OS lock on it, so it can tell one that a
/// crash of its own left behind.
const SIGNATURE: &[u8] = b"skerry\n";
/// No writer needs this long, so a lock that is older is not worth waiting for.
const STALE_AFTER: Duration = Duration::from_secs(3);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(3);

pub struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    /// `None` if the folder is missing or closed to this user: then nobody else of theirs can lock it either.
    pub fn take(locked: &Path) -> Result<Option<Self>> {
        let (path, started) = (with_suffix(locked, ".lock"), Instant::now());
        loop {
            match Self::create(&path).map_err(|error| (error.kind(), error)) {
                Ok(lock) => return Ok(Some(lock)),
                Err((ErrorKind::AlreadyExists, _)) => {}
                Err((
                    ErrorKind::NotFound | ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem,
                    _,
                )) => {
                    return Ok(None);
                }
                Err((_, error)) => return Err(Error::file("lock", locked, error)),
            }
            let is_live = is_held_by_skerry(&path);
            let age = path
                .symlink_metadata()
                .and_then(|lock| lock.modified())
                .ok()
                .and_then(|at| at.elapsed().ok());
            let age = age.unwrap_or_default();
            if started.elapsed() > LONGEST_WAIT || (age > STALE_AFTER && !is_live) {
                let age = Span(age.as_secs().try_into().unwrap_or(u32::MAX));
                let message =
                    format!("{} is locked by {}, which is {age} old.", locked.display(), path.display());
                return Err(Error::new(Code::Busy, message).remedy(
                    "Nothing was changed. If no other program is writing the file, a crash left the lock behind: \
                     check that the file is whole, and remove the lock.",
                ));
            }
            std::thread::sleep(PAUSE);
        }
    }

    fn create(path: &Path) -> std::io::Result<Self> {
        let sign = |file: &mut File| file.lock().and_then(|()| file.write_all(SIGNATURE));
        // Signed first where that is possible, since a kill in between leaves a lock that looks like another's.
        let file = match platform::create_filled(path, sign) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                let mut file = OpenOptions::new().write(true).create_new(true).open(path)?;
                // Without OS locks it stays unsigned.
                sign(&mut file).ok();
                file
            }
            outcome => outcome?,
        };
        Ok(Self { path: path.into(), _file: file })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        std::fs::remove_file(&self.path).ok();
    }
}

/// Removes a lock of Skerry's whose process has gone.
fn is_held_by_skerry(path: &Path) -> bool {
    let look = || -> std::io::Result<bool> {
        if path.symlink_metadata()?.len() != SIGNATURE.len() as u64 {
            return Ok(false);
        }
        let (mut file, mut content) = (File::open(path)?, Vec::new());
        if file.try_lock().is_err() {
            return Ok(true);
        }
        file.read_to_end(&mut content)?;
        let held = same_file::Handle::from_file(file)?;
        if content == SIGNATURE && held == same_file::Handle::from_path(path)? {
            std::fs::remove_file(path)?;
        }
        Ok(content == SIGNATURE)
    };
    look().unwrap_or(false)
}
