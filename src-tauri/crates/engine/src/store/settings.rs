//! The user's standing choices, a row each, so that two processes can change different ones at once.

use serde_json::{Map, Value};
use skerry_core::Result;

use super::{Store, all};

impl Store {
    pub fn settings(&self) -> Result<Map<String, Value>> {
        let read = |row: &rusqlite::Row| Ok((row.get("name")?, Value::String(row.get("value")?)));
        Ok(self.read(|connection| all(connection, "SELECT * FROM settings", [], read))?.into_iter().collect())
    }

    pub fn save_setting(&self, name: &str, value: &str) -> Result<()> {
        self.write(|connection| {
            connection.execute("REPLACE INTO settings VALUES (?, ?)", [name, value]).map(drop)
        })
    }
}
