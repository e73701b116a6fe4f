//! Keeps a copy of each saved connection outside the database. Without its connection, a cluster could not be found
//! again after the database is lost, and would be billed unseen.

use std::fs::File;

use serde_json::json;
use skerry_core::Result;
use skerry_core::error::LogError;

use crate::connections::Connections;
use crate::state::home::ConnectionFile;
use crate::state::store::connections::SavedConnection;

impl Connections {
    /// Restores the connections that the database lacks, and backs up the others. Where they differ, the database
    /// counts.
    pub fn reconcile_connections(&self, _home_lock: &File) -> Result<()> {
        let saved = self.store.connections()?;
        for name in self.home.connections_with(ConnectionFile::Backup) {
            if saved.iter().all(|connection| connection.name != name)
                && let Some(backup) = self.connection_backup(&name)
            {
                self.store.save_connection(&backup)?;
            }
        }
        for connection in &saved {
            if self.connection_backup(&connection.name).as_ref() != Some(connection) {
                self.back_up_connection(connection)?;
            }
        }
        Ok(())
    }

    pub fn store_connection(&self, connection: &SavedConnection) -> Result<()> {
        let _lock = self.home.lock()?;
        self.back_up_connection(connection)?;
        self.store.save_connection(connection)
    }

    /// Removes a saved connection. The backup goes first, or else a kill in between would bring the connection back.
    pub(super) fn forget_connection(&self, name: &str) -> Result<()> {
        let _lock = self.home.lock()?;
        self.home.remove_connection_file(name, ConnectionFile::Backup)?;
        self.store.remove_connection(name)
    }

    fn connection_backup(&self, name: &str) -> Option<SavedConnection> {
        let content = match std::fs::read(self.home.connection_file(name, ConnectionFile::Backup)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return None,
            read => read.or_log("reading the backup of a connection")?,
        };
        let backup: SavedConnection =
            serde_json::from_slice(&content).or_log("parsing the backup of a connection")?;
        (backup.name == name).then_some(backup)
    }

    fn back_up_connection(&self, connection: &SavedConnection) -> Result<()> {
        self.home.write_connection_file(
            &connection.name,
            ConnectionFile::Backup,
            &json!(connection).to_string(),
        )
    }
}
