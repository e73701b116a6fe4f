//! The system's file dialogs. The files that the app reads and writes are named through these, never by the page.

use std::path::PathBuf;

use tauri::AppHandle;
use tauri_plugin_dialog::{DialogExt, FilePath};
use tokio::sync::oneshot;

pub async fn choose_destination(app: &AppHandle, title: &str, file_name: &str) -> Option<PathBuf> {
    let (chosen, choice) = oneshot::channel();
    app.dialog().file().set_title(title).set_file_name(file_name).save_file(|path| drop(chosen.send(path)));
    outcome(choice).await
}

pub async fn choose_spec(app: &AppHandle) -> Option<PathBuf> {
    let (chosen, choice) = oneshot::channel();
    let dialog = app.dialog().file().set_title("Open a spec").add_filter("Specs", &["yaml", "yml", "json"]);
    dialog.add_filter("All files", &["*"]).pick_file(|path| drop(chosen.send(path)));
    outcome(choice).await
}

pub async fn choose_file(app: &AppHandle, title: &str) -> Option<PathBuf> {
    let (chosen, choice) = oneshot::channel();
    app.dialog().file().set_title(title).pick_file(|path| drop(chosen.send(path)));
    outcome(choice).await
}

pub async fn choose_folder(app: &AppHandle, title: &str) -> Option<PathBuf> {
    let (chosen, choice) = oneshot::channel();
    // Without a folder to start in, GTK shows recent files and takes no typed path.
    let start = tauri::Manager::path(app).home_dir().unwrap_or_default();
    app.dialog().file().set_title(title).set_directory(start).pick_folder(|path| drop(chosen.send(path)));
    outcome(choice).await
}

async fn outcome(choice: oneshot::Receiver<Option<FilePath>>) -> Option<PathBuf> {
    choice.await.ok()??.into_path().ok()
}
