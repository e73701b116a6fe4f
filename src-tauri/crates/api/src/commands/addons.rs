//! The commands for add-ons: their health, their secrets, the catalogue and their export to GitOps.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use skerry_core::spec::draft::AddonDraft;
use skerry_core::{Code, Error, Result};
use skerry_engine::{Addons, CatalogueEntry, GitOpsExport, GitOpsExportOptions};
use specta::specta;

use crate::app::App;
use crate::dispatch::{Command, commands};
use crate::host::FileDialog;

pub(super) fn all() -> Vec<Command> {
    commands![addons, reveal_secret, catalogue, from_catalogue, plan_gitops_export, export_to_gitops]
}

/// Returns the health of the cluster's add-ons, and the names of its generated secrets.
#[specta]
pub(crate) async fn addons(app: App, name: String) -> Result<Addons> {
    app.engine()?.addons(&name).await
}

/// Returns the value of a generated secret. The page calls this only when the user asks to see it.
#[specta]
pub(crate) async fn reveal_secret(app: App, name: String, addon: String, key: String) -> Result<String> {
    app.engine()?.reveal_secret(&name, &addon, &key).await
}

/// Returns the ready-made add-ons that a user can choose from.
#[specta]
pub(crate) async fn catalogue(_app: App) -> Result<Vec<CatalogueEntry>> {
    Ok(skerry_engine::catalogue())
}

/// Returns the add-ons of a catalogue entry, filled in with the answers to its questions.
#[specta]
pub(crate) async fn from_catalogue(
    _app: App,
    id: String,
    answers: BTreeMap<String, String>,
) -> Result<Vec<AddonDraft>> {
    skerry_engine::from_catalogue(&id, &answers)
}

/// Asks for a folder, and returns what exporting the add-ons would write there, or nothing if the user cancelled.
#[specta]
pub(crate) async fn plan_gitops_export(app: App, name: String) -> Result<Option<GitOpsExport>> {
    let dialog = FileDialog::open_folder("Choose a folder for the add-ons");
    let Some(folder) = app.host.choose_path(dialog).await else { return Ok(None) };
    *app.gitops_folder.lock().unwrap_or_else(PoisonError::into_inner) = Some(folder.clone());
    Ok(Some(app.engine()?.plan_gitops_export(&name, &folder).await?))
}

/// Writes the add-ons into the folder that the user chose last, and returns what to tell the user.
#[specta]
pub(crate) async fn export_to_gitops(
    app: App,
    name: String,
    options: GitOpsExportOptions,
) -> Result<Vec<String>> {
    let folder = app.gitops_folder.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let folder = folder.ok_or_else(|| Error::new(Code::Invalid, "No folder has been chosen."))?;
    let export = app.engine()?.plan_gitops_export(&name, &folder).await?;
    export.apply(&name, &options).await
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::Fixture;

    #[tokio::test]
    async fn nothing_is_exported_until_the_user_has_chosen_a_folder() {
        let Fixture { app, .. } = &Fixture::new();
        assert!(plan_gitops_export(app.clone(), "demo".into()).await.unwrap().is_none());
        let options = json!({ "approved": "plan", "commit": false, "push": false, "message": null });
        let refusal =
            export_to_gitops(app.clone(), "demo".into(), serde_json::from_value(options).unwrap()).await;
        assert_eq!(refusal.unwrap_err().message, "No folder has been chosen.");
    }
}
