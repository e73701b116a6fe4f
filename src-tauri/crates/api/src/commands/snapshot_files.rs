//! The commands that export a snapshot to a file, and import one.

use skerry_core::Result;
use skerry_engine::{ExportedSnapshot, ImportReview, SNAPSHOT_FILE_EXTENSION};
use specta::specta;

use crate::app::App;
use crate::dispatch::{Command, commands};
use crate::host::FileDialog;

pub(super) fn all() -> Vec<Command> {
    commands![
        export_snapshot,
        choose_import,
        review_import,
        import_snapshot,
        forget_import,
        transfer_percent,
        cancel_transfer
    ]
}

/// Asks where to save the snapshot, and writes it there. Returns nothing if the user chose no file.
#[specta]
pub(crate) async fn export_snapshot(app: App, snapshot: String) -> Result<Option<ExportedSnapshot>> {
    let dialog = FileDialog::save_file("Export a snapshot", format!("{snapshot}.{SNAPSHOT_FILE_EXTENSION}"));
    let Some(path) = app.host.choose_path(dialog).await else { return Ok(None) };
    Ok(Some(app.engine()?.export_snapshot(&snapshot, &path, app.transfers.begin(&snapshot)).await?))
}

/// Asks for a snapshot's file, and returns what it holds, or nothing if the user cancelled. Later calls name the file
/// by the review's checksum.
#[specta]
pub(crate) async fn choose_import(app: App) -> Result<Option<ImportReview>> {
    let Some(path) = app.host.choose_path(FileDialog::open_snapshot()).await else { return Ok(None) };
    let review = app.engine()?.review_import(&path, None).await?;
    app.chosen_files.remember(review.checksum.clone(), path);
    Ok(Some(review))
}

/// Returns whether the chosen file could be imported under that name.
#[specta]
pub(crate) async fn review_import(app: App, checksum: String, snapshot: String) -> Result<ImportReview> {
    app.engine()?.review_import(&app.chosen_files.path(&checksum)?, Some(&snapshot)).await
}

/// Imports the chosen file under that name, unless it has changed since it was chosen.
#[specta]
pub(crate) async fn import_snapshot(app: App, checksum: String, snapshot: String) -> Result<()> {
    let (path, progress) = (app.chosen_files.path(&checksum)?, app.transfers.begin(&snapshot));
    app.engine()?.import_snapshot(&path, Some(&snapshot), Some(&checksum), progress).await?;
    Ok(())
}

/// Lets go of the chosen file, so that an upload can be removed.
#[specta]
pub(crate) async fn forget_import(app: App, checksum: String) -> Result<()> {
    app.chosen_files.forget(&checksum);
    Ok(())
}

/// Returns how far the snapshot's export or import is, or nothing if none runs.
#[specta]
pub(crate) async fn transfer_percent(app: App, snapshot: String) -> Result<Option<u8>> {
    Ok(app.transfers.percent(&snapshot))
}

/// Stops the snapshot's export or import, which then leaves nothing behind.
#[specta]
pub(crate) async fn cancel_transfer(app: App, snapshot: String) -> Result<()> {
    app.transfers.cancel(&snapshot);
    Ok(())
}
