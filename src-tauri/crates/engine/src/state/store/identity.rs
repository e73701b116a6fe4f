//! Notices that the database's files were replaced or deleted under an open connection. SQLite would go on writing
//! to files that no other process can see.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::config::DbConfig;
use skerry_core::error::LogError;
use skerry_files::FileId;

/// The files that a connection has open.
pub(super) struct OpenFiles {
    database: OpenFile,
    log: OpenFile,
    log_index: OpenFile,
}

struct OpenFile {
    path: PathBuf,
    id: Option<FileId>,
}

impl OpenFile {
    fn at(path: PathBuf) -> Self {
        Self { id: FileId::of(&path).ok(), path }
    }

    /// Returns whether the path still leads to this file. An error other than “not found” proves nothing.
    fn is_in_place(&self) -> bool {
        self.id.as_ref().is_none_or(|id| match FileId::of(&self.path) {
            Ok(current) => current == *id,
            Err(error) => error.kind() != std::io::ErrorKind::NotFound,
        })
    }
}

impl OpenFiles {
    /// Notes the files of a connection that has read from the database, and so has opened its log.
    pub fn of(database: &Path) -> Self {
        let real = database.canonicalize().unwrap_or_else(|_| database.into());
        let beside = |suffix| {
            let mut name = real.clone().into_os_string();
            name.push(suffix);
            OpenFile::at(name.into())
        };
        Self { database: OpenFile::at(database.into()), log: beside("-wal"), log_index: beside("-shm") }
    }

    pub fn are_in_place(&self) -> bool {
        [&self.database, &self.log, &self.log_index].into_iter().all(OpenFile::is_in_place)
    }

    /// Closes a connection whose files are not in place, without harm to those that are there now.
    pub fn abandon(&self, connection: Connection) {
        // On closing, SQLite would copy its log into the database, and delete whatever has the log's name.
        connection
            .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
            .or_log("turning off the checkpoint of a replaced database");
        // A deleted log holds the latest changes. They can be saved unless another process has begun a new one.
        let is_log_lost =
            !self.log.is_in_place() && !self.log.path.metadata().is_ok_and(|file| file.len() > 0);
        if is_log_lost && self.database.is_in_place() {
            connection
                .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
                .or_log("saving the changes in a deleted database log");
        }
    }
}
