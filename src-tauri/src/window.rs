//! The one window.

use tauri::{AppHandle, Manager, Url, WebviewWindowBuilder};
use tauri_specta::Event;

use crate::bridge::Summons;
use crate::shell::ShellAccess;
use crate::{platform, quit};

const LABEL: &str = "main";

pub fn open(app: &AppHandle) -> tauri::Result<()> {
    let config = app.config().app.windows.first().ok_or(tauri::Error::WindowNotFound)?;
    let mut window = WebviewWindowBuilder::from_config(app, config)?.on_navigation(is_own_page);
    if let Ok(engine) = app.engine() {
        window = window.data_directory(engine.home().root.join("webview"));
    }
    window.build().map(drop)
}

fn is_own_page(url: &Url) -> bool {
    url.scheme() == "tauri"
        || url.host_str() == Some("tauri.localhost")
        || (tauri::is_dev() && url.host_str() == Some("localhost"))
}

pub fn raise(app: &AppHandle) {
    if let Some(window) = app.get_webview_window(LABEL) {
        window.show().and(window.unminimize()).and(window.set_focus()).ok();
    }
}

pub fn summon(app: &AppHandle, summons: Summons) {
    raise(app);
    summons.emit(app).ok();
}

/// With no tray, a hidden window could never be brought back.
pub fn close(app: &AppHandle) {
    match app.get_webview_window(LABEL).filter(|_| platform::has_tray()) {
        Some(window) => drop(window.hide()),
        None => quit::request(app),
    }
}
