//! The commands that save, restore, copy and delete snapshots.

use skerry_core::Result;
use skerry_core::spec::draft::{CopiedDraft, Draft};
use skerry_engine::{Approval, Origin, Request, Review};
use specta::specta;

use crate::app::{App, operations};
use crate::dispatch::{Command, commands};

pub(super) fn all() -> Vec<Command> {
    commands![
        proposed_snapshot_name,
        review_save_snapshot,
        save_snapshot,
        review_restore_snapshot,
        restore_snapshot,
        snapshot_draft,
        snapshot_pool_draft,
        delete_snapshot
    ]
}

/// Returns a free name for a snapshot of the cluster.
#[specta]
pub(crate) async fn proposed_snapshot_name(app: App, name: String) -> Result<String> {
    app.engine()?.proposed_snapshot_name(&name)
}

/// Returns the plan for saving the cluster as the snapshot, or the reasons why there is none.
#[specta]
pub(crate) async fn review_save_snapshot(app: App, name: String, snapshot: String) -> Result<Review> {
    Ok(app.engine()?.review(&Request::SaveSnapshot { name, snapshot }).await)
}

/// Starts saving the cluster. `plan` is the id of the plan that the user saw, if they waited for one.
#[specta]
pub(crate) async fn save_snapshot(
    app: App,
    name: String,
    snapshot: String,
    plan: Option<String>,
) -> Result<()> {
    let approval = Approval { plan, ..Approval::default() };
    operations::start(&app, Request::SaveSnapshot { name, snapshot }, approval, Origin::Window).await
}

/// Returns the plan for taking the cluster back to the snapshot, or the reasons why there is none.
#[specta]
pub(crate) async fn review_restore_snapshot(app: App, name: String, snapshot: String) -> Result<Review> {
    Ok(app.engine()?.review(&Request::RestoreSnapshot { name, snapshot }).await)
}

/// Starts taking the cluster back to the snapshot, if the approval covers that plan.
#[specta]
pub(crate) async fn restore_snapshot(
    app: App,
    name: String,
    snapshot: String,
    approval: Approval,
) -> Result<()> {
    operations::start(&app, Request::RestoreSnapshot { name, snapshot }, approval, Origin::Window).await
}

/// Returns the draft with which a form starts from the snapshot.
#[specta]
pub(crate) async fn snapshot_draft(app: App, snapshot: String) -> Result<Draft> {
    let mut draft = app.engine()?.proposed_draft(None)?;
    draft.docker.snapshot = snapshot;
    Ok(draft)
}

/// Returns the draft of a ready pool whose members are copies of the snapshot.
#[specta]
pub(crate) async fn snapshot_pool_draft(app: App, snapshot: String) -> Result<CopiedDraft> {
    let draft = snapshot_draft(app.clone(), snapshot.clone()).await?;
    app.engine()?.ready_pool_draft(&snapshot, &draft)
}

/// Deletes the snapshot, and returns what the user should know. Clusters that were made from it stay as they are.
#[specta]
pub(crate) async fn delete_snapshot(app: App, snapshot: String) -> Result<Vec<String>> {
    app.engine()?.delete_snapshot(&snapshot).await
}
