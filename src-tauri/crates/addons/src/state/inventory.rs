//! The record of what each add-on has put in a cluster. An entry is written before the work that it describes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skerry_core::error::LogError;
use skerry_core::spec::Spec;
use skerry_core::{Error, Result};
use skerry_files::{ClusterFile, ClusterFiles};
use skerry_kubernetes::object::ObjectKey;

/// The add-ons that a cluster has, or has in part.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Inventory {
    /// The entries by the names of their add-ons.
    pub addons: BTreeMap<String, InventoryEntry>,
}

/// What is known about one installed add-on.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InventoryEntry {
    /// The digest of the input from which it was installed.
    pub digest: String,
    pub objects: Vec<TrackedObject>,
    pub release: Option<TrackedRelease>,
    pub depends_on: Vec<String>,
    pub once: bool,
    /// Whether its last installation ended with it healthy.
    pub is_complete: bool,
    pub failure: Option<Error>,
}

/// An object that belongs to an add-on.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TrackedObject {
    #[serde(flatten)]
    pub key: ObjectKey,
    /// Whether an add-on created it. What was there before is never pruned.
    pub is_own: bool,
}

/// The Helm release that belongs to an add-on.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TrackedRelease {
    pub name: String,
    pub namespace: String,
    /// The revision that Skerry installed last.
    pub revision: u64,
    /// Whether an add-on created it. A release that was there before is never uninstalled.
    pub is_own: bool,
}

impl Inventory {
    /// Reads the cluster's inventory, which is empty if it has none yet.
    pub fn load(files: &ClusterFiles) -> Result<Self> {
        files.read_json_or_default(ClusterFile::AddonInventory)
    }

    pub fn save(&self, files: &ClusterFiles) -> Result<()> {
        files.write_json(ClusterFile::AddonInventory, self)
    }

    /// Returns, for each object that Skerry applies without Helm, whether an add-on created it. The keys are the
    /// objects' identities, since an object may move from one add-on to another.
    pub fn ownership(&self) -> BTreeMap<String, bool> {
        let applied = self.addons.values().filter(|entry| entry.release.is_none());
        applied
            .flat_map(|entry| &entry.objects)
            .map(|tracked| (tracked.key.identity(), tracked.is_own))
            .collect()
    }
}

impl InventoryEntry {
    /// Returns the keys of the add-on's objects.
    pub fn keys(&self) -> impl Iterator<Item = &ObjectKey> {
        self.objects.iter().map(|tracked| &tracked.key)
    }
}

/// Returns whether the cluster has any add-on, even in part.
pub fn any_installed(files: &ClusterFiles) -> Result<bool> {
    Ok(!Inventory::load(files)?.addons.is_empty())
}

/// Returns the names of the spec's add-ons whose installation has not ended with them healthy.
///
/// If the inventory cannot be read, there are none. The next plan reports that error.
pub fn unfinished_addons<'a>(spec: &'a Spec, files: &ClusterFiles) -> Vec<&'a str> {
    let Some(inventory) = Inventory::load(files).or_debug("reading the add-ons' inventory") else {
        return Vec::new();
    };
    let names = spec.addons.iter().map(|addon| addon.name.as_str());
    names.filter(|name| inventory.addons.get(*name).is_none_or(|entry| !entry.is_complete)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_stored_form_keeps_its_keys() {
        let stored = json!({"web": {
            "digest": "d",
            "objects": [{"apiVersion": "v1", "kind": "Pod", "namespace": "a", "name": "b", "isOwn": true}],
            "release": {"name": "web", "namespace": "a", "revision": 2, "isOwn": false},
            "dependsOn": ["db"],
            "once": true,
            "isComplete": true,
            "failure": null,
        }});
        assert_eq!(json!(serde_json::from_value::<Inventory>(stored.clone()).unwrap()), stored);
    }
}
