//! Gets a cluster's kubeconfig to the user's tools, and takes it back when the cluster goes.

mod export;
mod follow;
mod guests;
mod guides;
mod launch;
mod lifecycle;
mod own;
mod renewal;
mod tools;
mod view;
mod withdraw;

use std::path::{Path, PathBuf};

use skerry_core::Result;
use skerry_kubeconfig::{Kubeconfigs, Outlook, Owner};

pub use export::Exported;
pub use follow::AccessFeed;
pub use guides::{Guide, Snippet};
pub use launch::InPlace;
pub use renewal::Validity;
pub use skerry_kubeconfig::shell::Shell;
pub use tools::{Tool, ToolKind, ToolOffer, tools};
pub use view::{Access, ExportState, ExportView};
pub use withdraw::Selection;

use crate::Engine;

impl Engine {
    /// The files that are the user's to keep. In a shell that points at one cluster's own file, a second cluster
    /// must not be merged into that.
    fn user_kubeconfigs(&self) -> Kubeconfigs {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let clusters = self.home.cluster_folder("");
        let mut paths = skerry_kubeconfig::listed_kubeconfigs();
        paths.retain(|path| !path.starts_with(&clusters) && !real(path).starts_with(real(&clusters)));
        self.kubeconfigs(if paths.is_empty() {
            skerry_kubeconfig::default_kubeconfig().into_iter().collect()
        } else {
            paths
        })
    }

    fn kubeconfigs(&self, paths: Vec<PathBuf>) -> Kubeconfigs {
        Kubeconfigs::of(paths).backed_up_in(self.home.root.join("backups"))
    }

    /// What kubectl sees where this process was started.
    fn outlook(&self) -> Outlook {
        Kubeconfigs::of(skerry_kubeconfig::listed_kubeconfigs()).outlook(&self.home.id)
    }

    pub fn current_context(&self) -> Option<String> {
        self.outlook().current_context
    }

    fn owner<'a>(&'a self, cluster: &'a str) -> Owner<'a> {
        Owner { home: &self.home.id, cluster }
    }

    /// Runs file work off the async threads, while no other process of this home changes an export.
    async fn with_exports<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let engine = self.clone();
        crate::blocking(move || {
            let _lock = crate::home::lock(&engine.home.root.join("exports.lock"))?;
            work(&engine)
        })
        .await
    }
}
