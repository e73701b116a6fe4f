//! Runs the keeper, and manages what it looks after: lifetimes, drift and followed files.

use std::path::Path;

use skerry_core::Result;
use skerry_core::lifecycle::state::AutoApply;
use skerry_core::plan::Plan;

use crate::connections::connector::Endpoint;
use crate::facade::engine::Engine;
use crate::host::notice::Notice;
use crate::keeper::KeeperServices;
use crate::keeper::tick::Keeper;
use crate::leader_election::KeeperRole;
use crate::operations::lifetime::Extension;

impl Keeper {
    /// Makes a keeper that acts through `engine`.
    pub fn new(engine: Engine) -> Self {
        Self::with_services(KeeperServices::clone(&engine.keeper))
    }
}

impl Engine {
    /// Makes this process the keeper for as long as `role` says. `notify` is called with what the user should be told.
    pub async fn run_keeper(&self, role: KeeperRole, notify: impl Fn(Notice)) -> Result<()> {
        self.keeper.run_keeper(role, notify).await
    }

    /// Starts a detached keeper if there is work, and no keeper as new as this process to do it.
    pub fn wake_keeper(&self) -> Result<()> {
        self.election.wake_keeper()
    }

    /// Starts a detached keeper if there is work, even while this process is the keeper. An app calls it before it
    /// quits.
    pub fn start_keeper(&self) -> Result<()> {
        self.election.start_keeper()
    }

    /// Changes when the cluster expires, and returns the new end in RFC 3339. The spec stays as it is, so applying that
    /// again changes nothing.
    pub fn extend(&self, name: &str, extension: &Extension) -> Result<Option<String>> {
        self.operations.extend(name, extension)
    }

    /// Returns the plan that restores the cluster's spec, and marks the cluster in the list if it has drifted.
    pub async fn check_drift(&self, name: &str) -> Result<Plan> {
        self.reconciler.check_drift(name, &Endpoint::Current).await
    }

    /// Makes the cluster follow a spec file. Auto-apply starts off, also when the cluster has followed another file
    /// before.
    pub async fn follow(&self, name: &str, path: &Path) -> Result<()> {
        self.reconciler.follow(name, path).await
    }

    /// Makes the cluster stop following its file.
    pub fn unfollow(&self, name: &str) -> Result<()> {
        self.reconciler.unfollow(name)
    }

    /// Sets whether changes to the followed file are applied without asking. It is not part of a spec, so that no file
    /// can turn it on for itself.
    pub fn set_auto_apply(&self, name: &str, auto_apply: AutoApply) -> Result<()> {
        self.reconciler.set_auto_apply(name, auto_apply)
    }

    /// Returns the id of the plan that waits for approval, for a cluster that follows a file.
    pub fn waiting_plan(&self, name: &str) -> Result<String> {
        self.reconciler.waiting_plan(name)
    }
}
