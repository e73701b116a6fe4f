//! Quitting, without leaving an operation half done.

use std::sync::atomic::{AtomicBool, Ordering};

use tauri::AppHandle;

use crate::bridge::Summons;
use crate::shell::ShellAccess;
use crate::window;

static IS_LEAVING: AtomicBool = AtomicBool::new(false);

fn clusters_at_work(app: &AppHandle) -> Vec<String> {
    app.shell().at_work.borrow().values().cloned().collect()
}

/// Quits, or asks first if this process is changing a cluster.
pub fn request(app: &AppHandle) {
    match clusters_at_work(app) {
        clusters if clusters.is_empty() => app.exit(0),
        clusters => window::summon(app, Summons::QuitQuestion { clusters }),
    }
}

#[tauri::command]
#[specta::specta]
pub async fn quit(app: AppHandle) {
    request(&app);
}

#[tauri::command]
#[specta::specta]
pub async fn quit_when_idle(app: AppHandle, cancel_work: bool) {
    IS_LEAVING.store(true, Ordering::SeqCst);
    if cancel_work {
        for cluster in clusters_at_work(&app) {
            // What cannot be cancelled is waited for.
            app.engine().and_then(|engine| engine.cancel(&cluster)).ok();
        }
    }
    app.shell().at_work.subscribe().wait_for(|work| work.is_empty()).await.ok();
    if IS_LEAVING.load(Ordering::SeqCst) {
        app.exit(0);
    }
}

/// Takes back `quit_when_idle`.
#[tauri::command]
#[specta::specta]
pub fn stay() {
    IS_LEAVING.store(false, Ordering::SeqCst);
}
