//! Runs a plan that needs no approval, or has it, as an operation.

use std::time::Duration;

use skerry_core::Result;
use skerry_core::error::LogError;
use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::plan::Change;
use skerry_crds::conditions::READY;

use super::{Reconciliation, is_managed};
use crate::clusters::approval::Decision;
use crate::clusters::execution::Execution;
use crate::clusters::planning::Job;
use crate::clusters::progress::{Limits, Reporter};
use crate::clusters::record::{self, Record};
use crate::clusters::status::verdict_of_error;
use crate::clusters::{events, health, metadata, operation, schedule};

impl Reconciliation<'_> {
    /// Returns false, with nothing done, if the resource has changed since it was read.
    pub(super) async fn carry_out(&mut self, record: &Record, job: &Job, decision: Decision) -> Result<bool> {
        let Self { clusters, resource, .. } = *self;
        let context = &*clusters.context;
        if job.cluster.spec.ttl != record.applied.as_ref().and_then(|applied| applied.spec.ttl) {
            // The old lifetime must not end the operation that replaces it.
            self.status.get().expires_at = None;
        }
        operation::begin(
            &mut self.status.get(),
            job.kind,
            &job.plan,
            resource.metadata.generation.unwrap_or_default(),
        );
        if !self.status.save_if_current().await? {
            return Ok(false);
        }
        let begun = self.status.get().clone();
        events::report_changes(context, resource, &begun).await;
        operation::announce(context, resource, begun.operation).await;
        if decision == Decision::RunApproved {
            metadata::remove_approval(context, resource).await.or_log("removing a used approval");
        }

        let reporter = Reporter::new(clusters, resource, &record.state, &self.status, limits(job));
        let execution = Execution { clusters, record, job, status: &self.status, reporter: &reporter };
        let mut outcome = reporter.publish_during(Box::pin(execution.run())).await;
        outcome = outcome.and(record.state.persist(context, resource).await);
        let provisioned = {
            let status = self.status.get();
            record::applied(&status)?.filter(|_| status.provisioned)
        };
        if let Some(applied) = provisioned.as_ref().filter(|_| job.kind != OperationKind::Stop) {
            outcome = outcome.and(health::publish_secrets(clusters, resource, record, applied).await);
        }
        match &outcome {
            Ok(()) => self.status.get().completed |= job.kind != OperationKind::Stop,
            Err(error) => self.set(READY, verdict_of_error(error)),
        }
        let is_done = outcome.is_ok() && resource.spec.stopped == (job.kind == OperationKind::Stop);
        operation::end(&mut self.status.get(), outcome);
        self.observe(record, provisioned.as_ref()).await;
        self.note_expiry().map_err(|problem| problem.message).or_debug("reading the end of a lifetime");
        // Planning again at once could loop without end, if something keeps undoing the operation.
        self.note_planned(if is_done {
            schedule::drift_interval(is_managed(resource))
        } else {
            Duration::ZERO
        });
        self.status.save().await?;
        clusters.memory.change(resource, |notes| notes.ended_revision = begun.revision);
        let ended = self.status.get().operation.clone();
        operation::announce(context, resource, ended).await;
        Ok(true)
    }
}

fn limits(job: &Job) -> Limits {
    let is_local = job.connection.provider.managed().is_none();
    let is_delicate = job.plan.actions.iter().any(|action| action.change == Change::Upgrade);
    Limits {
        yields_to_deletion: job.kind.is_cancellable(),
        yields_to_new_spec: job.kind.is_cancellable() && is_local && !is_delicate,
        // A service applies the spec's timeouts itself.
        timeout: job.cluster.spec.timeouts.create.filter(|_| is_local && job.kind == OperationKind::Create),
    }
}
