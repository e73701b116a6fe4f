//! The menu bar on macOS. It replaces the default one, whose Quit ends the process even in the middle of an operation.

use skerry_api::Api;
use tauri::AppHandle;
use tauri::menu::{Menu, MenuItem, SubmenuBuilder};

const QUIT_ID: &str = "quit";

/// Sets the app's menu bar.
pub fn install(app: &AppHandle, api: Api) -> tauri::Result<()> {
    let quit = MenuItem::with_id(app, QUIT_ID, "Quit Skerry", true, Some("CmdOrCtrl+Q"))?;
    let skerry = SubmenuBuilder::new(app, "Skerry")
        .about(None)
        .separator()
        .services()
        .separator()
        .hide()
        .hide_others()
        .show_all()
        .separator()
        .item(&quit)
        .build()?;
    // The web view gets its clipboard shortcuts through these items.
    let edit = SubmenuBuilder::new(app, "Edit")
        .undo()
        .redo()
        .separator()
        .cut()
        .copy()
        .paste()
        .select_all()
        .build()?;
    let window = SubmenuBuilder::new(app, "Window")
        .minimize()
        .maximize()
        .fullscreen()
        .separator()
        .close_window()
        .build()?;
    app.set_menu(Menu::with_items(app, &[&skerry, &edit, &window])?)?;
    app.on_menu_event(move |_, event| {
        if event.id() == QUIT_ID {
            api.request_quit();
        }
    });
    Ok(())
}
