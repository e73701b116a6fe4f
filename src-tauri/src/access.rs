//! Gets a kubeconfig to the clipboard, a file or a tool. Its keys never pass through the page.

use serde::Deserialize;
use skerry_core::{Code, Error, Result};
use skerry_engine::{Access, Exported, Guide, Selection, Shell, Tool, ToolKind, ToolOffer};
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
    let path = engine.kubeconfig_path(&name).await?;
    let text = match part {
        KubeconfigPart::Content => engine.kubeconfig(&name).await?,
        KubeconfigPart::Path => path.display().to_string(),
        KubeconfigPart::Command => Shell::of_user().export(&path)?,
    };
    copy_text(app, text).await
}

#[tauri::command]
#[specta::specta]
pub async fn copy_text(app: AppHandle, text: String) -> Result<()> {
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

/// Absent until the first look is done.
#[tauri::command]
#[specta::specta]
pub async fn access(app: AppHandle) -> Result<Option<Access>> {
    app.shell().access.borrow().clone().transpose()
}

#[tauri::command]
#[specta::specta]
pub async fn tools() -> Vec<ToolOffer> {
    skerry_engine::tools()
}

/// For the user's own shell, unless another is named.
#[tauri::command]
#[specta::specta]
pub async fn shell_line(app: AppHandle, name: String, shell: Option<Shell>) -> Result<(Shell, String)> {
    let shell = shell.unwrap_or_else(Shell::of_user);
    Ok((shell, shell.export(&app.engine()?.kubeconfig_path(&name).await?)?))
}

#[tauri::command]
#[specta::specta]
pub async fn merge(app: AppHandle, name: String, switch_context: bool) -> Result<Exported> {
    app.engine()?.merge(&name, switch_context).await
}

#[tauri::command]
#[specta::specta]
pub async fn switch_context(app: AppHandle, context: String) -> Result<String> {
    app.engine()?.switch_context(&context).await
}

/// Asks for a folder if the tool needs one, and returns what to tell the user.
#[tauri::command]
#[specta::specta]
pub async fn export_to(app: AppHandle, name: String, tool: Tool) -> Result<Vec<String>> {
    let engine = app.engine()?;
    Ok(match tool.kind() {
        ToolKind::Merge => engine.merge(&name, false).await?.notes,
        ToolKind::File => engine.export_for_container(&name).await?.notes,
        ToolKind::Folder => match dialogs::choose_folder(&app, "Choose a project").await {
            Some(folder) => engine.point_folder(&name, tool, &folder, true).await?.notes,
            None => Vec::new(),
        },
        ToolKind::Launch => engine.open_terminal(&name, tool).await.map(|()| Vec::new())?,
        ToolKind::Guide => Vec::new(),
    })
}

#[tauri::command]
#[specta::specta]
pub async fn guide(app: AppHandle, name: String, tool: Tool) -> Result<Guide> {
    app.engine()?.guide(&name, tool).await
}

#[tauri::command]
#[specta::specta]
pub async fn withdraw(app: AppHandle, name: String, selection: Selection) -> Result<Vec<String>> {
    app.engine()?.withdraw(&name, selection).await
}
