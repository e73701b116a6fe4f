//! The one window. In the tray it is destroyed, which gives its web view's memory back.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};

use tauri::{AppHandle, Manager, Url, WebviewWindowBuilder};
use tauri_specta::Event;

use crate::bridge::{Summoned, Summons};
use crate::shell::ShellAccess;
use crate::{platform, quit};

const LABEL: &str = "main";

/// They wait here, since the page may have yet to load.
static SUMMONSES: Mutex<Vec<Summons>> = Mutex::new(Vec::new());
static HAS_UNSAVED_INPUT: AtomicBool = AtomicBool::new(false);
static IS_BEING_RELEASED: AtomicBool = AtomicBool::new(false);

pub fn open(app: &AppHandle) -> tauri::Result<()> {
    let config = app.config().app.windows.first().ok_or(tauri::Error::WindowNotFound)?;
    let mut window = WebviewWindowBuilder::from_config(app, config)?.on_navigation(is_own_page);
    if let Ok(engine) = app.engine() {
        window = window.data_directory(engine.home().root.join("webview"));
    }
    platform::draw_without_gpu(&window.build()?)
}

fn is_own_page(url: &Url) -> bool {
    url.scheme() == "tauri"
        || url.host_str() == Some("tauri.localhost")
        || (tauri::is_dev() && url.host_str() == Some("localhost"))
}

pub fn raise(app: &AppHandle) {
    let app = app.clone();
    // On Windows, making a window inside an event handler deadlocks.
    tauri::async_runtime::spawn(async move {
        let raising = match app.get_webview_window(LABEL) {
            Some(window) => window.show().and(window.unminimize()).and(window.set_focus()),
            None => open(&app),
        };
        if let Err(error) = raising
            && app.get_webview_window(LABEL).is_none()
        {
            app.notify("Skerry could not open its window", &error.to_string());
        }
    });
}

/// For when the user next sees the window.
pub fn leave_word(app: &AppHandle, summons: Summons) {
    SUMMONSES.lock().unwrap_or_else(PoisonError::into_inner).push(summons);
    Summoned.emit(app).ok();
}

pub fn summon(app: &AppHandle, summons: Summons) {
    leave_word(app, summons);
    raise(app);
}

#[tauri::command]
#[specta::specta]
pub fn take_summonses() -> Vec<Summons> {
    std::mem::take(&mut SUMMONSES.lock().unwrap_or_else(PoisonError::into_inner))
}

/// A window with input that would be lost is only hidden.
#[tauri::command]
#[specta::specta]
pub fn set_unsaved_input(is_there: bool) {
    HAS_UNSAVED_INPUT.store(is_there, SeqCst);
}

/// With no tray, a closed window could never be brought back.
pub fn close(app: &AppHandle) {
    match app.get_webview_window(LABEL).filter(|_| platform::has_tray()) {
        Some(window) if HAS_UNSAVED_INPUT.load(SeqCst) => drop(window.hide()),
        Some(window) => {
            IS_BEING_RELEASED.store(true, SeqCst);
            window.destroy().ok();
        }
        None => quit::request(app),
    }
}

/// Tauri asks to exit when its last window has gone. This tells that from the user's wish, once.
pub fn was_just_released() -> bool {
    IS_BEING_RELEASED.swap(false, SeqCst)
}

#[tauri::command]
#[specta::specta]
pub async fn close_window(app: AppHandle) {
    close(&app);
}
