//! One look at a cluster: how it is, what its spec asks for, and whether that may be done now.

mod judging;
mod running;

use std::time::Duration;

use kube::ResourceExt;
use kube::runtime::controller::Action;
use kube::runtime::events::EventType;
use skerry_core::spec::{Cluster, DEFAULT_CONNECTION};
use skerry_core::{Problem, Result};
use skerry_crds::cluster::{ClusterResource, reason};
use skerry_crds::conditions::{READY, Verdict, now};
use skerry_crds::names::EXPIRES_ANNOTATION;
use tokio::time::Instant;

use self::judging::Next;
use super::controller::Clusters;
use super::memory::{LastPlan, Notes, PlanInputs};
use super::record::{self, Record};
use super::schedule::{self, Look, OUTDATED};
use super::status::{self, StatusWriter, verdict_of_error};
use super::{events, health, lifetime, metadata, operation};

/// One reconciliation of a cluster that is not being deleted.
pub struct Reconciliation<'a> {
    clusters: &'a Clusters,
    resource: &'a ClusterResource,
    status: StatusWriter,
    notes: Notes,
}

impl<'a> Reconciliation<'a> {
    pub fn new(clusters: &'a Clusters, resource: &'a ClusterResource) -> Self {
        let status = StatusWriter::new(clusters.context.api(), resource);
        Self { clusters, resource, status, notes: clusters.memory.notes(resource) }
    }

    pub async fn run(mut self) -> Result<Action> {
        let Self { clusters, resource, .. } = self;
        if self.note_expiry().is_ok_and(|end| end.is_some_and(|end| end <= now())) {
            if metadata::delete(&clusters.context, resource).await? {
                clusters
                    .context
                    .report(resource, EventType::Normal, "Expired", "Its lifetime is over.")
                    .await;
            }
            return Ok(Action::requeue(OUTDATED));
        }
        if self.is_behind_own_operation() {
            return Ok(Action::requeue(OUTDATED));
        }
        let look = clusters.looks.acquire().await;
        let was_interrupted = operation::note_interruption(&mut self.status.get());
        let record = match clusters.record(resource).await {
            Ok(record) => record,
            Err(error) => {
                self.set(READY, verdict_of_error(&error));
                self.status.save_if_current().await?;
                return Err(error);
            }
        };
        self.observe(&record, record.provisioned()).await;
        drop(look);
        let next =
            if self.needs_plan(was_interrupted) { Some(Box::pin(self.plan(&record)).await) } else { None };

        let is_operation = matches!(next, Some(Next::Run(..)));
        let is_current = match next {
            Some(Next::Run(job, decision)) => Box::pin(self.carry_out(&record, &job, decision)).await?,
            Some(Next::Rest(time)) => {
                self.note_planned(time);
                self.status.save_if_current().await?
            }
            None => self.status.save_if_current().await?,
        };
        if !is_current {
            clusters.memory.change(resource, |notes| {
                notes.last_plan.iter_mut().for_each(|last| last.next = Instant::now())
            });
            return Ok(Action::requeue(OUTDATED));
        }
        let after = self.status.get().clone();
        if !is_operation {
            events::report_changes(&clusters.context, resource, &after).await;
        }
        let Notes { last_plan, unwell_since, .. } = self.notes;
        let wait =
            schedule::next_look(last_plan.as_ref().map(|last| last.next), unwell_since, is_managed(resource));
        clusters
            .memory
            .change(resource, |notes| (notes.last_plan, notes.unwell_since) = (last_plan, unwell_since));
        Ok(Action::requeue(after.expires_at.map_or(wait, |end| wait.min(schedule::until(end)))))
    }

    /// Returns whether the cache has yet to show the end of this process's last operation on the cluster.
    fn is_behind_own_operation(&self) -> bool {
        let status = self.status.get();
        let ended = status.revision - u32::from(status.is_working()).min(status.revision);
        ended < self.notes.ended_revision
    }

    fn annotation(&self, key: &str) -> Option<&'a str> {
        self.resource.annotations().get(key).map(String::as_str)
    }

    fn set(&self, condition: &str, verdict: Verdict) {
        self.status.get().conditions.set(condition, verdict, self.resource.metadata.generation);
    }

    fn health(&self) -> String {
        self.status.get().conditions.get(READY).map(|ready| ready.reason.clone()).unwrap_or_default()
    }

    /// Writes the end of the cluster's lifetime into the status, and returns it.
    fn note_expiry(&self) -> Result<Option<jiff::Timestamp>, Problem> {
        let mut status = self.status.get();
        let ttl = record::applied(&status).ok().flatten().and_then(|applied| applied.spec.ttl);
        let end = lifetime::expiry(self.annotation(EXPIRES_ANNOTATION), ttl, status.ttl_since);
        status.expires_at = end.clone().ok().flatten();
        end
    }

    /// Sets the Ready condition of a cluster that has been provisioned.
    async fn observe(&mut self, record: &Record, provisioned: Option<&Cluster>) {
        let Some(applied) = provisioned else { return };
        let verdict = health::observe(self.clusters, record, applied, &self.status).await;
        let is_unwell = [reason::DEGRADED, reason::WAITING_FOR_NETWORK].contains(&verdict.reason.as_str());
        self.notes.unwell_since = is_unwell.then(|| self.notes.unwell_since.unwrap_or_else(Instant::now));
        let unfinished = status::unfinished_create(&self.status.get()).filter(|_| verdict.holds);
        self.set(READY, unfinished.unwrap_or(verdict));
    }

    fn needs_plan(&self, was_interrupted: bool) -> bool {
        let is_observed = self.status.get().observed_generation == self.resource.metadata.generation;
        let look = Look {
            last_plan: self.notes.last_plan.as_ref(),
            inputs: &PlanInputs::of(self.resource),
            health: &self.health(),
            has_changed_source: self.clusters.memory.has_changed_source(self.resource),
            unwell_since: self.notes.unwell_since,
            is_settled: is_observed && !was_interrupted,
        };
        look.needs_plan()
    }

    fn note_planned(&mut self, time: Duration) {
        let has_failed = self.status.get().error.is_some();
        let failures =
            self.notes.last_plan.as_ref().filter(|_| has_failed).map_or(0, |last| last.failures + 1);
        let inputs = PlanInputs::of(self.resource);
        self.notes.last_plan =
            Some(LastPlan { inputs, health: self.health(), next: Instant::now() + time, failures });
    }
}

fn is_managed(resource: &ClusterResource) -> bool {
    resource
        .spec
        .fields
        .get("connection")
        .and_then(|name| name.as_str())
        .is_some_and(|name| name != DEFAULT_CONNECTION)
}
