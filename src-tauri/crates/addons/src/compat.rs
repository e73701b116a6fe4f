//! The names of the first release, for programs that were written against it. Nothing in Skerry uses them.

#![allow(missing_docs)]

use std::path::Path;

use skerry_core::Result;
use skerry_core::provider::Progress;
use skerry_core::spec::Spec;
use skerry_files::ClusterFiles;

use crate::cluster::api::Api;
pub use crate::gitops::export::{GitOpsExport as Handover, GitOpsExportOptions as HandoverOptions};
use crate::health::views::{AddonView, ClusterActivity, addon_views};
pub use crate::planning::changes::PlannedChanges as Work;
pub use crate::planning::context::RenderContext as Scene;
pub use crate::planning::draft::PlanDraft as Outline;
pub use crate::planning::planner::plan as outline;
use crate::state::inventory::{any_installed, unfinished_addons};
use crate::state::secrets::{GeneratedKey, list_generated_keys, reveal_secret};

pub fn are_installed(folder: &Path) -> Result<bool> {
    any_installed(&ClusterFiles::new(folder))
}

pub fn unfinished<'a>(spec: &'a Spec, folder: &Path) -> Vec<&'a str> {
    unfinished_addons(spec, &ClusterFiles::new(folder))
}

pub async fn views(
    spec: &Spec,
    folder: &Path,
    api: Option<&Api>,
    is_at_work: bool,
) -> Result<Vec<AddonView>> {
    let activity = if is_at_work { ClusterActivity::OperationRunning } else { ClusterActivity::Idle };
    addon_views(spec, &ClusterFiles::new(folder), api, activity).await
}

pub fn generated_keys(spec: &Spec, folder: &Path) -> Result<Vec<GeneratedKey>> {
    list_generated_keys(spec, &ClusterFiles::new(folder))
}

pub fn reveal(spec: &Spec, folder: &Path, addon: &str, key: &str) -> Result<String> {
    reveal_secret(spec, &ClusterFiles::new(folder), addon, key)
}

#[doc(hidden)]
impl Work {
    pub fn steps(&self) -> Vec<String> {
        self.planned_steps().into_iter().map(|step| step.title).collect()
    }

    pub fn record(&self, folder: &Path) -> Result<()> {
        self.update_inventory(&ClusterFiles::new(folder))
    }

    pub async fn run(&self, api: &Api, folder: &Path, progress: &dyn Progress) -> Result<()> {
        self.apply(api, &ClusterFiles::new(folder), progress).await
    }
}

#[doc(hidden)]
impl Handover {
    pub async fn carry_out(&self, cluster: &str, options: &HandoverOptions) -> Result<Vec<String>> {
        self.apply(cluster, options).await
    }
}
