//! An OS file lock, which a crash frees. Under a cluster's name it is the right to change that; a name with a
//! dot stands for a process that lives.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use skerry_core::{Error, Result};

use crate::home::{Home, make_private_folder};

pub struct Lock {
    path: PathBuf,
    _file: same_file::Handle,
}

impl Lock {
    /// `None` if someone else holds it.
    pub fn try_take(home: &Home, cluster: &str) -> Result<Option<Self>> {
        let path = home.lock_file(cluster);
        make_private_folder(path.parent().unwrap_or(&home.root))?;
        Self::try_take_file(path)
    }

    /// For a lock whose name is new. A look at whether it is held takes it for an instant.
    pub fn take_new(home: &Home, name: &str) -> Result<Self> {
        loop {
            if let Some(lock) = Self::try_take(home, name)? {
                return Ok(lock);
            }
        }
    }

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
        if crate::platform::CAN_REMOVE_OPEN_FILES {
            std::fs::remove_file(&self.path).ok();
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
        let (holders, turns) = (AtomicU32::new(0), AtomicU32::new(0));
        let contend = || {
            while turns.load(SeqCst) < 500 {
                let Some(_lock) = Lock::try_take(&home, "demo").unwrap() else { continue };
                assert_eq!(holders.fetch_add(1, SeqCst), 0);
                std::thread::yield_now();
                turns.fetch_add(1, SeqCst);
                holders.fetch_sub(1, SeqCst);
            }
        };
        std::thread::scope(|scope| drop([(); 4].map(|()| scope.spawn(contend))));
        assert!(!home.lock_file("demo").exists());
    }
}
