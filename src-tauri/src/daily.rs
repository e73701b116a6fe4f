//! The commands of a project's daily loop: images, links, registries and logs.

use skerry_core::observed::{Link, Registry};
use skerry_core::{Code, Error, Result};
use skerry_engine::{Approval, Origin, Request};
use tauri::AppHandle;
use tauri_plugin_opener::OpenerExt;

use crate::dialogs;
use crate::shell::ShellAccess;

#[tauri::command]
#[specta::specta]
pub async fn local_images(app: AppHandle) -> Result<Vec<String>> {
    app.engine()?.local_images().await
}

/// Returns false if every node has them already.
#[tauri::command]
#[specta::specta]
pub async fn load_images(app: AppHandle, name: String, images: Vec<String>) -> Result<bool> {
    load(&app, Request::Load { name, images, archives: Vec::new() }).await
}

/// Returns nothing if the user chose no file.
#[tauri::command]
#[specta::specta]
pub async fn load_archive(app: AppHandle, name: String) -> Result<Option<bool>> {
    let Some(path) = dialogs::choose_file(&app, "Load an archive").await else { return Ok(None) };
    load(&app, Request::Load { name, images: Vec::new(), archives: vec![path.display().to_string()] })
        .await
        .map(Some)
}

async fn load(app: &AppHandle, request: Request) -> Result<bool> {
    let is_needed = !app.engine()?.plan(&request).await?.actions.is_empty();
    if is_needed {
        app.carry_out(request, Approval::default(), Origin::Window).await?;
    }
    Ok(is_needed)
}

/// For a mount or a certificate.
#[tauri::command]
#[specta::specta]
pub async fn choose_path(app: AppHandle, is_folder: bool) -> Option<String> {
    let path = match is_folder {
        true => dialogs::choose_folder(&app, "Choose a folder").await,
        false => dialogs::choose_file(&app, "Choose a file").await,
    };
    Some(path?.display().to_string())
}

/// Only a link that some cluster has now is opened.
#[tauri::command]
#[specta::specta]
pub async fn follow_link(app: AppHandle, url: String) -> Result<()> {
    let overview = app.shell().overview.borrow().clone().and_then(Result::ok);
    let mut links = overview.into_iter().flat_map(|it| it.clusters).flat_map(|cluster| cluster.links);
    let link = links.find(|link| link.url == url).filter(Link::is_for_browser);
    let link = link.ok_or_else(|| Error::new(Code::NotFound, "That port is no longer published."))?;
    app.opener().open_url(&link.url, None::<&str>).map_err(|error| {
        Error::new(Code::NotFound, format!("No browser could be opened: {error}."))
            .remedy(format!("Go to {url} yourself."))
    })
}

#[tauri::command]
#[specta::specta]
pub async fn registries(app: AppHandle) -> Result<Vec<Registry>> {
    app.engine()?.registries().await
}

#[tauri::command]
#[specta::specta]
pub async fn delete_registry(app: AppHandle, port: u16) -> Result<()> {
    app.engine()?.delete_registry(port).await
}

/// Returns what to tell the user, which is nothing if they thought better of it.
#[tauri::command]
#[specta::specta]
pub async fn save_logs(app: AppHandle, name: String) -> Result<Vec<String>> {
    match dialogs::choose_destination(&app, "Save the logs", &format!("{name}-logs.tar.gz")).await {
        Some(path) => app.engine()?.save_logs(&name, &path, true).await,
        None => Ok(Vec::new()),
    }
}
