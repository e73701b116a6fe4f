//! Stores the user's settings. Each has a row of its own, so that two processes can change different ones at once.

use std::collections::BTreeMap;

use rusqlite::Row;
use skerry_core::Result;

use crate::state::store::Store;
use crate::state::store::columns::query_all;

impl Store {
    /// Returns the stored values by the names of their settings.
    pub fn settings(&self) -> Result<BTreeMap<String, String>> {
        let read = |row: &Row| Ok((row.get("name")?, row.get("value")?));
        Ok(self
            .read(|connection| query_all(connection, "SELECT * FROM settings", [], read))?
            .into_iter()
            .collect())
    }

    pub fn save_setting(&self, name: &str, value: &str) -> Result<()> {
        self.execute("REPLACE INTO settings VALUES (?, ?)", [name, value])
    }
}
