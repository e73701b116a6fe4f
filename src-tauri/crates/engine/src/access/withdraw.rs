//! Takes exports back, and says where each tool points then, since that may be production.

use std::path::PathBuf;

use serde::Deserialize;
use skerry_core::Result;
use skerry_core::text::quoted;
use skerry_files::remove_folder;
use skerry_kubeconfig::{Kubeconfigs, envrc, vscode};
use specta::Type;

use crate::access::AccessService;
use crate::access::export::{path_union, real_path};
use crate::host::tools::{Tool, ToolKind};
use crate::state::store::exports::{Export, WithdrawalData};

/// A choice among a cluster's exports.
#[derive(Clone, Debug, Default, Deserialize, Type)]
pub struct Selection {
    /// The tool whose exports are meant. Without one, those of every tool are.
    pub tool: Option<Tool>,
    /// The file or folder that is meant. Without one, every path is.
    pub path: Option<PathBuf>,
}

impl Selection {
    pub(crate) fn covers(&self, export: &Export) -> bool {
        self.tool.is_none_or(|tool| tool == export.tool || (tool.is_editor() && export.tool.is_editor()))
            && self
                .path
                .as_ref()
                .is_none_or(|path| *path == export.path || real_path(path).as_ref() == Some(&export.path))
    }
}

/// Where a tool points once an export is gone.
#[derive(PartialEq)]
enum Fallback {
    /// Its kubeconfig can be read, and has no current context.
    NoContext,
    /// It points somewhere, which the text describes.
    Context(String),
}

impl std::fmt::Display for Fallback {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NoContext => formatter.write_str("no context"),
            Self::Context(description) => formatter.write_str(description),
        }
    }
}

impl AccessService {
    /// Withdraws the selected exports, and returns a sentence for each.
    pub async fn withdraw(&self, name: &str, selection: Selection) -> Result<Vec<String>> {
        let name = name.to_owned();
        self.with_exports(move |service| {
            let outcomes = service.withdraw_each(&name, &selection)?;
            if outcomes.is_empty()
                && service.store.record(&name)?.is_none()
                && service.inventory.kind_cluster(&name).is_none()
            {
                return Err(service.inventory.no_such_cluster(&name));
            }
            let (notes, failures): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(Result::is_ok);
            let notes = notes.into_iter().flatten().collect();
            match failures.into_iter().find_map(Result::err) {
                Some(failure) => Err(failure.log(notes)),
                None => Ok(notes),
            }
        })
        .await
    }

    /// Withdraws the selected exports, and returns the outcome of each.
    pub fn withdraw_each(&self, name: &str, selection: &Selection) -> Result<Vec<Result<String>>> {
        let mut exports = self.exports_of(name)?;
        exports.retain(|export| selection.covers(export));
        // What the other tools fall back to depends on the user's kubeconfig.
        exports.sort_by_key(|export| export.tool != Tool::Kubectl);
        let withdraw = |export| {
            let note = self.withdraw_export(&export)?;
            self.store.remove_export(&export).map(|()| note)
        };
        Ok(exports.into_iter().map(withdraw).collect())
    }

    /// Returns the cluster's exports, including an entry in the user's kubeconfig whose record is lost.
    pub fn exports_of(&self, name: &str) -> Result<Vec<Export>> {
        let mut exports = self.store.exports()?;
        exports.retain(|export| export.cluster == name);
        let list = self.user_kubeconfigs();
        for path in &list.paths {
            let is_recorded = |export: &Export| skerry_files::is_same_file(&export.path, path);
            let contexts = Kubeconfigs::of(vec![path.clone()]).view(&self.home.id).contexts;
            if let Some(context) =
                contexts.into_iter().find(|context| context.cluster.as_deref() == Some(name))
                && !exports.iter().any(is_recorded)
            {
                let withdrawal = WithdrawalData {
                    kubeconfigs: list.paths.clone(),
                    context: context.name,
                    ..WithdrawalData::default()
                };
                exports.push(Export {
                    cluster: name.into(),
                    tool: Tool::Kubectl,
                    path: path.clone(),
                    withdrawal,
                });
            }
        }
        Ok(exports)
    }

    fn fallback_of(&self, kubeconfigs: &Kubeconfigs) -> Fallback {
        let view = kubeconfigs.view(&self.home.id);
        if view.trouble.is_none() && view.current_context.is_none() {
            Fallback::NoContext
        } else {
            Fallback::Context(view.target())
        }
    }

    /// Undoes one export in its file, and returns a sentence on where its tool points now.
    fn withdraw_export(&self, Export { cluster, tool, path, withdrawal }: &Export) -> Result<String> {
        let then = Kubeconfigs::of(withdrawal.kubeconfigs.clone());
        let now = self.user_kubeconfigs();

        // `KUBECONFIG` may have been another when the export was made than it is now.
        let fallback = || {
            let then = self.fallback_of(&then);
            let now = self.fallback_of(&now);
            if then == now || now == Fallback::NoContext {
                then
            } else {
                Fallback::Context(format!("{then} (with this KUBECONFIG, {now})"))
            }
        };
        let place = path.display();
        Ok(match tool {
            Tool::Kubectl => {
                let before = fallback();
                let all = self.kubeconfigs(path_union(&then.paths, &now.paths));
                all.withdraw(self.owner(cluster), &withdrawal.context)?;
                let outcome = match fallback() {
                    Fallback::NoContext => "has no current context now".into(),
                    after if after == before => format!("still points at {after}"),
                    after => format!("now falls back to {after}"),
                };
                format!("Removed {} from {place}. kubectl {outcome}.", withdrawal.context)
            }
            _ if tool.kind() == ToolKind::Folder && !path.exists() => {
                format!(
                    "{place} is gone. If it was moved, its settings for {} still name {cluster}.",
                    tool.title()
                )
            }
            Tool::Direnv => {
                envrc::withdraw(path, &self.home.kubeconfig(cluster))?;
                let or_else = match envrc::that_may_set_kubeconfig(path) {
                    Some(file) => format!(", unless {} sets KUBECONFIG", file.display()),
                    None if envrc::path(path).exists() => "; its .envrc needs `direnv allow` again".into(),
                    None => String::new(),
                };
                format!("Shells in {place} now fall back to {}{or_else}.", fallback())
            }
            Tool::Container => {
                if let Some(folder) = path.parent() {
                    remove_folder(folder)?;
                }
                "Removed the kubeconfig for containers.".into()
            }
            _ => {
                vscode::withdraw(path, &withdrawal.undo)?;
                let user_settings =
                    tool.settings_folder().map(|folder| folder.join("User").join("settings.json"));
                let [view, terminals] =
                    vscode::configured(path, user_settings).map(|setting| match setting {
                        Some(Ok(list)) => self.fallback_of(&list).to_string(),
                        Some(Err(text)) => format!("whatever {} names", quoted(&text)),
                        None => fallback().to_string(),
                    });
                let apart = if terminals == view {
                    String::new()
                } else {
                    format!(", and its terminals to {terminals}")
                };
                format!("{} in {place} now falls back to {view}{apart}.", tool.title())
            }
        })
    }
}
