//! The commands for add-ons: their health, their secrets, the catalogue and the handover to GitOps.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use skerry_core::addon::draft::AddonDraft;
use skerry_core::{Code, Error, Result};
use skerry_engine::{Addons, CatalogueEntry, Handover, HandoverOptions};
use tauri::AppHandle;

use crate::dialogs;
use crate::shell::ShellAccess;

/// The folder that the user chose last. The page cannot name one.
static DESTINATION: Mutex<Option<PathBuf>> = Mutex::new(None);

#[tauri::command]
#[specta::specta]
pub async fn addons(app: AppHandle, name: String) -> Result<Addons> {
    app.engine()?.addons(&name).await
}

#[tauri::command]
#[specta::specta]
pub async fn reveal_secret(app: AppHandle, name: String, addon: String, key: String) -> Result<String> {
    app.engine()?.secret(&name, &addon, &key)
}

#[tauri::command]
#[specta::specta]
pub async fn catalogue() -> Vec<CatalogueEntry> {
    skerry_engine::catalogue()
}

#[tauri::command]
#[specta::specta]
pub async fn from_catalogue(id: String, answers: BTreeMap<String, String>) -> Result<Vec<AddonDraft>> {
    skerry_engine::from_catalogue(&id, &answers)
}

/// Absent unless the user chose a folder.
#[tauri::command]
#[specta::specta]
pub async fn plan_handover(app: AppHandle, name: String) -> Result<Option<Handover>> {
    let Some(folder) = dialogs::choose_folder(&app, "Choose a folder for the add-ons").await else {
        return Ok(None);
    };
    *DESTINATION.lock().unwrap_or_else(PoisonError::into_inner) = Some(folder.clone());
    app.engine()?.plan_handover(&name, &folder).await.map(Some)
}

#[tauri::command]
#[specta::specta]
pub async fn hand_over(app: AppHandle, name: String, options: HandoverOptions) -> Result<Vec<String>> {
    let folder = DESTINATION.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let folder = folder.ok_or_else(|| Error::new(Code::Invalid, "No folder has been chosen."))?;
    app.engine()?.plan_handover(&name, &folder).await?.carry_out(&name, &options).await
}
