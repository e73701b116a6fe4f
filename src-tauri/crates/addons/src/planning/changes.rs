//! The add-ons' part of a plan, as it is handed from planning to installing.

use serde_json::Value;
use skerry_core::Result;
use skerry_core::provider::{Step, StepId};
use skerry_core::spec::addon::Addon;
use skerry_core::spec::values::Seconds;
use skerry_files::ClusterFiles;
use skerry_kubernetes::object::ObjectKey;

use crate::environment::Environment;
use crate::helm::release::HelmRelease;
use crate::state::inventory::{Inventory, TrackedRelease};

/// The id of the step in which add-ons are installed and awaited.
pub const INSTALL_STEP: StepId = StepId::new("install-addons");

/// The time that an add-on has to become healthy unless it states its own, and that a removal has.
pub const DEFAULT_TIMEOUT: Seconds = Seconds(300);

/// What has to be done to a cluster's add-ons, with the objects as the plan showed them.
#[derive(Default)]
pub struct PlannedChanges {
    pub(crate) environment: Environment,
    pub(crate) removals: Vec<Removal>,
    /// One for each add-on of the spec, even if it does not change.
    pub(crate) installations: Vec<Installation>,
}

/// The removal of an add-on that the spec no longer has.
pub(crate) struct Removal {
    pub name: String,
    /// The release that is uninstalled.
    pub release: Option<TrackedRelease>,
    /// The objects that are deleted.
    pub keys: Vec<ObjectKey>,
}

/// What has to be done for one add-on of the spec.
pub(crate) struct Installation {
    pub addon: Addon,
    /// The digest of the add-on's input, or `None` if there is nothing to do for it.
    pub digest: Option<String>,
    /// The objects that differ from the cluster's. If there is a `helm_release`, Helm stores them.
    pub objects: Vec<Value>,
    /// The objects that are as they should be.
    pub unchanged: Vec<ObjectKey>,
    /// The objects that are deleted before they are stored.
    pub replaced: Vec<ObjectKey>,
    /// The objects that the add-on no longer has.
    pub pruned: Vec<ObjectKey>,
    /// The release, if helm has to run.
    pub helm_release: Option<HelmRelease>,
    /// What the inventory is to say about the release, for any add-on that is a chart.
    pub tracked_release: Option<TrackedRelease>,
}

impl Installation {
    /// Returns an installation that does nothing.
    pub fn idle(addon: Addon) -> Self {
        Self {
            addon,
            digest: None,
            objects: Vec::new(),
            unchanged: Vec::new(),
            replaced: Vec::new(),
            pruned: Vec::new(),
            helm_release: None,
            tracked_release: None,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.digest.is_none()
    }

    /// Returns the time in which the add-on has to be installed and healthy.
    pub fn timeout(&self) -> Seconds {
        self.addon.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }
}

impl PlannedChanges {
    /// Returns the step that removes add-ons, if any is removed.
    pub(crate) fn remove_step(&self) -> Option<Step> {
        (!self.removals.is_empty()).then(|| Step::new("remove-addons", "Remove add-ons"))
    }

    /// Returns the step that installs add-ons, if any is installed or changed.
    pub(crate) fn install_step(&self) -> Option<Step> {
        let is_needed = !self.installations.iter().all(Installation::is_idle);
        is_needed.then(|| Step::new(INSTALL_STEP, "Install add-ons"))
    }

    /// Returns the steps that [`apply`](Self::apply) takes. There are none if the cluster need not be touched.
    pub fn planned_steps(&self) -> Vec<Step> {
        self.remove_step().into_iter().chain(self.install_step()).collect()
    }

    /// Returns whether an add-on runs pods that need no pod network, as one that brings such a network does.
    pub fn may_bring_network(&self) -> bool {
        let mut objects = self.installations.iter().flat_map(|installation| &installation.objects);
        objects.any(|object| {
            object["kind"] != "Job" && object["spec"]["template"]["spec"]["hostNetwork"] == true
        })
    }

    /// Records the settings that have changed in the spec alone, which needs no running cluster.
    pub fn update_inventory(&self, files: &ClusterFiles) -> Result<()> {
        let mut inventory = Inventory::load(files)?;
        if inventory.addons.is_empty() {
            return Ok(());
        }
        for Installation { addon, .. } in &self.installations {
            let is_removed_first = self.removals.iter().any(|removal| removal.name == addon.name);
            if !is_removed_first && let Some(entry) = inventory.addons.get_mut(&addon.name) {
                entry.depends_on.clone_from(&addon.depends_on);
                entry.once = addon.once;
            }
        }
        inventory.save(files)
    }
}
