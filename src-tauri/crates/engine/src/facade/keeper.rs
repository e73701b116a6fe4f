//! Runs the keeper, and manages what it looks after: lifetimes, drift, followed files and watched images.

use std::path::Path;

use skerry_core::Result;
use skerry_core::lifecycle::state::{AutoApply, ImageWatch, WatchedImage};
use skerry_core::plan::Plan;

use crate::connections::connector::Endpoint;
use crate::facade::engine::Engine;
use crate::host::notice::Notice;
use crate::keeper::KeeperServices;
use crate::keeper::tick::Keeper;
use crate::leader_election::KeeperRole;
use crate::operations::lifetime::Extension;
use crate::planning::request::Request;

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

    /// Does what [`Self::extend`] does, also for a cluster on a hub.
    pub async fn change_lifetime(&self, name: &str, extension: &Extension) -> Result<Option<String>> {
        self.operations.change_lifetime(name, extension).await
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

    /// Returns the id of the plan that waits for approval, on the cluster's hub or in the file that it follows.
    pub fn waiting_plan(&self, name: &str) -> Result<String> {
        self.reconciler.waiting_plan(name)
    }

    /// Returns the request that carries out the plan which [`Self::waiting_plan`] names.
    pub fn approval_request(&self, name: &str) -> Result<Request> {
        self.reconciler.approval_request(name)
    }

    /// Has the keeper load the images, and restart their workloads, whenever they are rebuilt. Their present builds are
    /// the caller's to load, and it fails if they could not be.
    pub async fn watch_images(&self, name: &str, images: &[String]) -> Result<()> {
        self.operations.watch_images(name, images).await
    }

    /// Ends the keeper's watches of the images, or all of the cluster's if none is named. Returns those that it ended.
    pub fn unwatch_images(&self, name: &str, images: &[String]) -> Result<Vec<String>> {
        self.operations.unwatch_images(name, images)
    }

    /// Returns the images that the keeper watches for the cluster.
    pub fn image_watches(&self, name: &str) -> Result<Vec<ImageWatch>> {
        self.operations.image_watches(name)
    }

    /// Returns watches of the caller's own, for [`Self::load_rebuilt`], that start from the images' present builds.
    pub async fn current_builds(&self, name: &str, images: &[String]) -> Result<Vec<WatchedImage>> {
        self.operations.current_builds(name, images).await
    }

    /// Has `run` carry out the request for those of the images that have been rebuilt, if any has, and notes in
    /// `watched` how that has ended.
    pub async fn load_rebuilt(
        &self,
        name: &str,
        watched: &mut [WatchedImage],
        run: impl AsyncFnOnce(Request) -> Result<()>,
    ) -> Result<()> {
        self.operations.load_rebuilt(&self.inventory.require_provisioned(name)?, watched, run).await
    }
}
