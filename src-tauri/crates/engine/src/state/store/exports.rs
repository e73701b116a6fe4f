//! Stores where each cluster's kubeconfig has been put.

use std::path::PathBuf;

use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use skerry_core::Result;
use skerry_kubeconfig::vscode::Undo;

use crate::host::tools::Tool;
use crate::state::store::Store;
use crate::state::store::columns::{Json, enum_column, json_column, query_all};
use crate::support::wire_name;

/// One place where a tool finds a cluster's kubeconfig.
#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    pub cluster: String,
    pub tool: Tool,
    /// The path of a kubeconfig, or of a project's folder.
    pub path: PathBuf,
    pub withdrawal: WithdrawalData,
}

/// What it takes to withdraw an export.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WithdrawalData {
    /// The user's kubeconfigs when the export was made. Another process may have another `KUBECONFIG`.
    pub kubeconfigs: Vec<PathBuf>,
    /// The name of the context that was merged.
    pub context: String,
    /// What an editor's settings held before.
    pub undo: Undo,
}

fn remove(connection: &Connection, Export { cluster, tool, path, .. }: &Export) -> rusqlite::Result<()> {
    let key = params![cluster, wire_name(tool), path.to_string_lossy()];
    connection.execute("DELETE FROM exports WHERE cluster = ? AND tool = ? AND path = ?", key)?;
    Ok(())
}

impl Store {
    pub fn exports(&self) -> Result<Vec<Export>> {
        self.read(|connection| {
            query_all(connection, "SELECT * FROM exports ORDER BY cluster, path, tool", [], |row| {
                Ok(Export {
                    cluster: row.get("cluster")?,
                    tool: enum_column(row, "tool")?,
                    path: row.get::<_, String>("path")?.into(),
                    withdrawal: json_column(row, "memory")?,
                })
            })
        })
    }

    pub fn save_export(&self, export: &Export, replacing: Option<&Export>) -> Result<()> {
        let Export { cluster, tool, path, withdrawal } = export;
        let values = params![cluster, wire_name(tool), path.to_string_lossy(), Json(withdrawal)];
        self.write(|connection| {
            if let Some(earlier) = replacing {
                remove(connection, earlier)?;
            }
            connection.execute("REPLACE INTO exports VALUES (?, ?, ?, ?)", values)?;
            Ok(())
        })
    }

    pub fn remove_export(&self, export: &Export) -> Result<()> {
        self.write(|connection| remove(connection, export))
    }
}
