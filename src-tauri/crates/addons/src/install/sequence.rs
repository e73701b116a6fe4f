//! Decides in which order add-ons are removed and installed, and reports their failures together.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use skerry_core::provider::Progress;
use skerry_core::spec::addon::graph;
use skerry_core::text::listed;
use skerry_core::{Code, Error, Result};
use skerry_files::ClusterFiles;

use super::installer::{Installer, helm_error};
use crate::cluster::api::Api;
use crate::cluster::writes;
use crate::helm::history;
use crate::planning::changes::{DEFAULT_TIMEOUT, Installation, PlannedChanges, Removal};
use crate::state::inventory::TrackedRelease;

/// The time limit of a whole step. It is never reached, since each add-on has a limit of its own.
const STEP_TIMEOUT: Duration = Duration::from_secs(86_400);

impl PlannedChanges {
    /// Removes and installs the add-ons as planned, and waits until those that have changed are healthy.
    ///
    /// An add-on that fails holds up only those that depend on it. The error names all that failed.
    pub async fn apply(&self, api: &Api, files: &ClusterFiles, progress: &dyn Progress) -> Result<()> {
        let addons = self.installations.iter().map(|installation| installation.addon.clone()).collect();
        let installer = Installer::prepare(addons, &self.environment, api, files, progress).await?;
        if let Some(step) = self.remove_step() {
            progress.step(step, STEP_TIMEOUT, remove_all(&installer, &self.removals)).await?;
        }
        if let Some(step) = self.install_step() {
            progress.step(step, STEP_TIMEOUT, install_all(&installer, &self.installations)).await?;
        }
        Ok(())
    }
}

async fn remove_all(installer: &Installer<'_>, removals: &[Removal]) -> Result<()> {
    for Removal { name, release, keys } in removals {
        tracing::info!(addon = name, "removing an add-on");
        installer.progress.advance(name, None);
        let removing = async {
            if let Some(TrackedRelease { name, namespace, .. }) = release {
                history::uninstall(
                    installer.environment,
                    installer.api,
                    name,
                    namespace,
                    DEFAULT_TIMEOUT.into(),
                )
                .await
                .map_err(helm_error)?;
            }
            writes::prune(installer.api, keys).await
        };
        tokio::time::timeout(DEFAULT_TIMEOUT.into(), removing).await.unwrap_or_else(|_| {
            let message = format!("The objects of the add-on {name} were not gone after {DEFAULT_TIMEOUT}.");
            Err(Error::new(Code::Timeout, message)
                .remedy("Look for finalizers that hold them, and apply again."))
        })?;
        installer.remove_entry(name)?;
        installer.progress.persist_files().await?;
    }
    installer.progress.advance(&listed(removals.iter().map(|removal| &removal.name)), None);
    Ok(())
}

/// Starts each add-on that changes as soon as its dependencies are healthy. Those that do not change are only checked,
/// and only if one that changes depends on them.
async fn install_all(installer: &Installer<'_>, installations: &[Installation]) -> Result<()> {
    let graph = graph::of(&installer.addons);
    let changing: Vec<_> = installations
        .iter()
        .filter(|installation| !installation.is_idle())
        .map(|installation| installation.addon.name.as_str())
        .collect();
    let needed: BTreeSet<_> =
        changing.iter().flat_map(|name| graph::needs(&graph, name)).chain(changing.iter().copied()).collect();
    let mut waiting: Vec<_> = installations
        .iter()
        .filter(|installation| needed.contains(installation.addon.name.as_str()))
        .collect();

    let mut running = FuturesUnordered::new();
    let mut healthy = Vec::new();
    let mut failures = Vec::new();
    loop {
        let startable = waiting.extract_if(.., |installation| {
            installation.addon.depends_on.iter().all(|name| healthy.contains(&name))
        });
        for installation in startable {
            let name = &installation.addon.name;
            running
                .push(installer.install_and_report(installation).map(move |result| (name, result)).boxed());
        }
        match running.next().await {
            Some((name, Ok(()))) => healthy.push(name),
            Some((name, Err(error))) => failures.push((name, error)),
            None => break,
        }
    }
    installer.progress.advance(&listed(changing), None);

    let mut failures = failures.into_iter();
    let Some((name, mut error)) = failures.next() else { return Ok(()) };
    error.message = format!("The add-on {name} failed. {}", error.message);
    for (name, other) in failures {
        error.message += &format!(" {name} failed too. {}", other.message);
        error.log.extend(other.log);
    }
    if !waiting.is_empty() {
        let held_up = listed(waiting.iter().map(|installation| &installation.addon.name));
        error.message += &format!(" That held up {held_up}.");
    }
    Err(error)
}
