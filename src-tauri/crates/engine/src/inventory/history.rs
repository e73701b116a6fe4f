//! Reads past and running operations, and notices those whose process has ended.

use skerry_core::error::LogError;
use skerry_core::lifecycle::operation::{OperationKind, OperationStatus};
use skerry_core::spec::draft::Draft;
use skerry_core::{Code, Error, Result};

use crate::inventory::Inventory;
use crate::state::lock::Lock;
use crate::state::operation::{LogEntry, Operation, StepStatus};
use crate::state::store::operations::HistoryQuery;
use crate::support::wire_name;

impl Inventory {
    /// Returns the operations that the query selects, newest first.
    pub fn history(&self, query: &HistoryQuery) -> Result<Vec<Operation>> {
        self.find_interrupted()?;
        self.store.history(query)
    }

    /// Returns the operation with that id, as far as it has come.
    pub fn operation(&self, id: u32) -> Result<Operation> {
        self.store.operation(id)?.ok_or_else(|| no_such_operation(id))
    }

    /// Returns the log of the operation with that id.
    pub fn logs(&self, id: u32) -> Result<Vec<LogEntry>> {
        self.store.logs(id)
    }

    /// Returns the spec that the operation was asked to make, so that it can be tried again.
    pub fn draft_of_operation(&self, id: u32) -> Result<Draft> {
        Ok(Draft::from(&self.store.operation_intent(id)?.ok_or_else(|| no_such_operation(id))?))
    }

    /// Returns whether an operation is running on the cluster, in a process that is still alive.
    pub fn is_busy(&self, cluster: &str) -> bool {
        let running = self.find_interrupted().and_then(|()| self.store.running_operations());
        running
            .or_debug("reading the running operations")
            .is_some_and(|running| running.iter().any(|operation| operation.cluster == cluster))
    }

    /// Returns the operation that is recorded as running on the cluster.
    pub fn running_operation(&self, name: &str) -> Option<Operation> {
        self.store
            .running_operations()
            .or_debug("reading the running operations")?
            .into_iter()
            .find(|operation| operation.cluster == name)
    }

    /// Returns the error for a request that finds the cluster busy.
    pub fn busy_error(&self, name: &str) -> Error {
        let running = self.running_operation(name);
        let work = running.as_ref().map_or_else(|| "change".into(), |operation| wire_name(operation.kind));
        let remedy = if running.is_some_and(|operation| operation.cancellable) {
            format!("Wait for it to end, or run `skerry cancel {name}`.")
        } else {
            "Wait for it to end.".into()
        };
        Error::new(Code::Busy, format!("{name} is busy: another {work} is under way.")).remedy(remedy)
    }

    /// Marks as interrupted each running operation whose lock is free, since it has lost its process.
    pub fn find_interrupted(&self) -> Result<()> {
        for operation in self.store.running_operations()? {
            if let Some(lock) = Lock::try_take(&self.home, &operation.cluster)? {
                self.mark_interrupted(&operation.cluster, &lock)?;
            }
        }
        Ok(())
    }

    /// Ends the operations that are recorded as running on a cluster whose lock the caller could take.
    pub fn mark_interrupted(&self, cluster: &str, _held: &Lock) -> Result<()> {
        for mut operation in
            self.store.running_operations()?.into_iter().filter(|operation| operation.cluster == cluster)
        {
            operation.steps.retain(|step| step.status != StepStatus::Pending);
            for step in operation.steps.iter_mut().filter(|step| step.status == StepStatus::Running) {
                step.status = StepStatus::Stopped;
                step.percent = None;
            }
            let remedy = match operation.kind {
                OperationKind::Delete => format!("Run `skerry resume {cluster}` to finish."),
                OperationKind::Load => "Load the images again.".into(),
                OperationKind::Save => "Save the snapshot again.".into(),
                _ => format!("Run `skerry resume {cluster}` to finish, or delete the cluster."),
            };
            let message = format!("Skerry was ended in the middle of the {}.", wire_name(operation.kind));
            // What the user has cancelled is not picked up unasked.
            let was_cancelled = operation.kind.is_cancellable() && !operation.cancellable;
            let error = Error::new(if was_cancelled { Code::Cancelled } else { Code::Interrupted }, message)
                .remedy(remedy);
            self.store.save_progress(operation.id, &operation.steps, &operation.notices)?;
            self.store.end_operation(operation.id, OperationStatus::Interrupted, None, Some(&error))?;
            tracing::warn!(operation = operation.id, cluster, "an operation has lost its process");
        }
        Ok(())
    }
}

fn no_such_operation(id: u32) -> Error {
    Error::new(Code::NotFound, format!("There is no operation {id}.")).remedy("`skerry history` lists them.")
}
