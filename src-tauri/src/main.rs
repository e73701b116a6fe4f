//! The desktop app: a window, a tray icon and notifications.
//!
//! What the page and the tray can do is in `skerry-api`. This program only connects that crate to Tauri.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod app_menu;
mod dialogs;
mod host;
mod ipc;
mod platform;
mod tray;
mod window;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::ExitCode;
use std::sync::Arc;

use skerry_api::Api;
use skerry_core::error::LogError;
use skerry_engine::{Engine, HOME_VARIABLE, Home};
use tauri::{AppHandle, Manager, RunEvent, WindowEvent};

use crate::host::TauriHost;

fn main() -> ExitCode {
    if !platform::has_display() {
        eprintln!("There is no display to open Skerry's window on. Use the command line: skerry create demo");
        return ExitCode::FAILURE;
    }
    let adopted = platform::adopt_login_environment();
    // The log starts before the engine, so that it can tell why that could not be opened. If there is no home at
    // all, the window says so.
    if let Ok(home) = Home::locate() {
        skerry_log::to_file(&home);
    }
    adopted.or_log("reading the login shell's environment");
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(%error, "the app could not start");
            eprintln!("Skerry could not start: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> tauri::Result<()> {
    let mut context = tauri::generate_context!();
    // A second launch is recognised by the identifier, and each home gets an instance of its own.
    if std::env::var_os(HOME_VARIABLE).is_some() {
        let mut hasher = DefaultHasher::new();
        Home::locate().ok().hash(&mut hasher);
        context.config_mut().identifier += &format!(".home{:x}", hasher.finish());
    }
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_single_instance::init(|app, _, _| raise_window(app)))
        .plugin(tauri_plugin_clipboard_manager::init())
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .plugin(tauri_plugin_opener::Builder::new().open_js_links_on_click(false).build())
        .invoke_handler(ipc::handle)
        .setup(|app| Ok(set_up(app.handle())?))
        .build(context)?;
    app.run(handle_event);
    Ok(())
}

/// Opens the engine, the window and the tray, and starts the background tasks.
fn set_up(app: &AppHandle) -> tauri::Result<()> {
    tracing::info!(version = env!("CARGO_PKG_VERSION"), "the app is starting");
    let engine = Engine::open();
    let web_view_folder = engine.as_ref().ok().map(|engine| engine.home().root.join("webview"));
    let api = Api::new(engine, Arc::new(TauriHost::new(app.clone())));
    app.manage(api.clone());
    window::open(app, web_view_folder)?;
    tray::install(app, api.clone())?;
    if platform::HAS_APP_MENU {
        app_menu::install(app, api.clone())?;
    }
    tauri::async_runtime::spawn(api.run_background_tasks());
    Ok(())
}

fn handle_event(app: &AppHandle, event: RunEvent) {
    match event {
        RunEvent::WindowEvent { event: WindowEvent::CloseRequested { api: request, .. }, .. } => {
            request.prevent_close();
            app.state::<Api>().close_window();
        }
        // A request with an exit code is Skerry's own, and goes through.
        RunEvent::ExitRequested { code: None, api: request, .. } => {
            request.prevent_exit();
            app.state::<Api>().request_quit();
        }
        RunEvent::Exit => app.state::<Api>().before_exit(),
        event if platform::is_click_in_dock(&event) => raise_window(app),
        _ => {}
    }
}

fn raise_window(app: &AppHandle) {
    window::raise(app).or_log("raising the window");
}
