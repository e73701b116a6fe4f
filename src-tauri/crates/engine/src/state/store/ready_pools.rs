//! Stores the ready pools. Their members are clusters like any other, told apart by their lifecycles.

use rusqlite::{Connection, params};
use skerry_core::Result;
use skerry_core::lifecycle::backoff::Backoff;
use skerry_core::lifecycle::ready_pool::ReadyPoolRecord;
use skerry_core::spec::ReadyPool;

use crate::state::store::Store;
use crate::state::store::columns::{Json, json_column, query_all};

pub fn read_ready_pools(connection: &Connection) -> rusqlite::Result<Vec<ReadyPoolRecord>> {
    query_all(connection, "SELECT * FROM ready_pools ORDER BY name", [], |row| {
        Ok(ReadyPoolRecord { pool: json_column(row, "pool")?, backoff: json_column(row, "setback")? })
    })
}

impl Store {
    pub fn ready_pools(&self) -> Result<Vec<ReadyPoolRecord>> {
        self.read(read_ready_pools)
    }

    /// Saves the pool, and forgets its back-off.
    pub fn save_ready_pool(&self, pool: &ReadyPool) -> Result<()> {
        self.execute("REPLACE INTO ready_pools (name, pool) VALUES (?, ?)", params![pool.name(), Json(pool)])
    }

    pub fn save_pool_backoff(&self, name: &str, backoff: Option<&Backoff>) -> Result<()> {
        self.execute("UPDATE ready_pools SET setback = ? WHERE name = ?", params![Json(&backoff), name])
    }

    /// Removes the pool. The clusters that were claimed from it become ordinary clusters.
    pub fn remove_ready_pool(&self, name: &str) -> Result<()> {
        let release = "UPDATE tenures SET tenure = json_remove(tenure, '$.membership')
            WHERE tenure ->> '$.membership.pool' = ? AND tenure ->> '$.membership.isClaimed'";
        self.write(|connection| {
            connection.execute(release, [name])?;
            connection.execute("DELETE FROM ready_pools WHERE name = ?", [name])?;
            Ok(())
        })
    }
}
