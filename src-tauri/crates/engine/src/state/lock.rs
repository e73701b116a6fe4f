//! OS file locks, which a crash frees.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use skerry_core::error::LogError;
use skerry_core::{Error, Result};
use skerry_files::create_private_folder;

use crate::host::platform::CAN_REMOVE_OPEN_FILES;
use crate::state::home::Home;

/// A reader that looks for interrupted operations holds a free lock for an instant, so a writer tries this often.
pub const LOCK_ATTEMPTS: u32 = 15;
/// The time between two of the [`LOCK_ATTEMPTS`].
pub const LOCK_INTERVAL: Duration = Duration::from_millis(20);

/// A lock that is held until it is dropped.
///
/// The lock with a cluster's name is the right to change that cluster. A lock whose name has a dot shows that a
/// process, such as a claimer or a `skerry run`, is still alive.
pub struct Lock {
    path: PathBuf,
    _file: same_file::Handle,
}

impl Lock {
    /// Takes the lock, or returns `None` if somebody else holds it.
    pub fn try_take(home: &Home, name: &str) -> Result<Option<Self>> {
        create_private_folder(&home.locks_folder())?;
        Self::try_take_file(home.lock_file(name))
    }

    /// Takes a lock whose name is new. It may need several tries, since [`Self::is_held`] takes it for an instant.
    pub fn take_new(home: &Home, name: &str) -> Result<Self> {
        loop {
            if let Some(lock) = Self::try_take(home, name)? {
                return Ok(lock);
            }
        }
    }

    /// Returns whether somebody holds the lock. A lock that cannot be checked counts as held.
    pub fn is_held(home: &Home, name: &str) -> bool {
        !matches!(Self::try_take(home, name).or_debug("checking a lock"), Some(Some(_)))
    }

    /// Takes the lock on the file at `path`, or returns `None` if somebody else holds it.
    pub fn try_take_file(path: PathBuf) -> Result<Option<Self>> {
        let failed = |error| Error::file("lock", &path, error);
        loop {
            let file = File::create(&path).map_err(failed)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
            // The last holder may have removed the file after it was opened here.
            let held = same_file::Handle::from_file(file).map_err(failed)?;
            if same_file::Handle::from_path(&path).is_ok_and(|current| current == held) {
                return Ok(Some(Self { path, _file: held }));
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that stays does no harm.
        if CAN_REMOVE_OPEN_FILES {
            std::fs::remove_file(&self.path).or_debug("removing a lock file");
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    use super::*;

    #[test]
    fn has_one_holder_at_a_time_and_leaves_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let (home, _) = Home::open(folder.path().into()).unwrap();
        let holders = AtomicU32::new(0);
        let turns = AtomicU32::new(0);
        let contend = || {
            while turns.load(SeqCst) < 500 {
                let Some(_lock) = Lock::try_take(&home, "demo").unwrap() else { continue };
                assert_eq!(holders.fetch_add(1, SeqCst), 0);
                std::thread::yield_now();
                turns.fetch_add(1, SeqCst);
                holders.fetch_sub(1, SeqCst);
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(contend);
            }
        });
        assert!(!home.lock_file("demo").exists());
    }
}
