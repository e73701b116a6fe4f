//! Describes the user's kubeconfig and the exports, as the files are now.

use std::path::PathBuf;

use serde::Serialize;
use skerry_core::error::LogError;
use skerry_core::{Error, Result};
use skerry_kubeconfig::{Context, KubeconfigView, Kubeconfigs, envrc, vscode};
use specta::Type;

use crate::access::AccessService;
use crate::host::tools::Tool;
use crate::settings::Setting;
use crate::state::store::exports::Export;

/// The user's kubeconfig, and everywhere that a cluster has been exported to.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Access {
    /// The files of the user's kubeconfig, in order of precedence.
    pub files: Vec<String>,
    /// The name of the current context.
    pub current_context: Option<String>,
    /// The cluster that the current context stands for.
    pub current_cluster: Option<String>,
    /// All contexts in those files.
    pub contexts: Vec<Context>,
    /// Why one of the files cannot be read.
    pub trouble: Option<Error>,
    /// The exports of all clusters.
    pub exports: Vec<ExportView>,
    /// The user's settings, one of which decides whether new clusters are merged.
    pub settings: Vec<Setting>,
}

/// One place where a tool has been pointed at a cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ExportView {
    /// The name of the cluster.
    pub cluster: String,
    /// The tool that was pointed at it.
    pub tool: Tool,
    /// The tool's name for people.
    pub title: &'static str,
    /// The path of a kubeconfig, or of a project's folder.
    pub path: String,
    /// Whether the export still works.
    pub state: ExportState,
    /// Why its file cannot be read.
    pub trouble: Option<Error>,
}

/// Whether an export still works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum ExportState {
    /// The file points at the cluster.
    Active,
    /// Someone took the export out of the file.
    Removed,
    /// The file cannot be read.
    Unreadable,
    /// Its cluster is gone.
    LeftBehind,
}

impl AccessService {
    /// Describes the user's kubeconfig and all exports, as the files are now.
    pub fn access(&self) -> Result<Access> {
        let list = self.user_kubeconfigs();
        let KubeconfigView { current_context, mut contexts, trouble } = list.view(&self.home.id);
        self.attribute_to_kind_clusters(&mut contexts);
        let current = contexts.iter().find(|context| Some(&context.name) == current_context.as_ref());
        Ok(Access {
            files: list.paths.iter().map(|path| path.display().to_string()).collect(),
            current_cluster: current.and_then(|context| context.cluster.clone()),
            exports: self.store.exports()?.iter().map(|export| self.export_view(export, &contexts)).collect(),
            settings: self.settings.settings()?,
            current_context,
            contexts,
            trouble,
        })
    }

    fn export_view(&self, export: &Export, seen: &[Context]) -> ExportView {
        let Export { cluster, tool, path, .. } = export;
        let works = |context: &Context| context.cluster.as_ref() == Some(cluster) && context.flaw.is_none();
        let is_there = match tool {
            Tool::Kubectl if self.user_kubeconfigs().paths.contains(path) && seen.iter().any(works) => {
                Ok(true)
            }
            Tool::Kubectl => {
                let view = Kubeconfigs::of(vec![path.clone()]).view(&self.home.id);
                view.trouble.map_or(Ok(view.contexts.iter().any(works)), Err)
            }
            Tool::Direnv => envrc::points_at(path, &self.home.kubeconfig(cluster)),
            Tool::Container => Ok(path.exists()),
            _ => vscode::points_at(path, &self.home.kubeconfig(cluster)),
        };
        let state = match is_there {
            _ if self.is_gone(cluster) => ExportState::LeftBehind,
            Ok(true) => ExportState::Active,
            Ok(false) => ExportState::Removed,
            Err(_) => ExportState::Unreadable,
        };
        let path = path.display().to_string();
        ExportView {
            cluster: cluster.clone(),
            tool: *tool,
            title: tool.title(),
            path,
            state,
            trouble: is_there.err(),
        }
    }

    /// Returns every file that [`Self::access`] reads.
    pub fn files_of_access(&self) -> Vec<PathBuf> {
        let file = |export: Export| match export.tool {
            Tool::Kubectl | Tool::Container => export.path,
            Tool::Direnv => envrc::path(&export.path),
            _ => vscode::path(&export.path),
        };
        let exported =
            self.store.exports().or_debug("reading the exports").unwrap_or_default().into_iter().map(file);
        Kubeconfigs::of(self.user_kubeconfigs().paths.into_iter().chain(exported).collect()).watched()
    }
}
