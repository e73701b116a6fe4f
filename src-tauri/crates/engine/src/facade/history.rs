//! Reads the history of operations.

use skerry_core::Result;
use skerry_core::spec::draft::Draft;

use crate::facade::engine::Engine;
use crate::state::operation::{LogEntry, Operation};
use crate::state::store::operations::HistoryQuery;

impl Engine {
    /// Returns the operations that the query selects, newest first.
    pub fn history(&self, query: &HistoryQuery) -> Result<Vec<Operation>> {
        self.inventory.history(query)
    }

    /// Returns the operation with that id, as far as it has come.
    pub fn operation(&self, id: u32) -> Result<Operation> {
        self.inventory.operation(id)
    }

    /// Returns the log of the operation with that id.
    pub fn logs(&self, id: u32) -> Result<Vec<LogEntry>> {
        self.inventory.logs(id)
    }

    /// Returns the spec that the operation was asked to make, so that it can be tried again.
    pub fn draft_of_operation(&self, id: u32) -> Result<Draft> {
        self.inventory.draft_of_operation(id)
    }

    /// Takes a failure off the list of clusters. It stays in the history.
    pub fn dismiss(&self, id: u32) -> Result<()> {
        self.operations.dismiss(id)
    }

    /// Marks as interrupted each running operation whose lock is free, since it has lost its process.
    pub fn find_interrupted(&self) -> Result<()> {
        self.inventory.find_interrupted()
    }
}
