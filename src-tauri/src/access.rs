//! Copies, saves and reveals a kubeconfig. Its keys never pass through the page.

use serde::Deserialize;
use skerry_core::{Code, Error, Result};
use specta::Type;
use tauri::AppHandle;
use tauri_plugin_clipboard_manager::ClipboardExt;
use tauri_plugin_opener::OpenerExt;

use crate::dialogs;
use crate::shell::ShellAccess;

#[derive(Clone, Copy, Deserialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum KubeconfigPart {
    Content,
    Path,
    /// A shell line that sets `KUBECONFIG`.
    Command,
}

#[tauri::command]
#[specta::specta]
pub async fn copy_kubeconfig(app: AppHandle, name: String, part: KubeconfigPart) -> Result<()> {
    let engine = app.engine()?;
    let path = engine.kubeconfig_path(&name).await?.display().to_string();
    let text = match part {
        KubeconfigPart::Content => engine.kubeconfig(&name).await?,
        KubeconfigPart::Path => path,
        KubeconfigPart::Command => skerry_engine::kubeconfig_command(&path),
    };
    app.clipboard().write_text(text).map_err(|error| {
        Error::new(Code::Storage, format!("The clipboard is not available: {error}."))
            .remedy("Save a copy instead.")
    })
}

/// Returns where it went, or nothing if the user thought better of it.
#[tauri::command]
#[specta::specta]
pub async fn save_kubeconfig(app: AppHandle, name: String) -> Result<Option<String>> {
    let Some(path) =
        dialogs::choose_destination(&app, "Save the kubeconfig", &format!("{name}.kubeconfig")).await
    else {
        return Ok(None);
    };
    // The dialog has asked before choosing a file that exists.
    app.engine()?.save_kubeconfig(&name, &path, true).await?;
    Ok(Some(path.display().to_string()))
}

#[tauri::command]
#[specta::specta]
pub async fn reveal_kubeconfig(app: AppHandle, name: String) -> Result<()> {
    let path = app.engine()?.kubeconfig_path(&name).await?;
    let revealing =
        tauri::async_runtime::spawn_blocking(move || app.opener().reveal_item_in_dir(path).is_ok());
    match revealing.await {
        Ok(true) => Ok(()),
        _ => Err(Error::new(Code::NotFound, "No file manager answered.").remedy("Copy the path instead.")),
    }
}
