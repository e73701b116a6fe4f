//! The commands for drift, repairs, unfinished work and followed files.

use serde::Deserialize;
use skerry_core::Result;
use skerry_engine::{Approval, AutoApply, Engine, Origin, Request, Review};
use specta::{Type, specta};

use crate::app::{App, operations};
use crate::dispatch::{Command, commands};
use crate::host::FileDialog;

pub(super) fn all() -> Vec<Command> {
    commands![review_remedy, apply_remedy, follow, unfollow, set_auto_apply]
}

/// A change that the user can ask for without editing anything.
#[derive(Clone, Copy, PartialEq, Deserialize, Type)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Remedy {
    /// Undoes drift, by bringing the cluster back to its spec.
    Restore,
    /// Accepts drift, by taking the node pools into the spec as they are.
    Accept,
    /// Applies the file that the cluster follows.
    Follow,
    /// Carries out the plan that waits on the cluster's hub.
    Approve,
    /// Finishes an operation that failed or was cut short.
    Resume,
    /// Applies the cluster's own spec again.
    Repair,
}

impl Remedy {
    fn into_request(self, engine: &Engine, name: String) -> Result<Request> {
        Ok(match self {
            Self::Restore => Request::Restore { name },
            Self::Accept => Request::Accept { name },
            Self::Follow => Request::Follow { name },
            Self::Approve => Request::Approve { name },
            Self::Resume => engine.resume_request(&name)?,
            Self::Repair => Request::Apply(engine.draft(&name)?.into()),
        })
    }
}

/// Returns the plan for the remedy, or the reasons why there is none.
#[specta]
pub(crate) async fn review_remedy(app: App, name: String, remedy: Remedy) -> Result<Review> {
    let engine = app.engine()?;
    let planned = if remedy == Remedy::Restore {
        engine.check_drift(&name).await
    } else {
        engine.plan(&remedy.into_request(engine, name)?).await
    };
    Ok(match planned {
        Ok(plan) => Review { plan: Some(plan), ..Review::default() },
        Err(error) => Review::from(error),
    })
}

/// Starts the remedy, if the approval covers its plan.
#[specta]
pub(crate) async fn apply_remedy(app: App, name: String, remedy: Remedy, approval: Approval) -> Result<()> {
    let request = remedy.into_request(app.engine()?, name)?;
    operations::start(&app, request, approval, Origin::Window).await
}

/// Asks for a spec file, and has the cluster follow it.
#[specta]
pub(crate) async fn follow(app: App, name: String) -> Result<()> {
    let Some(path) = app.host.choose_path(FileDialog::follow_spec()).await else { return Ok(()) };
    app.engine()?.follow(&name, &path).await
}

/// Has the cluster stop following its spec file.
#[specta]
pub(crate) async fn unfollow(app: App, name: String) -> Result<()> {
    app.engine()?.unfollow(&name)
}

/// Sets whether harmless changes in the followed file are applied without asking.
#[specta]
pub(crate) async fn set_auto_apply(app: App, name: String, state: AutoApply) -> Result<()> {
    app.engine()?.set_auto_apply(&name, state)
}
