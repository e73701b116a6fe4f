//! Inspects a cluster's add-ons, and exports them for GitOps.

use std::path::Path;

use skerry_addons::GitOpsExport;
use skerry_core::Result;

use crate::addons::Addons;
use crate::facade::engine::Engine;

impl Engine {
    /// Returns the cluster's add-ons, with their health as it is now.
    pub async fn addons(&self, name: &str) -> Result<Addons> {
        self.addons.addons(name).await
    }

    /// Returns the value of a secret that Skerry has generated for an add-on.
    pub fn secret(&self, name: &str, addon: &str, key: &str) -> Result<String> {
        self.addons.secret(name, addon, key)
    }

    /// Does what [`Self::secret`] does, also for a cluster on a hub.
    pub async fn reveal_secret(&self, name: &str, addon: &str, key: &str) -> Result<String> {
        self.addons.reveal_secret(name, addon, key).await
    }

    /// Returns what writing the add-ons into `destination` would change there. The cluster has to be running, since its
    /// Helm releases hold the random values that keep the files stable.
    pub async fn plan_gitops_export(&self, name: &str, destination: &Path) -> Result<GitOpsExport> {
        self.addons.plan_gitops_export(name, destination).await
    }
}
