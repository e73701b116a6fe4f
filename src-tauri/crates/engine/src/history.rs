//! Past and running operations.

use skerry_core::draft::Draft;
use skerry_core::{Code, Error, Result};

use crate::Engine;
use crate::lock::Lock;
use crate::operation::{LogEntry, Operation, OperationKind, OperationStatus, StepStatus, word};
use crate::store::HistoryQuery;

impl Engine {
    /// Newest first.
    pub fn history(&self, query: &HistoryQuery) -> Result<Vec<Operation>> {
        self.find_interrupted()?;
        self.store.history(query)
    }

    pub fn operation(&self, id: u32) -> Result<Operation> {
        self.store.operation(id)?.ok_or_else(|| no_such_operation(id))
    }

    pub fn logs(&self, id: u32) -> Result<Vec<LogEntry>> {
        self.store.logs(id)
    }

    /// What the operation was asked to make, to try it again.
    pub fn draft_of_operation(&self, id: u32) -> Result<Draft> {
        Ok(Draft::from(&self.store.operation_intent(id)?.ok_or_else(|| no_such_operation(id))?))
    }

    /// Takes a failure off the list of clusters. It stays in history.
    pub fn dismiss(&self, id: u32) -> Result<()> {
        self.store.dismiss(id)
    }

    /// Asks whichever process is changing the cluster to stop, and returns the operation's id.
    pub fn cancel(&self, cluster: &str) -> Result<u32> {
        self.find_interrupted()?;
        match self.store.running_operations()?.into_iter().find(|operation| operation.cluster == cluster) {
            Some(operation) if operation.kind.is_cancellable() => {
                self.store.request_cancel(operation.id).map(|()| operation.id)
            }
            Some(operation) => {
                Err(Error::new(Code::Busy, format!("A {} cannot be cancelled.", word(operation.kind)))
                    .remedy("Wait for it to end."))
            }
            None => Err(Error::new(
                Code::NotFound,
                format!("Nothing is under way on {}.", skerry_core::text::quoted(cluster)),
            )
            .remedy("`skerry list` shows what is.")),
        }
    }

    pub(crate) fn is_at_work(&self, cluster: &str) -> bool {
        let running = self.find_interrupted().and_then(|()| self.store.running_operations());
        running.is_ok_and(|running| running.iter().any(|operation| operation.cluster == cluster))
    }

    /// An operation whose lock is free has lost its process.
    pub fn find_interrupted(&self) -> Result<()> {
        for operation in self.store.running_operations()? {
            if let Some(lock) = Lock::try_take(&self.home, &operation.cluster)? {
                self.mark_interrupted(&operation.cluster, &lock)?;
            }
        }
        Ok(())
    }

    pub(crate) fn mark_interrupted(&self, cluster: &str, _held: &Lock) -> Result<()> {
        for mut operation in
            self.store.running_operations()?.into_iter().filter(|operation| operation.cluster == cluster)
        {
            operation.steps.retain(|step| step.status != StepStatus::Pending);
            for step in operation.steps.iter_mut().filter(|step| step.status == StepStatus::Running) {
                (step.status, step.percent) = (StepStatus::Stopped, None);
            }
            let remedy = match operation.kind {
                OperationKind::Delete => format!("Run `skerry resume {cluster}` to finish."),
                OperationKind::Load => "Load the images again.".into(),
                _ => format!("Run `skerry resume {cluster}` to finish, or delete the cluster."),
            };
            let message = format!("Skerry was ended in the middle of the {}.", word(operation.kind));
            // What the user has cancelled is not picked up unasked.
            let was_cancelled = operation.kind.is_cancellable() && !operation.cancellable;
            let error = Error::new(if was_cancelled { Code::Cancelled } else { Code::Interrupted }, message)
                .remedy(remedy);
            self.store.save_progress(operation.id, &operation.steps, &operation.notices)?;
            self.store.end_operation(operation.id, OperationStatus::Interrupted, None, Some(&error))?;
        }
        Ok(())
    }
}

fn no_such_operation(id: u32) -> Error {
    Error::new(Code::NotFound, format!("There is no operation {id}.")).remedy("`skerry history` lists them.")
}
