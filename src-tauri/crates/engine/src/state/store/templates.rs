//! Stores the templates.

use rusqlite::{Connection, params};
use serde::Serialize;
use skerry_core::Result;
use skerry_core::spec::Spec;
use specta::Type;

use crate::state::store::Store;
use crate::state::store::columns::{Json, json_column, query_all};

/// A saved spec from which clusters can be made.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Template {
    /// The template's name, which may have spaces and capitals.
    pub name: String,
    /// The spec that a new cluster starts from.
    pub spec: Spec,
    /// Whether the window and the tray give it the lifetime that the settings propose.
    pub leaves_lifetime_open: bool,
}

pub fn read_templates(connection: &Connection) -> rusqlite::Result<Vec<Template>> {
    // Only the templates that Skerry comes with have no `ttl` key. Saving writes one, which is null for “never”.
    let sql = "SELECT *, json_type(spec, '$.ttl') IS NULL AS is_open FROM templates ORDER BY rowid";
    query_all(connection, sql, [], |row| {
        Ok(Template {
            name: row.get("name")?,
            spec: json_column(row, "spec")?,
            leaves_lifetime_open: row.get("is_open")?,
        })
    })
}

impl Store {
    pub fn templates(&self) -> Result<Vec<Template>> {
        self.read(read_templates)
    }

    /// Overwrites the template called `replacing`, if there is one, keeping its place in the list.
    pub fn save_template(&self, template: &Template, replacing: &str) -> Result<()> {
        let name = template.name.as_str();
        let spec = Json(&template.spec);
        self.write(|connection| {
            if connection.execute(
                "UPDATE templates SET name = ?, spec = ? WHERE name = ?",
                params![name, spec, replacing],
            )? == 0
            {
                connection.execute("INSERT INTO templates VALUES (?, ?)", params![name, spec])?;
            }
            Ok(())
        })
    }

    pub fn remove_template(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM templates WHERE name = ?", [name])
    }
}
