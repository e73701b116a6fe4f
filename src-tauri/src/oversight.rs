//! The commands for drift and for followed files.

use serde::Deserialize;
use skerry_core::Result;
use skerry_engine::{Approval, AutoApply, Origin, Request, Review};
use specta::Type;
use tauri::AppHandle;

use crate::dialogs;
use crate::shell::ShellAccess;

/// A change that the user can ask for without editing anything.
#[derive(Clone, Copy, PartialEq, Deserialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum Remedy {
    Restore,
    Accept,
    Follow,
}

impl Remedy {
    fn request(self, name: String) -> Request {
        match self {
            Self::Restore => Request::Restore { name },
            Self::Accept => Request::Accept { name },
            Self::Follow => Request::Follow { name },
        }
    }
}

#[tauri::command]
#[specta::specta]
pub async fn review_remedy(app: AppHandle, name: String, remedy: Remedy) -> Result<Review> {
    let engine = app.engine()?;
    let planned = if remedy == Remedy::Restore {
        engine.check_drift(&name).await
    } else {
        engine.plan(&remedy.request(name)).await
    };
    Ok(planned.map_or_else(Review::from, |plan| Review { plan: Some(plan), ..Review::default() }))
}

#[tauri::command]
#[specta::specta]
pub async fn apply_remedy(app: AppHandle, name: String, remedy: Remedy, approval: Approval) -> Result<()> {
    app.carry_out(remedy.request(name), approval, Origin::Window).await
}

#[tauri::command]
#[specta::specta]
pub async fn follow(app: AppHandle, name: String) -> Result<()> {
    match dialogs::choose_spec(&app).await {
        Some(path) => app.engine()?.follow(&name, &path).await,
        None => Ok(()),
    }
}

#[tauri::command]
#[specta::specta]
pub async fn unfollow(app: AppHandle, name: String) -> Result<()> {
    app.engine()?.unfollow(&name)
}

#[tauri::command]
#[specta::specta]
pub async fn set_auto_apply(app: AppHandle, name: String, state: AutoApply) -> Result<()> {
    app.engine()?.set_auto_apply(&name, state)
}
