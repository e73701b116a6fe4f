//! The add-ons' part of a plan, as it is handed from planning to installing.

use serde_json::Value;
use skerry_core::Result;
use skerry_core::addon::Addon;
use skerry_core::provider::Step;
use skerry_core::quantity::Span;
use skerry_files::ClusterFiles;

use crate::helm::Order;
use crate::ledger::{Ledger, OwnRelease};
use crate::object::Key;

pub const REMOVE_STEP: &str = "Remove add-ons";
pub const INSTALL_STEP: &str = "Install add-ons";
pub const DEFAULT_TIMEOUT: Span = Span(300);

/// What was planned, with the objects as they were shown.
#[derive(Default)]
pub struct PlannedChanges {
    pub(crate) removals: Vec<Removal>,
    pub(crate) tasks: Vec<Task>,
}

pub(crate) struct Removal {
    pub name: String,
    pub release: Option<OwnRelease>,
    pub keys: Vec<Key>,
}

pub(crate) struct Task {
    pub addon: Addon,
    /// Absent if there is nothing to do for it.
    pub digest: Option<String>,
    /// Those that differ. With an order, Helm stores them.
    pub objects: Vec<Value>,
    pub settled: Vec<Key>,
    pub replaced: Vec<Key>,
    pub pruned: Vec<Key>,
    pub order: Option<Order>,
    pub release: Option<OwnRelease>,
}

impl Task {
    pub fn idle(addon: Addon) -> Self {
        Self {
            addon,
            digest: None,
            objects: Vec::new(),
            settled: Vec::new(),
            replaced: Vec::new(),
            pruned: Vec::new(),
            order: None,
            release: None,
        }
    }

    pub fn limit(&self) -> Span {
        self.addon.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }
}

impl PlannedChanges {
    pub(crate) fn installs(&self) -> bool {
        self.tasks.iter().any(|task| task.digest.is_some())
    }

    pub fn planned_steps(&self) -> Vec<Step> {
        let steps = [(REMOVE_STEP, !self.removals.is_empty()), (INSTALL_STEP, self.installs())];
        steps.into_iter().filter(|(_, is_needed)| *is_needed).map(|(step, _)| step.into()).collect()
    }

    /// Whether it runs pods that need no pod network, as one that brings such a network does.
    pub fn may_bring_network(&self) -> bool {
        let mut objects = self.tasks.iter().flat_map(|task| &task.objects);
        objects.any(|object| {
            object["kind"] != "Job" && object["spec"]["template"]["spec"]["hostNetwork"] == true
        })
    }

    /// Notes what has changed in the spec alone, which needs no cluster.
    pub fn update_inventory(&self, files: &ClusterFiles) -> Result<()> {
        let folder = files.folder();
        let mut ledger = Ledger::load(folder)?;
        for addon in self
            .tasks
            .iter()
            .map(|task| &task.addon)
            .filter(|addon| self.removals.iter().all(|it| it.name != addon.name))
        {
            if let Some(entry) = ledger.0.get_mut(&addon.name) {
                (entry.depends_on, entry.once) = (addon.depends_on.clone(), addon.once);
            }
        }
        if ledger.0.is_empty() { Ok(()) } else { ledger.save(folder) }
    }
}
