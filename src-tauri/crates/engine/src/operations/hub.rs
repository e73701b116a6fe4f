//! Hands an approved plan to the operator of a hub, and keeps the cluster's record in step with what comes of it.

use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::lifecycle::state::Phase;
use skerry_core::provider::Progress;
use skerry_core::{Code, Error, Result};
use skerry_hub::{Hub, HubCluster, Proposal};

use crate::operations::Operations;
use crate::operations::execution::Execution;
use crate::operations::lifetime::{Extension, nothing_to_extend};
use crate::planning::job::{HubWork, Job};
use crate::state::clock::format_time;
use crate::state::store::clusters::Record;

impl Execution<'_> {
    pub(super) async fn run_on_hub(&self, work: &HubWork) -> Result<()> {
        let record = &self.job.record;
        match work {
            HubWork::Change(hub, proposal) => return Box::pin(self.change_on_hub(hub, proposal)).await,
            HubWork::Delete(hub, found) => Box::pin(hub.delete(found, self.recorder)).await?,
            HubWork::Forget => {}
        }
        self.release(record).await
    }

    async fn change_on_hub(&self, hub: &Hub, proposal: &Proposal) -> Result<()> {
        let Operations { store, access, .. } = self.operations;
        let Job { record: planned, kind, .. } = self.job;
        let name = &planned.cluster.name;
        // This is the record of a cluster of the same name that has gone from the hub.
        if let Some(gone) = store.record(name)?.filter(|earlier| earlier.id != planned.id) {
            self.release(&gone).await?;
        }
        let run = store.lifecycle(&planned.id)?.run;
        let is_new = *kind == OperationKind::Create;
        // A new cluster gets its id from the hub.
        if is_new {
            store.remove_record(&planned.id)?;
        }
        let submission = hub.submit(proposal).await?;
        let mut record = self.note(&submission.cluster)?;
        if is_new {
            store.change_lifecycle(&record.id, |lifecycle| lifecycle.run = run)?;
        }
        let outcome = Box::pin(hub.follow(proposal, &submission, self.recorder)).await;
        let latest = hub.require_cluster(&submission.cluster.status.name, &record.id).await;
        match &latest {
            Ok(found) => record = self.note(found)?,
            Err(error) if error.code == Code::NotFound => self.release(&record).await?,
            Err(_) => {}
        }
        let Err(error) = outcome else {
            latest?;
            // Done means usable, which a new cluster is only with its kubeconfig and its tunnel.
            return if is_new { Box::pin(access.sync_exports(record)).await } else { Ok(()) };
        };
        self.recorder.abandon();
        match latest {
            // After a failed add-on the cluster stays, so that it can be looked into.
            Ok(found) if is_new && (found.phase == Phase::Creating || error.code == Code::Cancelled) => {
                self.discard(hub, &found, &record).await;
            }
            Ok(_) if matches!(error.code, Code::Cancelled | Code::Timeout) => {
                self.recorder.notice("The hub has the new spec, and its operator goes on with it.");
            }
            _ => {}
        }
        Err(error)
    }

    /// Deletes what a create has left, which the operator would otherwise try again and again.
    async fn discard(&self, hub: &Hub, found: &HubCluster, record: &Record) {
        let removal = async {
            Box::pin(hub.delete(found, self.recorder)).await?;
            self.release(record).await
        };
        self.recorder.notice(&match removal.await {
            Ok(()) => "Nothing was left behind.".into(),
            Err(failure) => format!("Its remains could not be removed yet. {}", failure.explanation()),
        });
    }

    fn note(&self, found: &HubCluster) -> Result<Record> {
        let planned = &self.job.record;
        self.operations.inventory.note_hub_cluster(&planned.cluster.name, found, &planned.place)
    }
}

impl Operations {
    /// Does what [`Self::extend`] does, also for a cluster on a hub.
    pub async fn change_lifetime(&self, name: &str, extension: &Extension) -> Result<Option<String>> {
        let record = self.store.record(name)?.ok_or_else(|| self.inventory.no_such_cluster(name))?;
        let Some((hub, status)) = self.inventory.on_hub(&record)? else {
            return self.extend(name, extension);
        };
        let length = extension.length()?;
        let found = hub.require_cluster(&status.name, &record.id).await?;
        if found.phase == Phase::Deleting {
            return Err(
                Error::new(Code::Busy, format!("{name} is being deleted.")).remedy("Create it again.")
            );
        }
        let start = match (extension, found.status.expires_at) {
            (Extension::By(_), Some(end)) => end,
            (Extension::By(text), None) => return Err(nothing_to_extend(name, text)),
            _ => self.clock.seconds(),
        };
        let end = length.map(|length| start + i64::from(length.0));
        Box::pin(hub.set_expiry(&found, end)).await?;
        // The user wants the cluster for longer than its run.
        self.store.change_cluster(&record.id, |_, lifecycle| {
            lifecycle.run = None;
            lifecycle.hub.iter_mut().for_each(|status| status.expires_at = end);
        })?;
        Ok(end.and_then(format_time))
    }
}
