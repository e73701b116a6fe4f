//! What the controller keeps between two looks at a cluster, to spare the hub and the services needless requests. Any
//! of it may be lost.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kube::ResourceExt;
use skerry_crds::cluster::ClusterResource;
use skerry_crds::conditions::READY;
use tokio::time::Instant;

use super::state::State;
use crate::context::Context;

/// What of a resource a plan is made from. Its annotations hold approvals and requests to plan again.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanInputs {
    pub generation: Option<i64>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

impl PlanInputs {
    pub fn of(resource: &ClusterResource) -> Self {
        let own = resource.annotations().iter().filter(|(key, _)| key.starts_with("skerry.dev/"));
        Self {
            generation: resource.metadata.generation,
            labels: resource.labels().clone(),
            annotations: own.map(|(key, value)| (key.clone(), value.clone())).collect(),
        }
    }
}

/// The last time that a cluster was planned.
#[derive(Clone)]
pub struct LastPlan {
    pub inputs: PlanInputs,
    /// The reason of the cluster's Ready condition then.
    pub health: String,
    /// When it is planned again, even if nothing is known to have changed.
    pub next: Instant,
    /// How many times in a row planning has failed.
    pub failures: u32,
}

/// What is kept of one cluster.
#[derive(Clone, Default)]
pub struct Notes {
    pub state: Option<Arc<State>>,
    pub last_plan: Option<LastPlan>,
    /// Since when the cluster has been neither usable nor stopped.
    pub unwell_since: Option<Instant>,
    /// The revision of the last operation that this process has ended.
    pub ended_revision: u32,
}

#[derive(Default)]
struct Entry {
    name: String,
    notes: Notes,
    /// The ConfigMaps that its add-ons come from, and whether one has changed since it was planned.
    sources: BTreeSet<String>,
    has_changed_source: bool,
    /// The reason under which the metrics count it.
    counted_as: Option<String>,
}

#[derive(Default)]
struct Entries {
    by_uid: HashMap<String, Entry>,
    counts: HashMap<String, u32>,
}

/// The notes on all clusters of a namespace.
#[derive(Default)]
pub struct Memory(Mutex<Entries>);

impl Memory {
    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the cluster's entry. A cluster that has gone has none, and gets none.
    fn with<T: Default>(&self, resource: &ClusterResource, change: impl FnOnce(&mut Entry) -> T) -> T {
        resource.uid().and_then(|uid| self.lock().by_uid.get_mut(&uid).map(change)).unwrap_or_default()
    }

    pub fn notes(&self, resource: &ClusterResource) -> Notes {
        self.with(resource, |entry| entry.notes.clone())
    }

    pub fn change(&self, resource: &ClusterResource, change: impl FnOnce(&mut Notes)) {
        self.with(resource, |entry| change(&mut entry.notes));
    }

    /// Notes which ConfigMaps a plan is about to read.
    pub fn begin_reading(&self, resource: &ClusterResource, sources: BTreeSet<String>) {
        self.with(resource, |entry| (entry.sources, entry.has_changed_source) = (sources, false));
    }

    pub fn has_changed_source(&self, resource: &ClusterResource) -> bool {
        self.with(resource, |entry| entry.has_changed_source)
    }

    /// Notes that a ConfigMap has changed, and returns the names of the clusters that read it.
    pub fn note_changed_source(&self, config_map: &str) -> Vec<String> {
        let mut entries = self.lock();
        let readers = entries.by_uid.values_mut().filter(|entry| entry.sources.contains(config_map));
        let mark = |entry: &mut Entry| {
            entry.has_changed_source = true;
            entry.name.clone()
        };
        readers.map(mark).collect()
    }

    /// Takes note of a resource as the watch has delivered it.
    pub fn track(&self, context: &Context, resource: &ClusterResource) {
        let ready = resource.status.as_ref().and_then(|status| status.conditions.get(READY));
        let reason = ready.map(|condition| condition.reason.clone());
        let mut entries = self.lock();
        let entry = entries.by_uid.entry(resource.uid().unwrap_or_default()).or_default();
        entry.name = resource.name_any();
        let before = std::mem::replace(&mut entry.counted_as, reason.clone());
        entries.recount(context, before, reason);
    }

    /// Drops what is kept of a resource that has gone, its files included.
    pub fn forget(&self, context: &Context, uid: &str) {
        let mut entries = self.lock();
        let before = entries.by_uid.remove(uid).and_then(|entry| entry.counted_as);
        entries.recount(context, before, None);
    }

    pub fn uids(&self) -> BTreeSet<String> {
        self.lock().by_uid.keys().cloned().collect()
    }
}

impl Entries {
    fn recount(&mut self, context: &Context, before: Option<String>, after: Option<String>) {
        for (reason, change) in [(before, -1), (after, 1)] {
            let Some(reason) = reason else { continue };
            let count = self.counts.entry(reason.clone()).or_default();
            *count = count.saturating_add_signed(change);
            context.metrics.set_clusters(&context.namespace, &reason, *count);
        }
    }
}
