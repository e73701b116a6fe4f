//! The size-capped log file, which the app and the keepers of a home share.
//!
//! The libraries for rotation assume one process, which keeps the file open and counts its own bytes. Here the file
//! is opened for each line instead, so no descriptor is held, and no process goes on writing to a rotated file.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::platform::{private_file_options, private_folder_builder};

/// The size at which the log file becomes the previous one, and a new one is begun.
pub const MAX_FILE_BYTES: u64 = 2 << 20;

const FOLDER: &str = "logs";
const CURRENT: &str = "skerry.log";
const PREVIOUS: &str = "skerry.1.log";
const ROTATION_LOCK: &str = "rotation.lock";

/// The log file of one home, together with its predecessor.
#[derive(Clone)]
pub struct LogFile {
    folder: PathBuf,
    max_bytes: u64,
}

impl LogFile {
    /// Names the log of `home` without touching the disk.
    pub fn in_home(home: &Path) -> Self {
        Self { folder: home.join(FOLDER), max_bytes: MAX_FILE_BYTES }
    }

    /// Names the log of `home` and makes its folder, since the first lines may come before the home is set up.
    pub fn create(home: &Path) -> Self {
        let log = Self::in_home(home);
        // There is nowhere to report this, and each line tries again.
        private_folder_builder().recursive(true).create(&log.folder).ok();
        log
    }

    /// Returns the files that exist, the older one first.
    pub fn existing_paths(&self) -> Vec<PathBuf> {
        let paths = [self.folder.join(PREVIOUS), self.folder.join(CURRENT)];
        paths.into_iter().filter(|path| path.is_file()).collect()
    }

    /// Appends a line, or drops it if the disk is full or read-only.
    pub fn append(&self, line: &str) {
        // The log is the place where a failure would be reported.
        self.try_append(&format!("{line}\n")).ok();
    }

    fn try_append(&self, text: &str) -> io::Result<()> {
        if self.size() >= self.max_bytes {
            let rotation = self.rotate();
            // Another process may be rotating right now, so there is some slack. Beyond that the cap comes first.
            if self.size() >= self.max_bytes + self.max_bytes / 8 {
                return rotation;
            }
        }
        // One write in append mode is not interleaved with those of other processes.
        self.open(CURRENT)?.write_all(text.as_bytes())
    }

    fn size(&self) -> u64 {
        self.folder.join(CURRENT).metadata().map_or(0, |metadata| metadata.len())
    }

    /// Makes the current file the previous one. It never waits, since the lock's holder may be suspended.
    fn rotate(&self) -> io::Result<()> {
        let lock = self.open(ROTATION_LOCK)?;
        lock.try_lock()?;
        // Another process may have rotated since the caller looked, and its full file must not be overwritten.
        if self.size() >= self.max_bytes {
            std::fs::rename(self.folder.join(CURRENT), self.folder.join(PREVIOUS))?;
        }
        lock.unlock()
    }

    fn open(&self, name: &str) -> io::Result<File> {
        let path = self.folder.join(name);
        let mut options = private_file_options();
        // Windows does not lock a file that is open for appending only.
        options.create(true).read(true).append(true);
        match options.open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                // This is not recursive, so that a home that was deleted stays deleted.
                private_folder_builder().create(&self.folder)?;
                options.open(&path)
            }
            opened => opened,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn small_log(home: &Path, max_bytes: u64) -> LogFile {
        LogFile { max_bytes, ..LogFile::create(home) }
    }

    fn read_all(log: &LogFile) -> String {
        log.existing_paths().iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
    }

    #[test]
    fn keeps_the_newest_lines_in_two_files() {
        let home = tempfile::tempdir().unwrap();
        let log = small_log(home.path(), 100);
        assert!(log.existing_paths().is_empty());
        for number in 0..95 {
            log.append(&format!("line {number:04}"));
        }
        let expected: String = (80..95).map(|number| format!("line {number:04}\n")).collect();
        assert_eq!(read_all(&log), expected);
    }

    #[test]
    fn concurrent_writers_lose_and_mix_no_lines() {
        let home = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for writer in 0..4 {
                // The 12,000 bytes cause one rotation, and fit in the slack however late that comes.
                let log = small_log(home.path(), 11_000);
                scope.spawn(move || {
                    for number in 0..300 {
                        log.append(&format!("{writer} {number:07}"));
                    }
                });
            }
        });
        let text = read_all(&LogFile::in_home(home.path()));
        assert_eq!(text.lines().count(), 1200);
        assert!(text.lines().all(|line| line.len() == 9));
    }

    #[test]
    fn a_stuck_rotation_neither_blocks_nor_lifts_the_cap() {
        let home = tempfile::tempdir().unwrap();
        let log = small_log(home.path(), 800);
        let lock = log.open(ROTATION_LOCK).unwrap();
        lock.lock().unwrap();
        for _ in 0..200 {
            log.append("123456789");
        }
        assert_eq!(log.size(), 900);
        lock.unlock().unwrap();
        log.append("123456789");
        assert_eq!(log.size(), 10);
    }

    #[test]
    fn a_log_that_cannot_be_written_is_no_failure() {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join(FOLDER), "a file is in the way").unwrap();
        let log = LogFile::create(home.path());
        log.append("lost");
        assert!(log.existing_paths().is_empty());
    }

    #[test]
    fn a_deleted_folder_comes_back_but_a_deleted_home_does_not() {
        let parent = tempfile::tempdir().unwrap();
        let home = parent.path().join("home");
        let log = LogFile::create(&home);
        std::fs::remove_dir(home.join(FOLDER)).unwrap();
        log.append("kept");
        assert_eq!(read_all(&log), "kept\n");
        std::fs::remove_dir_all(&home).unwrap();
        log.append("lost");
        assert!(!home.exists());
    }
}
