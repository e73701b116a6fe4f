//! The state that the add-ons of one operation share while they are installed side by side.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use skerry_core::error::ValueError;
use skerry_core::provider::Progress;
use skerry_core::spec::addon::Addon;
use skerry_core::{Code, Error, Result};
use skerry_files::ClusterFiles;
use skerry_kubernetes::object::ObjectKey;

use crate::cluster::api::Api;
use crate::cluster::replacement::Creator;
use crate::environment::Environment;
use crate::state::inventory::{Inventory, InventoryEntry, TrackedObject};
use crate::state::secrets::GeneratedSecrets;

/// Installs and removes the add-ons of one cluster. It saves the inventory after each change to it.
pub struct Installer<'a> {
    /// All add-ons of the spec.
    pub addons: Vec<Addon>,
    pub environment: &'a Environment,
    pub api: &'a Api,
    pub progress: &'a dyn Progress,
    pub secrets: GeneratedSecrets,
    /// The inventory's ownership as it was before the operation, whose removals forget some of it.
    pub earlier_ownership: BTreeMap<String, bool>,
    files: &'a ClusterFiles,
    inventory: Mutex<Inventory>,
    /// What each add-on under way is waiting for, by its name.
    statuses: Mutex<BTreeMap<String, String>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Converts the failure of a helm command. During an installation it is no longer a problem of the input.
pub fn helm_error(error: ValueError) -> Error {
    Error::new(Code::Provider, error.message).remedy(error.remedy)
}

impl<'a> Installer<'a> {
    /// Reads the cluster's stored state, and generates the secret values that the add-ons lack.
    pub async fn prepare(
        addons: Vec<Addon>,
        environment: &'a Environment,
        api: &'a Api,
        files: &'a ClusterFiles,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        // An RSA key takes too long to generate on an async thread.
        let generating = tokio::task::spawn_blocking({
            let files = files.clone();
            let addons = addons.clone();
            move || GeneratedSecrets::load_and_generate(&files, &addons)
        });
        let secrets =
            generating.await.map_err(|error| Error::new(Code::Interrupted, error.to_string()))??;
        progress.persist_files().await?;
        let inventory = Inventory::load(files)?;
        Ok(Self {
            addons,
            environment,
            api,
            progress,
            secrets,
            earlier_ownership: inventory.ownership(),
            files,
            inventory: Mutex::new(inventory),
            statuses: Mutex::default(),
        })
    }

    /// Changes the add-on's entry in the inventory, which is created if need be.
    pub fn update_entry(&self, name: &str, change: impl FnOnce(&mut InventoryEntry)) -> Result<()> {
        let mut inventory = lock(&self.inventory);
        change(inventory.addons.entry(name.into()).or_default());
        inventory.save(self.files)
    }

    pub fn remove_entry(&self, name: &str) -> Result<()> {
        let mut inventory = lock(&self.inventory);
        inventory.addons.remove(name);
        inventory.save(self.files)
    }

    /// Returns the keys of the objects that the inventory has for the add-on.
    pub fn tracked_keys(&self, name: &str) -> Vec<ObjectKey> {
        lock(&self.inventory).addons.get(name).into_iter().flat_map(InventoryEntry::keys).cloned().collect()
    }

    /// Adds objects to the add-on's entry. One that an add-on is known to have created stays so, whatever `creator` is.
    pub fn track(&self, name: &str, keys: &[ObjectKey], creator: Creator) -> Result<()> {
        self.update_entry(name, |entry| {
            let mut by_identity: BTreeMap<_, _> =
                entry.objects.drain(..).map(|tracked| (tracked.key.identity(), tracked)).collect();
            for key in keys {
                let identity = key.identity();
                let is_own = creator == Creator::Addon
                    || by_identity.get(&identity).is_some_and(|tracked| tracked.is_own)
                    || self.earlier_ownership.get(&identity) == Some(&true);
                by_identity.insert(identity, TrackedObject { key: key.clone(), is_own });
            }
            entry.objects = by_identity.into_values().collect();
        })
    }

    /// Returns what the add-on was last said to be waiting for.
    pub fn status(&self, name: &str) -> String {
        lock(&self.statuses).get(name).cloned().unwrap_or_default()
    }

    /// Sets or clears what the add-on is waiting for, and shows the statuses of all add-ons under way.
    pub fn set_status(&self, name: &str, status: Option<String>) {
        let mut statuses = lock(&self.statuses);
        match status {
            Some(status) => statuses.insert(name.into(), status),
            None => statuses.remove(name),
        };
        let parts: Vec<_> = statuses.iter().map(|(name, status)| format!("{name}: {status}")).collect();
        self.progress.advance(&parts.join("; "), None);
    }
}
