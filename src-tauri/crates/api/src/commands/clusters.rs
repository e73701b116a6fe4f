//! The commands that list, create, start, stop and delete clusters.

use skerry_core::Result;
use skerry_core::plan::Plan;
use skerry_core::provider::{Capabilities, NodeUsage};
use skerry_core::spec::draft::{CopiedDraft, Draft};
use skerry_engine::{Approval, Extension, NodeImageDownload, Origin, Overview, Request, Review};
use specta::specta;

use crate::app::{App, operations};
use crate::dispatch::{Command, commands};

pub(super) fn all() -> Vec<Command> {
    commands![
        overview,
        capabilities,
        node_image_download,
        duplicate_draft,
        review_create,
        create_cluster,
        plan_delete,
        delete_cluster,
        set_running,
        extend,
        usage,
        cancel
    ]
}

/// Returns the latest list of clusters, or nothing until they have been listed for the first time.
#[specta]
pub(crate) async fn overview(app: App) -> Result<Option<Overview>> {
    app.overview.borrow().clone().transpose()
}

/// Returns what the draft's connection offers, from which the form is drawn.
#[specta]
pub(crate) async fn capabilities(app: App, draft: Draft) -> Result<Capabilities> {
    app.engine()?.capabilities(&draft).await
}

/// Returns what a create downloads if its spec names neither a release nor an image.
#[specta]
pub(crate) async fn node_image_download(app: App) -> Result<NodeImageDownload> {
    app.engine()?.node_image_download().await
}

/// Returns the cluster's spec under a free name, for a second cluster beside it.
#[specta]
pub(crate) async fn duplicate_draft(app: App, cluster: String) -> Result<CopiedDraft> {
    app.engine()?.duplicate_draft(&cluster)
}

/// Returns the plan for creating a cluster or a ready pool from the draft, or the reasons why there is none.
#[specta]
pub(crate) async fn review_create(app: App, draft: Draft) -> Result<Review> {
    Ok(app.engine()?.review(&Request::Create(draft.into())).await)
}

/// Starts creating a cluster. `plan` is the id of the plan that the user saw, if they waited for one.
#[specta]
pub(crate) async fn create_cluster(
    app: App,
    draft: Draft,
    plan: Option<String>,
    switch_context: bool,
) -> Result<()> {
    let approval = Approval { plan, switch_context, ..Approval::default() };
    operations::start(&app, Request::Create(draft.into()), approval, Origin::Window).await
}

/// Returns the plan for deleting the cluster. `forget` allows dropping the record of one that cannot be reached.
#[specta]
pub(crate) async fn plan_delete(app: App, name: String, forget: bool) -> Result<Plan> {
    app.engine()?.plan(&Request::Delete { name, forget }).await
}

/// Starts deleting the cluster. `plan` is the id of the plan that the user saw, so that a newer cluster with the
/// same name is not deleted.
#[specta]
pub(crate) async fn delete_cluster(app: App, name: String, forget: bool, plan: String) -> Result<()> {
    let approval = Approval { plan: Some(plan), ..Approval::OF_DELETION };
    operations::start(&app, Request::Delete { name, forget }, approval, Origin::Window).await
}

/// Begins to start or to stop the cluster.
#[specta]
pub(crate) async fn set_running(app: App, name: String, running: bool) -> Result<()> {
    let request = if running { Request::Start { name } } else { Request::Stop { name } };
    operations::start_from_window(&app, request).await
}

/// Changes the cluster's lifetime, and returns when it now expires, or nothing if it is kept.
#[specta]
pub(crate) async fn extend(app: App, name: String, extension: Extension) -> Result<Option<String>> {
    app.engine()?.change_lifetime(&name, &extension).await
}

/// Returns how much processor time and memory each of the cluster's nodes uses now.
#[specta]
pub(crate) async fn usage(app: App, name: String) -> Result<Vec<NodeUsage>> {
    app.engine()?.usage(&name).await
}

/// Asks the operation that is running on the cluster to stop, and returns its id.
#[specta]
pub(crate) async fn cancel(app: App, name: String) -> Result<u32> {
    app.engine()?.cancel(&name)
}
