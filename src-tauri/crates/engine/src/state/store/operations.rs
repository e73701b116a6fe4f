//! Stores the history of operations, and the progress and cancelling of those that run now.

use rusqlite::{Connection, Row, params, params_from_iter};
use serde::Deserialize;
use skerry_core::lifecycle::approval::ApprovedActions;
use skerry_core::lifecycle::operation::{OperationKind, OperationStatus};
use skerry_core::plan::ActionKey;
use skerry_core::spec::Cluster;
use skerry_core::{Code, Error, Result};
use specta::Type;

use crate::state::operation::{LogEntry, Operation, Origin, Step};
use crate::state::store::Store;
use crate::state::store::columns::{Json, enum_column, json_column, query_all};
use crate::support::wire_name;

/// How many operations the history keeps, with their logs.
///
/// Older ones are deleted as new ones start, except those that are still running and the last one of each cluster
/// that exists. Reading never deletes anything.
pub const HISTORY_LIMIT: u32 = 10_000;
/// The most operations that one start deletes, so that a history far above the limit delays no operation.
const PRUNE_BATCH: u32 = 100;
const MAX_WORDS: usize = 32;

/// What is stored about an operation when it starts.
pub struct NewOperation<'a> {
    /// What the cluster is to become.
    pub cluster: &'a Cluster,
    pub kind: OperationKind,
    pub origin: Origin,
    pub started_at: String,
    /// The summaries of the plan's actions, for people.
    pub summaries: Vec<&'a str>,
    /// The keys of the plan's actions, which say what the user has approved.
    pub keys: Vec<ActionKey>,
    pub steps: &'a [Step],
}

/// A selection of operations from the history.
#[derive(Clone, Debug, Deserialize, Type)]
pub struct HistoryQuery {
    /// The name of the cluster whose operations are wanted. Without one, those of all clusters are.
    pub cluster: Option<String>,
    /// Words that must all occur in the name, kind, status, actions, notices or error.
    pub search: String,
    /// The most operations to return.
    pub limit: u32,
}

impl HistoryQuery {
    /// Selects the last `limit` operations on the cluster with that name.
    pub(crate) fn latest(cluster: &str, limit: u32) -> Self {
        Self { cluster: Some(cluster.into()), search: String::new(), limit }
    }
}

pub fn operation_from_row(row: &Row) -> rusqlite::Result<Operation> {
    let kind: OperationKind = enum_column(row, "kind")?;
    let status = enum_column(row, "status")?;
    Ok(Operation {
        id: row.get("id")?,
        cluster: row.get("cluster")?,
        kind,
        origin: enum_column(row, "origin")?,
        status,
        started_at: row.get("started_at")?,
        duration_ms: row.get("duration_ms")?,
        cancellable: status == OperationStatus::Running
            && kind.is_cancellable()
            && !row.get::<_, bool>("cancel_requested")?,
        dismissed: row.get("dismissed")?,
        actions: json_column(row, "actions")?,
        steps: json_column(row, "steps")?,
        notices: json_column(row, "notices")?,
        error: json_column(row, "error")?,
    })
}

/// Counts the operations that have ever ended, pruned ones included. Ids are given out without gaps, and pruning
/// spares both the newest operation and the running ones.
pub fn count_ended(connection: &Connection) -> rusqlite::Result<u32> {
    let sql = "SELECT ifnull((SELECT max(id) FROM operations), 0) - count(*) FROM operations WHERE status = 'running'";
    connection.query_row(sql, [], |row| row.get(0))
}

/// Deletes operations that are not among the `limit` newest, as [`HISTORY_LIMIT`] describes.
fn prune(connection: &Connection, limit: u32) -> rusqlite::Result<()> {
    let sql = "SELECT id FROM operations AS old
        WHERE id <= (SELECT max(id) FROM operations) - ? AND status != 'running'
          AND NOT (cluster IN (SELECT name FROM clusters) AND id = (SELECT max(id) FROM operations WHERE cluster = old.cluster))
        ORDER BY id LIMIT ?";
    let ids: Vec<u32> = query_all(connection, sql, [limit, PRUNE_BATCH], |row| row.get(0))?;
    for id in ids {
        connection.execute("DELETE FROM logs WHERE operation = ?", [id])?;
        connection.execute("DELETE FROM operation_keys WHERE operation = ?", [id])?;
        connection.execute("DELETE FROM operation_words WHERE id = ?", [id])?;
        connection.execute("DELETE FROM operations WHERE id = ?", [id])?;
    }
    Ok(())
}

impl Store {
    /// Returns how many operations have ever ended.
    pub fn ended_operations(&self) -> Result<u32> {
        self.read(count_ended)
    }

    /// Records an operation as running, prunes the history, and returns the new operation's id.
    pub fn start_operation(&self, new: &NewOperation) -> Result<u32> {
        let sql = "INSERT INTO operations (cluster, kind, origin, status, started_at, intent, actions, steps)
            VALUES (?, ?, ?, 'running', ?, ?, ?, ?) RETURNING id";
        let values = params![
            new.cluster.name,
            wire_name(new.kind),
            wire_name(new.origin),
            new.started_at,
            Json(new.cluster),
            Json(&new.summaries),
            Json(&new.steps)
        ];
        self.write(|connection| {
            let id = connection.query_row(sql, values, |row| row.get(0))?;
            connection.execute("REPLACE INTO operation_keys VALUES (?, ?)", params![id, Json(&new.keys)])?;
            prune(connection, HISTORY_LIMIT)?;
            Ok(id)
        })
    }

    /// Returns what the user approved when the operation started.
    pub fn approved_actions(&self, operation: &Operation) -> Result<ApprovedActions> {
        let sql = "SELECT keys FROM operation_keys WHERE operation = ?";
        let mut rows = self
            .read(|connection| query_all(connection, sql, [operation.id], |row| json_column(row, "keys")))?;
        Ok(match rows.pop() {
            Some(keys) => ApprovedActions::Keys(keys),
            None => ApprovedActions::LegacySummaries {
                cluster: operation.cluster.clone(),
                summaries: operation.actions.clone(),
            },
        })
    }

    pub fn save_progress(&self, id: u32, steps: &[Step], notices: &[String]) -> Result<()> {
        let sql = "UPDATE operations SET steps = ?, notices = ? WHERE id = ?";
        self.execute(sql, params![Json(&steps), Json(&notices), id])
    }

    pub fn end_operation(
        &self,
        id: u32,
        status: OperationStatus,
        duration_ms: Option<u32>,
        error: Option<&Error>,
    ) -> Result<()> {
        let sql = "UPDATE operations SET status = ?, duration_ms = ?, error = ? WHERE id = ?";
        self.execute(sql, params![wire_name(status), duration_ms, Json(&error), id])
    }

    pub fn add_log(&self, id: u32, source: &str, text: &str) -> Result<()> {
        self.execute("INSERT INTO logs VALUES (?, ?, ?)", params![id, source, text])
    }

    pub fn logs(&self, id: u32) -> Result<Vec<LogEntry>> {
        let sql = "SELECT source, text FROM logs WHERE operation = ? ORDER BY rowid";
        self.read(|connection| {
            query_all(connection, sql, [id], |row| Ok(LogEntry { source: row.get(0)?, text: row.get(1)? }))
        })
    }

    pub fn operation(&self, id: u32) -> Result<Option<Operation>> {
        self.read(|connection| {
            Ok(query_all(connection, "SELECT * FROM operations WHERE id = ?", [id], operation_from_row)?
                .pop())
        })
    }

    /// Returns what the operation was to make of its cluster.
    pub fn operation_intent(&self, id: u32) -> Result<Option<Cluster>> {
        let sql = "SELECT intent FROM operations WHERE id = ?";
        self.read(|connection| Ok(query_all(connection, sql, [id], |row| json_column(row, "intent"))?.pop()))
    }

    pub fn running_operations(&self) -> Result<Vec<Operation>> {
        self.read(|connection| {
            query_all(connection, "SELECT * FROM operations WHERE status = 'running'", [], operation_from_row)
        })
    }

    /// Returns the operations that the query selects, newest first.
    pub fn history(&self, query: &HistoryQuery) -> Result<Vec<Operation>> {
        let words: Vec<_> = query.search.split_whitespace().take(MAX_WORDS + 1).collect();
        if words.len() > MAX_WORDS {
            return Err(Error::new(Code::Invalid, format!("A search can have up to {MAX_WORDS} words."))
                .remedy("Leave some out."));
        }
        let of_cluster =
            query.cluster.iter().map(|name| ("id IN (SELECT id FROM operations WHERE cluster = ?)", &**name));
        let (conditions, values): (Vec<_>, Vec<_>) =
            of_cluster.chain(words.into_iter().map(|term| ("instr(words, lower(?))", term))).unzip();
        let sql = format!(
            "SELECT * FROM operations WHERE id IN (
                SELECT id FROM operation_words WHERE {} ORDER BY id DESC LIMIT {}) ORDER BY id DESC",
            [&["true"], conditions.as_slice()].concat().join(" AND "),
            query.limit
        );
        self.read(|connection| query_all(connection, &sql, params_from_iter(values), operation_from_row))
    }

    pub fn request_cancel(&self, id: u32) -> Result<()> {
        self.execute("UPDATE operations SET cancel_requested = 1 WHERE id = ?", [id])
    }

    pub fn is_cancel_requested(&self, id: u32) -> Result<bool> {
        self.read(|connection| {
            connection
                .query_row("SELECT cancel_requested FROM operations WHERE id = ?", [id], |row| row.get(0))
        })
    }

    pub fn dismiss_interrupted(&self, cluster: &str) -> Result<()> {
        let sql = "UPDATE operations SET dismissed = 1 WHERE cluster = ? AND status = 'interrupted'";
        self.execute(sql, [cluster])
    }

    pub fn dismiss(&self, id: u32) -> Result<()> {
        self.execute("UPDATE operations SET dismissed = 1 WHERE id = ?", [id])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::home::Home;
    use crate::state::store::clusters::Record;

    fn new_store() -> (tempfile::TempDir, Store) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Home::open(folder.path().into()).unwrap().0).unwrap();
        (folder, store)
    }

    fn cluster(name: &str) -> Cluster {
        Cluster { name: name.into(), ..Cluster::default() }
    }

    fn start(store: &Store, name: &str) -> u32 {
        let new = NewOperation {
            cluster: &cluster(name),
            kind: OperationKind::Create,
            origin: Origin::Cli,
            started_at: String::new(),
            summaries: vec!["Create"],
            keys: vec![ActionKey::Create],
            steps: &[],
        };
        store.start_operation(&new).unwrap()
    }

    fn run(store: &Store, name: &str, failure: Option<&str>) -> u32 {
        let error = failure.map(|message| Error::new(Code::Provider, message));
        let status = if error.is_some() { OperationStatus::Failed } else { OperationStatus::Succeeded };
        let id = start(store, name);
        store.add_log(id, "plan", "text").unwrap();
        store.end_operation(id, status, Some(1), error.as_ref()).unwrap();
        id
    }

    fn search(store: &Store, search: &str) -> Vec<Operation> {
        store.history(&HistoryQuery { cluster: None, search: search.into(), limit: 9 }).unwrap()
    }

    #[test]
    fn search_takes_its_words_literally() {
        let (_folder, store) = new_store();
        run(&store, "alpha", None);
        run(&store, "beta", Some("Disk 100% full"));
        let found = |words| -> Vec<String> {
            search(&store, words).into_iter().map(|operation| operation.cluster).collect()
        };
        assert_eq!(found(""), ["beta", "alpha"]);
        assert_eq!(found("DISK failed"), ["beta"]);
        assert_eq!(found("%"), ["beta"]);
        assert!(found("' OR 1=1 --").is_empty());
    }

    #[test]
    fn pruning_spares_running_operations_and_the_last_of_each_cluster() {
        let (_folder, store) = new_store();
        store.save_record(&Record::new(cluster("kept"), Default::default(), String::new())).unwrap();
        let superseded = run(&store, "kept", None);
        let last_of_kept = run(&store, "kept", None);
        let running = start(&store, "slow");
        let of_gone = run(&store, "gone", None);
        // This stands for a long history, by making the next id a high one.
        store.execute("UPDATE sqlite_sequence SET seq = seq + ?", [HISTORY_LIMIT - 2]).unwrap();
        let recent = run(&store, "recent", None);
        assert!(store.operation(of_gone).unwrap().is_some());

        let ended = store.ended_operations().unwrap();
        let newest = run(&store, "newest", None);
        let ids: Vec<_> = search(&store, "").iter().map(|operation| operation.id).collect();
        assert_eq!(ids, [newest, recent, running, last_of_kept]);
        assert_eq!(store.ended_operations().unwrap(), ended + 1);
        assert_eq!([superseded, of_gone, last_of_kept].map(|id| store.logs(id).unwrap().len()), [0, 0, 1]);
    }

    #[test]
    fn only_an_operation_without_keys_is_approved_by_its_summaries() {
        let (_folder, store) = new_store();
        let operation = store.operation(start(&store, "shop")).unwrap().unwrap();
        assert_eq!(store.approved_actions(&operation), Ok(ApprovedActions::Keys(vec![ActionKey::Create])));
        store.execute("DELETE FROM operation_keys", []).unwrap();
        let legacy =
            ApprovedActions::LegacySummaries { cluster: "shop".into(), summaries: vec!["Create".into()] };
        assert_eq!(store.approved_actions(&operation), Ok(legacy));
    }
}
