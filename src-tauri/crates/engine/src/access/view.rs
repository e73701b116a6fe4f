//! The user's kubeconfig and the exports, as the files are now.

use std::path::PathBuf;

use serde::Serialize;
use skerry_core::{Error, Result};
use skerry_kubeconfig::{Context, Kubeconfigs, Outlook, envrc, vscode};
use specta::Type;

use super::Tool;
use crate::Engine;
use crate::settings::Setting;
use crate::store::Export;

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Access {
    /// The user's kubeconfig, in order of precedence.
    pub files: Vec<String>,
    pub current_context: Option<String>,
    /// The cluster that the current context stands for.
    pub current_cluster: Option<String>,
    pub contexts: Vec<Context>,
    /// Why one of the files cannot be read.
    pub trouble: Option<Error>,
    pub exports: Vec<ExportView>,
    pub settings: Vec<Setting>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ExportView {
    pub cluster: String,
    pub tool: Tool,
    pub title: &'static str,
    /// A kubeconfig, or a project's folder.
    pub path: String,
    pub state: ExportState,
    pub trouble: Option<Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum ExportState {
    Active,
    /// Someone took it out of the file.
    Removed,
    Unreadable,
    /// Its cluster is gone.
    LeftBehind,
}

impl Engine {
    pub fn access(&self) -> Result<Access> {
        let list = self.user_kubeconfigs();
        let Outlook { current_context, mut contexts, trouble } = list.outlook(&self.home.id);
        self.attribute_to_guests(&mut contexts);
        let current = contexts.iter().find(|context| Some(&context.name) == current_context.as_ref());
        Ok(Access {
            files: list.paths.iter().map(|path| path.display().to_string()).collect(),
            current_cluster: current.and_then(|context| context.cluster.clone()),
            exports: self.store.exports()?.iter().map(|export| self.examine(export, &contexts)).collect(),
            settings: self.settings()?,
            current_context,
            contexts,
            trouble,
        })
    }

    fn examine(&self, export: &Export, seen: &[Context]) -> ExportView {
        let Export { cluster, tool, path, .. } = export;
        let works = |context: &Context| context.cluster.as_ref() == Some(cluster) && context.flaw.is_none();
        let is_there = match tool {
            Tool::Kubectl if self.user_kubeconfigs().paths.contains(path) && seen.iter().any(works) => {
                Ok(true)
            }
            Tool::Kubectl => {
                let outlook = Kubeconfigs::of(vec![path.clone()]).outlook(&self.home.id);
                outlook.trouble.map_or(Ok(outlook.contexts.iter().any(works)), Err)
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

    /// Every file that `access` reads.
    pub(super) fn files_of_access(&self) -> Vec<PathBuf> {
        let file = |export: Export| match export.tool {
            Tool::Kubectl | Tool::Container => export.path,
            Tool::Direnv => envrc::path(&export.path),
            _ => vscode::path(&export.path),
        };
        let exported = self.store.exports().unwrap_or_default().into_iter().map(file);
        Kubeconfigs::of(self.user_kubeconfigs().paths.into_iter().chain(exported).collect()).watched()
    }
}
