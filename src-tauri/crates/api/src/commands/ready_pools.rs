//! The commands for ready pools, which keep clusters ready to be claimed.

use skerry_core::Result;
use skerry_core::spec::draft::{CopiedDraft, Draft};
use skerry_core::spec::values::Seconds;
use skerry_engine::{Approval, Claim, Claimed, Origin, Request};
use specta::specta;

use crate::app::{App, operations};
use crate::dispatch::{Command, commands};

pub(super) fn all() -> Vec<Command> {
    commands![draft_of_ready_pool, ready_pool_draft, save_ready_pool, delete_ready_pool, memory_held, claim]
}

/// How long a claim waits for a pool that has no cluster ready.
const CLAIM_TIMEOUT: Seconds = Seconds(600);

/// Returns the ready pool's spec, for editing.
#[specta]
pub(crate) async fn draft_of_ready_pool(app: App, name: String) -> Result<Draft> {
    Ok(app.engine()?.ready_pool(&name)?.draft())
}

/// Returns the draft of a new ready pool whose members are made from the template.
#[specta]
pub(crate) async fn ready_pool_draft(app: App, template: String) -> Result<CopiedDraft> {
    let engine = app.engine()?;
    engine.ready_pool_draft(&template, &engine.quick_draft(&template)?)
}

/// Creates or changes a ready pool. `plan` is the id of the plan that the user saw.
#[specta]
pub(crate) async fn save_ready_pool(app: App, draft: Draft, plan: String) -> Result<()> {
    let approval = Approval { plan: Some(plan), ..Approval::default() };
    operations::start(&app, Request::Apply(draft.into()), approval, Origin::Window).await
}

/// Deletes the ready pool. The keeper then deletes its unclaimed clusters.
#[specta]
pub(crate) async fn delete_ready_pool(app: App, name: String) -> Result<()> {
    app.engine()?.remove_ready_pool(&name).await.map(drop)
}

/// Returns how many bytes of memory the pool's unclaimed clusters use.
#[specta]
pub(crate) async fn memory_held(app: App, pool: String) -> Result<u64> {
    app.engine()?.ready_pool_memory(&pool).await
}

/// Takes a cluster out of the pool for the user, and waits up to ten minutes for one if none is ready.
#[specta]
pub(crate) async fn claim(app: App, pool: String) -> Result<Claimed> {
    let claim = Claim {
        pool: &pool,
        patience: CLAIM_TIMEOUT,
        default_ttl: None,
        lease: None,
        origin: Origin::Window,
    };
    app.engine()?.claim(claim, || {}).await
}
