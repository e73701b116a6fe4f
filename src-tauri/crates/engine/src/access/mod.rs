//! Gets a cluster's kubeconfig to the user's tools, and takes it back when the cluster goes.
//!
//! Each place where a tool has been pointed at a cluster is an *export*, and is recorded so that it can be withdrawn.

pub mod credentials;
pub mod export;
pub mod feed;
pub mod guides;
mod kind_clusters;
mod kubeconfig;
mod mirror;
mod sync;
mod tunnel;
pub mod view;
pub mod withdraw;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skerry_core::Result;
use skerry_kubeconfig::{KubeconfigView, Kubeconfigs, Owner};

use crate::connections::Connections;
use crate::inventory::Inventory;
use crate::leader_election::LeaderElection;
use crate::settings::SettingsService;
use crate::state::clock::Clock;
use crate::state::home::{Home, lock_blocking};
use crate::state::store::Store;
use crate::support::blocking;

/// Manages kubeconfigs, credentials and exports.
#[derive(Clone)]
pub struct AccessService {
    pub home: Arc<Home>,
    pub store: Arc<Store>,
    pub clock: Arc<dyn Clock>,
    pub connections: Arc<Connections>,
    pub inventory: Arc<Inventory>,
    pub settings: Arc<SettingsService>,
    pub election: Arc<LeaderElection>,
}

impl AccessService {
    /// Returns the user's own kubeconfigs. A cluster's own file is never among them, so that a second cluster is not
    /// merged into it from a shell that points at it.
    fn user_kubeconfigs(&self) -> Kubeconfigs {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let clusters = self.home.clusters_folder();
        let mut paths = skerry_kubeconfig::listed_kubeconfigs();
        paths.retain(|path| !path.starts_with(&clusters) && !real(path).starts_with(real(&clusters)));
        if paths.is_empty() {
            paths.extend(skerry_kubeconfig::default_kubeconfig());
        }
        self.kubeconfigs(paths)
    }

    /// Returns these kubeconfigs, ready to be edited with a backup.
    fn kubeconfigs(&self, paths: Vec<PathBuf>) -> Kubeconfigs {
        Kubeconfigs::of(paths).backed_up_in(self.home.root.join("backups"))
    }

    /// Returns what kubectl sees where this process was started.
    fn kubectl_view(&self) -> KubeconfigView {
        Kubeconfigs::of(skerry_kubeconfig::listed_kubeconfigs()).view(&self.home.id)
    }

    /// Returns the context that kubectl uses where this process was started.
    pub fn current_context(&self) -> Option<String> {
        self.kubectl_view().current_context
    }

    fn owner<'a>(&'a self, cluster: &'a str) -> Owner<'a> {
        Owner { home: &self.home.id, cluster }
    }

    /// Runs file work off the async threads, while no other process of this home changes an export.
    async fn with_exports<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let service = self.clone();
        blocking(move || {
            let _lock = lock_blocking(&service.home.root.join("exports.lock"))?;
            work(&service)
        })
        .await
    }
}
