//! The tray icon. The API says what its menu holds, and what a click does.

use skerry_api::{Api, HostResult, MenuEntry};
use tauri::menu::{IsMenuItem, Menu, MenuItem, PredefinedMenuItem, Submenu};
use tauri::tray::TrayIconBuilder;
use tauri::{AppHandle, Wry};

const TRAY_ID: &str = "skerry";
const NO_SHORTCUT: Option<&str> = None;

/// Adds the icon to the tray.
pub fn install(app: &AppHandle, api: Api) -> tauri::Result<()> {
    TrayIconBuilder::with_id(TRAY_ID)
        .tooltip("Skerry")
        .icon(tauri::include_image!("icons/128x128.png"))
        .menu(&native_menu(app, &Api::initial_tray_menu())?)
        .on_menu_event(move |_, event| {
            // The id of a tray item is its action in JSON. Clicks in the menu bar arrive here too, with other ids.
            if let Ok(action) = serde_json::from_str(event.id().as_ref()) {
                tauri::async_runtime::spawn(api.clone().run_tray_action(action));
            }
        })
        .build(app)?;
    Ok(())
}

/// Replaces the icon's menu.
pub fn set_menu(app: &AppHandle, entries: &[MenuEntry]) -> HostResult {
    let tray = app.tray_by_id(TRAY_ID).ok_or("there is no tray icon")?;
    Ok(tray.set_menu(Some(native_menu(app, entries)?))?)
}

fn native_menu(app: &AppHandle, entries: &[MenuEntry]) -> tauri::Result<Menu<Wry>> {
    let menu = Menu::new(app)?;
    for entry in entries {
        menu.append(&*native_item(app, entry)?)?;
    }
    Ok(menu)
}

fn native_item(app: &AppHandle, entry: &MenuEntry) -> tauri::Result<Box<dyn IsMenuItem<Wry>>> {
    let is_enabled = !matches!(entry, MenuEntry::Note(_));
    Ok(match entry {
        MenuEntry::Item(label, action) => {
            let id = serde_json::to_string(action)?;
            Box::new(MenuItem::with_id(app, id, escaped(label), is_enabled, NO_SHORTCUT)?)
        }
        MenuEntry::Note(label) => Box::new(MenuItem::new(app, escaped(label), is_enabled, NO_SHORTCUT)?),
        MenuEntry::Separator => Box::new(PredefinedMenuItem::separator(app)?),
        MenuEntry::Submenu(label, entries) => {
            let submenu = Submenu::new(app, escaped(label), is_enabled)?;
            for entry in entries {
                submenu.append(&*native_item(app, entry)?)?;
            }
            Box::new(submenu)
        }
    })
}

/// Doubles each ampersand, since a single one would mark a shortcut.
fn escaped(label: &str) -> String {
    label.replace('&', "&&")
}
