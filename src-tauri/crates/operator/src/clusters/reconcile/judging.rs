//! Plans a resource's spec, and says in its status what comes of the plan.

use std::time::Duration;

use kube::ResourceExt;
use skerry_core::plan::{Change, drift};
use skerry_core::{Error, Result};
use skerry_crds::conditions::{READY, SYNCED, now};
use skerry_crds::names::{APPROVE_ANNOTATION, RECONCILE_ANNOTATION};

use super::{Reconciliation, is_managed};
use crate::clusters::approval::{Decision, Proposal, begin_wait};
use crate::clusters::memory::LastPlan;
use crate::clusters::planning::{Job, Planner, Wanted};
use crate::clusters::record::Record;
use crate::clusters::status::verdict_of_error;
use crate::clusters::{events, health, operation, schedule};
use crate::sources;

/// What is left to do once a cluster has been planned.
pub enum Next {
    /// Nothing is, until it is planned again after this time.
    Rest(Duration),
    Run(Box<Job>, Decision),
}

impl Reconciliation<'_> {
    pub(super) async fn plan(&self, record: &Record) -> Next {
        let may_retry_now = self.is_asked_to_retry();
        let next = match self.make_job(record).await {
            Ok(job) => {
                if may_retry_now {
                    self.status.get().operation.iter_mut().for_each(|last| last.retry_at = None);
                }
                let next = self.judge(record, job);
                // An interrupted operation's approval is good for the very next plan only.
                self.status.get().operation.iter_mut().for_each(|last| last.approved.clear());
                next
            }
            Err(error) => self.note_failure_to_plan(record, error),
        };
        self.status.get().observed_generation = self.resource.metadata.generation;
        let is_done = {
            let status = self.status.get();
            status.conditions.holds(READY) || (!status.completed && status.conditions.holds(SYNCED))
        };
        if let Some(applied) = record.provisioned().filter(|_| is_done) {
            match health::publish_secrets(self.clusters, self.resource, record, applied).await {
                Ok(()) => self.status.get().completed = true,
                Err(error) => self.set(READY, verdict_of_error(&error)),
            }
        }
        next
    }

    async fn make_job(&self, record: &Record) -> Result<Job> {
        let Self { clusters, resource, .. } = self;
        let mut wanted = Wanted::read(&resource.name_any(), resource.labels(), &resource.spec)?;
        wanted.problems.extend(self.note_expiry().err());
        clusters.memory.begin_reading(resource, sources::config_maps(&wanted.cluster.spec));
        let _turn = clusters.turn_to_plan(&wanted.cluster.spec).await;
        Planner { context: &clusters.context, accounts: &clusters.accounts, record }.plan(&wanted).await
    }

    fn note_failure_to_plan(&self, record: &Record, error: Error) -> Next {
        self.set(SYNCED, verdict_of_error(&error));
        if !record.is_provisioned {
            self.set(READY, verdict_of_error(&error));
        }
        let mut status = self.status.get();
        // An outage does not change the plan that waits.
        if !error.problems.is_empty() || status.observed_generation != self.resource.metadata.generation {
            status.plan = None;
        }
        status.error = Some(error);
        Next::Rest(schedule::delay_after_failures(
            self.notes.last_plan.as_ref().map_or(0, |last| last.failures),
        ))
    }

    fn judge(&self, record: &Record, job: Job) -> Next {
        let rest = Next::Rest(schedule::drift_interval(is_managed(self.resource)));
        let generation = self.resource.metadata.generation;
        let mut status = self.status.get();
        status.error = None;
        status.drift = drift_in(record, &job);
        if job.plan.actions.is_empty() {
            status.plan = None;
            status.conditions.set(SYNCED, operation::up_to_date(), generation);
            return rest;
        }
        let proposal = Proposal {
            kind: job.kind,
            plan: &job.plan,
            old: &record.applied.as_ref().unwrap_or(&job.cluster).spec,
            new: &job.cluster.spec,
            generation: generation.unwrap_or_default(),
            annotation: self.annotation(APPROVE_ANNOTATION),
        };
        match proposal.decide(&status, now()) {
            decision @ (Decision::Run | Decision::RunApproved) => return Next::Run(Box::new(job), decision),
            Decision::RetryAt(time) => {
                status.plan = None;
                if let Some(failure) = status.operation.as_ref().and_then(|last| last.error.clone()) {
                    status.conditions.set(SYNCED, verdict_of_error(&failure), generation);
                }
                return Next::Rest(schedule::until(time));
            }
            Decision::Wait(reason) => drop(begin_wait(&mut status, &job.plan, reason)),
            Decision::KeepWaiting => {}
        }
        if let Some(verdict) = status.plan.as_ref().map(|waiting| events::awaiting(self.resource, waiting)) {
            status.conditions.set(SYNCED, verdict, generation);
        }
        rest
    }

    /// Returns whether the user has asked for another try, or has changed a ConfigMap that may have caused the failure.
    fn is_asked_to_retry(&self) -> bool {
        let seen = |last: &LastPlan| last.inputs.annotations.get(RECONCILE_ANNOTATION).cloned();
        let asked = self.annotation(RECONCILE_ANNOTATION);
        self.clusters.memory.has_changed_source(self.resource)
            || self
                .notes
                .last_plan
                .as_ref()
                .is_some_and(|last| asked.is_some() && seen(last).as_deref() != asked)
    }
}

/// Returns the summaries of the actions that undo drift. An add-on that was never finished has not drifted.
fn drift_in(record: &Record, job: &Job) -> Vec<String> {
    if record.provisioned() != Some(&job.cluster) {
        return Vec::new();
    }
    let unfinished = skerry_addons::unfinished_addons(&job.cluster.spec, &record.state.files);
    let is_unfinished =
        |change: &Change| matches!(change, Change::Addon { name } if unfinished.contains(&name.as_str()));
    let undoing = drift::drift(&job.plan).into_iter().filter(|action| !is_unfinished(&action.change));
    undoing.map(|action| action.summary.clone()).collect()
}
