//! The commands behind a cluster's editor, whose form and YAML are two views of one spec.

use serde::{Deserialize, Serialize};
use skerry_core::draft::Draft;
use skerry_core::file::{self, Source};
use skerry_core::text::quoted;
use skerry_core::{Error, Problem, Result};
use skerry_engine::{Approval, Origin, Request, Review};
use specta::Type;
use tauri::AppHandle;

use crate::dialogs;
use crate::shell::ShellAccess;

/// The spec, in the view that was edited last.
#[derive(Deserialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum Edit {
    Form(Box<Draft>),
    Text(String),
}

impl Edit {
    fn into_request(self, cluster: &str) -> Result<Request> {
        let mut source = match self {
            Self::Form(draft) => (*draft).into(),
            Self::Text(text) => Source::parse(&text)?,
        };
        if source.draft.stock.take().is_some() {
            source.problems.push(Problem::new(
                "kind",
                "This is a ready pool, not a cluster.",
                "Write Cluster.",
            ));
        }
        let stated = std::mem::replace(&mut source.draft.name, cluster.into());
        if !["", cluster].contains(&stated.trim()) {
            let message =
                format!("This spec is for {}, and a cluster's name never changes.", quoted(&stated));
            source.problems.push(Problem::new("metadata.name", message, format!("Write {cluster}.")));
        }
        Ok(Request::Apply(source))
    }
}

#[tauri::command]
#[specta::specta]
pub async fn draft_of_cluster(app: AppHandle, name: String) -> Result<Draft> {
    app.engine()?.draft(&name)
}

#[tauri::command]
#[specta::specta]
pub async fn spec_text(draft: Draft) -> String {
    file::write(&draft)
}

/// Fails if the text holds anything that a form would drop.
#[tauri::command]
#[specta::specta]
pub async fn read_spec(text: String) -> Result<Draft> {
    let source = Source::parse(&text)?;
    if source.problems.is_empty() {
        Ok(source.draft)
    } else {
        Err(source.locate(Error::invalid(source.problems.clone())))
    }
}

#[tauri::command]
#[specta::specta]
pub async fn review_edit(app: AppHandle, name: String, edit: Edit) -> Result<Review> {
    Ok(match edit.into_request(&name) {
        Ok(request) => app.engine()?.review(&request).await,
        Err(error) => error.into(),
    })
}

#[tauri::command]
#[specta::specta]
pub async fn apply_edit(app: AppHandle, name: String, edit: Edit, approval: Approval) -> Result<()> {
    app.carry_out(edit.into_request(&name)?, approval, Origin::Window).await
}

#[derive(Serialize, Type)]
pub struct OpenedSpec {
    pub text: String,
    /// On how it was read.
    pub notes: Vec<String>,
}

/// Absent unless the user chose a file. A kind config, or a spec with relative paths, is written anew,
/// since the editor knows no folder.
#[tauri::command]
#[specta::specta]
pub async fn open_spec(app: AppHandle) -> Result<Option<OpenedSpec>> {
    let Some(path) = dialogs::choose_spec(&app).await else { return Ok(None) };
    let text = skerry_engine::read_spec_file(&path)?;
    let is_other = |source: &Source| {
        source.is_imported || Source::parse(&text).is_ok_and(|plain| plain.draft != source.draft)
    };
    Ok(Some(match skerry_engine::parse_spec(&text, Some(&path), None) {
        Ok(source) if source.problems.is_empty() && is_other(&source) => {
            OpenedSpec { text: file::write(&source.draft), notes: source.notes }
        }
        _ => OpenedSpec { text, notes: Vec::new() },
    }))
}

/// Returns where it went, or nothing if the user thought better of it.
#[tauri::command]
#[specta::specta]
pub async fn save_spec(app: AppHandle, name: String, text: String) -> Result<Option<String>> {
    let Some(path) = dialogs::choose_destination(&app, "Save the spec", &format!("{name}.yaml")).await else {
        return Ok(None);
    };
    skerry_engine::save_as(&path, &text)?;
    Ok(Some(path.display().to_string()))
}
