//! Stores the connections that the user has added. Their secrets are kept elsewhere.

use rusqlite::params;
use serde::{Deserialize, Serialize};
use skerry_cloud::account::Settings;
use skerry_core::Result;

use crate::state::secret_store::SecretStore;
use crate::state::store::Store;
use crate::state::store::columns::{Json, json_column, query_all};

/// A connection that the user has added, without its secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedConnection {
    pub name: String,
    pub provider: String,
    pub settings: Settings,
    #[serde(rename = "vault")]
    pub secret_store: Option<SecretStore>,
    /// A new value tells other processes that the secret may have changed.
    pub saved_at: String,
}

impl Store {
    pub fn connections(&self) -> Result<Vec<SavedConnection>> {
        self.read(|database| {
            query_all(database, "SELECT * FROM connections ORDER BY name", [], |row| {
                Ok(SavedConnection {
                    name: row.get("name")?,
                    provider: row.get("provider")?,
                    settings: json_column(row, "settings")?,
                    secret_store: json_column(row, "vault")?,
                    saved_at: row.get("saved_at")?,
                })
            })
        })
    }

    pub fn save_connection(&self, saved: &SavedConnection) -> Result<()> {
        let values = params![
            saved.name,
            saved.provider,
            Json(&saved.settings),
            Json(&saved.secret_store),
            saved.saved_at
        ];
        self.execute("REPLACE INTO connections VALUES (?, ?, ?, ?, ?)", values)
    }

    pub fn remove_connection(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM connections WHERE name = ?", [name])
    }
}
