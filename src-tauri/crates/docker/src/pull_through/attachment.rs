//! Gives a cluster the pull-through cache while its nodes boot.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bollard::models::ContainerSummaryStateEnum as State;
use futures::future::join_all;
use skerry_core::error::LogError;
use skerry_core::provider::Progress;
use skerry_core::text::listed;
use skerry_core::{Code, Error, Result};
use skerry_node::context::ClusterContext;
use skerry_node::files::pull_through::{self, CONTAINERD_FOLDER, Route};
use skerry_node::topology::NodeIdentity;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::containers::{self, Needs};
use super::definition::{self, Definition};
use crate::client::daemon::Daemon;
use crate::client::errors::DockerResult;
use crate::containers::container;
use crate::containers::inventory::{self, Owner};
use crate::images::pull;
use crate::network::registry;
use crate::upstreams::{PullThroughSettings, Upstream};

/// How long a cluster that is usable waits for the first download of the cache's image.
const DOWNLOAD_GRACE: Duration = Duration::from_secs(10);

/// How far the operation on the cluster has come.
#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Preparing,
    Booting,
    Over,
}

/// One operation's work on the cache. It does nothing unless the operation boots a node.
#[derive(Default)]
pub struct Attachment {
    stage: watch::Sender<Stage>,
    work: Mutex<Option<Work>>,
}

/// The task that starts the caches, and the registries that they are for.
struct Work {
    upstreams: Vec<Upstream>,
    task: JoinHandle<Result<()>>,
}

impl Attachment {
    /// Does what [`Self::prepare`] does for a machine that has just been made. While the cache is off, it asks Docker
    /// nothing, since such a machine has no routes to take back.
    pub async fn prepare_new(
        &self,
        daemon: &Daemon,
        owner: &Owner,
        context: &ClusterContext,
        node: &NodeIdentity,
    ) {
        if daemon.config.pull_through.as_ref().is_some_and(|settings| !settings.upstreams.is_empty()) {
            self.prepare(daemon, owner, context, node).await;
        }
    }

    /// Tells a node that is about to boot where the caches are, or that there are none any more.
    pub async fn prepare(
        &self,
        daemon: &Daemon,
        owner: &Owner,
        context: &ClusterContext,
        node: &NodeIdentity,
    ) {
        let Some(settings) = &daemon.config.pull_through else { return };
        let mut settings = settings.clone();
        settings.upstreams.retain(|upstream| !context.spec.docker.mirrors.contains_key(&upstream.host));
        write_routes(daemon, &owner.home, &settings.upstreams, context, node)
            .await
            .or_log("telling a node of the pull-through cache");
        self.work.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| {
            let needs = Needs {
                networks: [owner.network_name(&context.spec)].into(),
                certificates: context.state.certificates.values().flatten().cloned().collect(),
            };
            let upstreams = settings.upstreams.clone();
            let starting = start(daemon.clone(), owner.home.clone(), settings, needs, self.stage.subscribe());
            Work { upstreams, task: tokio::spawn(starting) }
        });
    }

    /// Lets the caches start. Until the first node has, they would only keep Docker from it.
    pub fn begin(&self) {
        self.stage.send_replace(Stage::Booting);
    }

    /// Waits until the caches have started, and tells the user of any that the cluster goes without.
    pub async fn finish(&self, daemon: &Daemon, owner: &Owner, progress: &dyn Progress) {
        let Some(Work { upstreams, mut task }) = self.take_work() else { return };
        let outcome = match tokio::time::timeout(DOWNLOAD_GRACE, &mut task).await {
            Ok(outcome) => outcome,
            Err(_) => {
                self.stage.send_replace(Stage::Over);
                task.await
            }
        };
        let notice = match outcome.or_log("starting the pull-through cache") {
            Some(Err(Error { message, remedy, .. })) => Some(format!(
                "The pull-through cache did not start, so nodes pull from the registries themselves. {message} {}",
                remedy.unwrap_or_default()
            )),
            _ if upstreams.is_empty() => None,
            _ => describe_stopped(daemon, &owner.home, &upstreams).await,
        };
        if let Some(notice) = notice {
            progress.notice(notice.trim_end());
        }
    }

    /// Gives up any download, and waits for the rest. No cache may join the network while a clean-up removes it.
    pub async fn abandon(&self) {
        let Some(Work { task, .. }) = self.take_work() else { return };
        self.stage.send_replace(Stage::Over);
        task.await.or_log("giving up the pull-through cache");
    }

    fn take_work(&self) -> Option<Work> {
        self.work.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

async fn write_routes(
    daemon: &Daemon,
    home: &str,
    upstreams: &[Upstream],
    context: &ClusterContext,
    node: &NodeIdentity,
) -> Result<()> {
    let route = |upstream: &Upstream| Route {
        host: upstream.host.clone(),
        registry_url: upstream.url.clone(),
        cache_url: definition::url(home, upstream),
    };
    let routes: Vec<_> = upstreams.iter().map(route).collect();
    let present = container::read_folder(&daemon.docker, &node.name, CONTAINERD_FOLDER).await?;
    let files = pull_through::changes(&present, &routes, context, node);
    if files.iter().next().is_none() {
        return Ok(());
    }
    container::upload(&daemon.docker, &node.name, &files).await
}

/// Starts the caches and connects them to the cluster's network.
async fn start(
    daemon: Daemon,
    home: String,
    settings: PullThroughSettings,
    needs: Needs,
    mut stage: watch::Receiver<Stage>,
) -> Result<()> {
    if !stage.wait_for(|stage| *stage != Stage::Preparing).await.is_ok_and(|stage| *stage == Stage::Booting) {
        return Ok(());
    }
    containers::remove_unwanted(&daemon, &home).await.or_log("removing a pull-through cache");
    if settings.upstreams.is_empty() {
        return Ok(());
    }
    let image = settings.image.as_deref().unwrap_or(registry::DEFAULT_IMAGE);
    obtain_image(&daemon, image, stage).await.map_err(|error| {
        error.remedy(format!(
            "Run `docker pull {image}`, or name another in the setting pull-through-image. \
             The cluster takes the cache up at its next start."
        ))
    })?;
    let define = |upstream| Definition::new(&home, upstream, image, &daemon.config.proxy);
    let definitions: Vec<_> = settings.upstreams.iter().map(define).collect();
    let starts = definitions.iter().map(|definition| containers::ensure(&daemon, definition, needs.clone()));
    join_all(starts).await.into_iter().collect()
}

/// Downloads the cache's image unless Docker has it, for no longer than the operation lasts.
async fn obtain_image(daemon: &Daemon, image: &str, mut stage: watch::Receiver<Stage>) -> Result<()> {
    if daemon.docker.inspect_image(image).await.if_present().for_job("inspect an image")?.is_some() {
        return Ok(());
    }
    tokio::select! {
        outcome = pull::download(daemon, image, |_, _| {}) => outcome,
        _ = stage.wait_for(|stage| *stage == Stage::Over) => {
            Err(Error::new(Code::Timeout, format!("The download of {image} took too long.")))
        }
    }
}

/// Returns a notice about the caches that have exited since they were started, if any has.
async fn describe_stopped(daemon: &Daemon, home: &str, upstreams: &[Upstream]) -> Option<String> {
    let mut stopped = containers::of_home(daemon, home).await.or_log("listing the pull-through caches")?;
    stopped.retain(|(host, container)| {
        container.state != Some(State::RUNNING) && upstreams.iter().any(|upstream| upstream.host == *host)
    });
    stopped.sort_by(|(one, _), (other, _)| one.cmp(other));
    let example = inventory::name_of(&stopped.first()?.1);
    Some(format!(
        "The pull-through cache does not run for {}, so nodes pull from there themselves. It exits if it cannot reach \
         a registry, and the next create or start tries again. `docker logs {example}` gives the cause.",
        listed(stopped.iter().map(|(host, _)| host))
    ))
}
