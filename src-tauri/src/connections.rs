//! The commands for connections, and for what only clusters on a managed service can do.

use skerry_core::Result;
use skerry_core::observed::Stranger;
use skerry_engine::{Approval, Connection, ConnectionDraft, Origin, ProviderOffer, Request, Validity};
use tauri::AppHandle;

use crate::dialogs;
use crate::shell::ShellAccess;

#[tauri::command]
#[specta::specta]
pub async fn connections(app: AppHandle) -> Result<Vec<Connection>> {
    app.engine()?.connections()
}

#[tauri::command]
#[specta::specta]
pub async fn providers() -> Vec<ProviderOffer> {
    skerry_engine::providers()
}

#[tauri::command]
#[specta::specta]
pub async fn add_connection(app: AppHandle, draft: ConnectionDraft) -> Result<Connection> {
    app.engine()?.add_connection(draft, true).await
}

#[tauri::command]
#[specta::specta]
pub async fn test_connection(app: AppHandle, name: String) -> Result<String> {
    app.engine()?.test_connection(&name).await
}

#[tauri::command]
#[specta::specta]
pub async fn remove_connection(app: AppHandle, name: String) -> Result<Option<String>> {
    app.engine()?.remove_connection(&name).await
}

#[tauri::command]
#[specta::specta]
pub async fn strangers(app: AppHandle, connection: String) -> Result<Vec<Stranger>> {
    app.engine()?.strangers(&connection).await
}

#[tauri::command]
#[specta::specta]
pub async fn adopt(app: AppHandle, connection: String, handle: String, name: String) -> Result<()> {
    let request = Request::Adopt { name: name.trim().into(), connection, handle };
    app.carry_out(request, Approval::default(), Origin::Window).await
}

#[tauri::command]
#[specta::specta]
pub async fn disown(app: AppHandle, name: String) -> Result<()> {
    app.carry_out(Request::Disown { name }, Approval::default(), Origin::Window).await
}

/// Returns where it went, or nothing if the user thought better of it.
#[tauri::command]
#[specta::specta]
pub async fn save_terraform(app: AppHandle, name: String) -> Result<Option<String>> {
    let text = app.engine()?.terraform(&name).await?;
    let path = dialogs::choose_destination(&app, "Save as Terraform", &format!("{name}.tf")).await;
    path.map(|path| skerry_engine::save_as(&path, &text).map(|()| path.display().to_string())).transpose()
}

#[tauri::command]
#[specta::specta]
pub async fn validity(app: AppHandle, name: String) -> Result<Option<Validity>> {
    app.engine()?.validity(&name)
}

#[tauri::command]
#[specta::specta]
pub async fn renew(app: AppHandle, name: String) -> Result<()> {
    app.engine()?.renew(&name).await
}

#[tauri::command]
#[specta::specta]
pub async fn set_self_renewal(app: AppHandle, name: String, is_on: bool) -> Result<Vec<String>> {
    app.engine()?.set_self_renewal(&name, is_on).await
}
