//! Installs one add-on, and waits until it is healthy.

use std::collections::BTreeSet;
use std::time::Instant;

use serde_json::Value;
use skerry_core::spec::addon::Content;
use skerry_core::{Code, Error, Result};
use skerry_kubernetes::in_parallel;
use skerry_kubernetes::object::{CRD, ObjectKey};

use super::installer::{Installer, helm_error};
use crate::cluster::normalize::normalize;
use crate::cluster::replacement::Creator;
use crate::cluster::writes::{self, POLL_INTERVAL};
use crate::cluster::{ownership, repeats};
use crate::health::evidence;
use crate::health::objects::{Health, worst_health};
use crate::helm::command::HELM_MANAGER;
use crate::helm::history;
use crate::helm::release::HelmRelease;
use crate::planning::changes::Installation;

impl Installer<'_> {
    /// Installs the add-on and waits for its health, within its time limit. The result goes into the operation's log
    /// and into the inventory, and a failure comes with evidence from the cluster.
    pub async fn install_and_report(&self, installation: &Installation) -> Result<()> {
        let name = &installation.addon.name;
        let timeout = installation.timeout();
        let started = Instant::now();
        self.set_status(name, Some("installing".into()));
        let installing = async {
            if let Some(digest) = &installation.digest {
                self.install(installation, digest).await?;
            }
            self.await_health(name, &self.tracked_keys(name)).await
        };
        let mut result = tokio::time::timeout(timeout.into(), installing).await.unwrap_or_else(|_| {
            let message =
                format!("It was not healthy after {timeout} ({}).", self.status(name).trim_end_matches('.'));
            Err(Error::new(Code::Timeout, message)
                .remedy("Correct it, or give it a longer timeout, and apply again."))
        });
        self.set_status(name, None);

        let report = match &mut result {
            Ok(()) => {
                tracing::info!(addon = name, "the add-on is healthy");
                format!("Healthy after {:.1} s.", started.elapsed().as_secs_f32())
            }
            Err(error) => {
                // The message stays out of this log, since it may quote a chart's values.
                tracing::warn!(addon = name, code = ?error.code, "the add-on failed");
                let hook_namespace =
                    installation.helm_release.as_ref().map(|release| release.namespace.as_str());
                let evidence =
                    Box::pin(evidence::gather(self.api, &self.tracked_keys(name), hook_namespace)).await;
                error.message.extend(evidence.cause.map(|cause| format!(" {cause}")));
                error.log = evidence.lines;
                [std::slice::from_ref(&error.message), &error.log].concat().join("\n")
            }
        };
        self.progress.log(&format!("add-on {name}"), &report);
        if !installation.is_idle() {
            self.update_entry(name, |entry| {
                entry.is_complete = result.is_ok();
                entry.failure = result.clone().err();
            })?;
            self.progress.persist_files().await?;
        }
        result
    }

    /// Waits until the objects of the add-on `name` are healthy, or one of them has failed for good.
    async fn await_health(&self, name: &str, keys: &[ObjectKey]) -> Result<()> {
        loop {
            match worst_health(self.api, keys).await {
                Ok(Health::Healthy) => return Ok(()),
                Ok(Health::Failed(reason)) => {
                    return Err(Error::new(Code::Provider, format!("{reason}."))
                        .remedy("Correct it, and apply again."));
                }
                Ok(Health::Waiting(reason)) => self.set_status(name, Some(reason)),
                // The add-on's time limit ends this if the server stays away.
                Err(error) => self.set_status(name, Some(error.message)),
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// Stores the add-on's objects, and deletes those that it no longer has.
    async fn install(&self, installation: &Installation, digest: &str) -> Result<()> {
        let addon = &installation.addon;
        tracing::info!(addon = addon.name, "installing an add-on");
        self.update_entry(&addon.name, |entry| {
            entry.depends_on.clone_from(&addon.depends_on);
            entry.once = addon.once;
            entry.is_complete = false;
            entry.failure = None;
            entry.release.clone_from(&installation.tracked_release);
        })?;
        let mut objects = installation.objects.clone();
        // The plan may have had placeholders for a Secret's values.
        if let Content::Secret(secret) = &addon.content
            && let [planned] = objects.as_mut_slice()
        {
            planned["data"] = self.secrets.object(&self.addons, addon, secret)["data"].take();
        }

        // A namespace that the add-on declares is its own to create. One that is only implied belongs to no add-on,
        // and so is never pruned.
        let declares_namespace =
            objects.iter().map(ObjectKey::of).any(|key| key.is("Namespace") && key.name == addon.namespace());
        if addon.namespace.is_some() && (!declares_namespace || installation.helm_release.is_some()) {
            self.api.client.ensure_namespace(addon.namespace()).await?;
        }

        let keys = match &installation.helm_release {
            Some(release) => self.install_release(installation, release).await?,
            None => {
                [self.apply_objects(installation, objects).await?, installation.unchanged.clone()].concat()
            }
        };
        let current: BTreeSet<_> = keys.iter().map(ObjectKey::identity).collect();
        if installation.helm_release.is_none() {
            let pruned: Vec<_> = installation
                .pruned
                .iter()
                .filter(|key| !current.contains(&key.identity()))
                .cloned()
                .collect();
            writes::prune(self.api, &pruned).await?;
        }
        self.track(&addon.name, &keys, Creator::Other)?;
        self.update_entry(&addon.name, |entry| {
            entry.objects.retain(|tracked| current.contains(&tracked.key.identity()));
            entry.digest = digest.into();
        })
    }

    /// Has Helm install or upgrade the release, and returns the keys of its objects.
    async fn install_release(
        &self,
        installation: &Installation,
        release: &HelmRelease,
    ) -> Result<Vec<ObjectKey>> {
        if release.has_chart_changed() {
            return Err(Error::new(Code::StalePlan, "Its chart has changed since the plan was made.")
                .remedy("Look at the new plan, and approve that."));
        }
        let addon = &installation.addon.name;
        let HelmRelease { name, namespace, .. } = release;
        let is_new = history::latest_revision(self.api, name, namespace).await?.is_none();
        self.update_entry(addon, |entry| {
            if let Some(tracked) = &mut entry.release {
                tracked.is_own |= is_new;
            }
        })?;
        // A chart's own CRDs are not in its release, and stay when that goes.
        let planned: Vec<_> =
            installation.objects.iter().map(ObjectKey::of).filter(|key| !key.is(CRD)).collect();
        self.track(addon, &planned, Creator::Other)?;
        self.progress.persist_files().await?;

        writes::delete_for_replacement(self.api, &installation.replaced).await?;
        history::clear_pending(self.api, name, namespace).await?;
        release.install(self.api, installation.timeout().into()).await.map_err(helm_error)?;

        let revision =
            history::latest_revision(self.api, name, namespace).await?.map_or(0, |latest| latest.number);
        self.update_entry(addon, |entry| {
            if let Some(tracked) = &mut entry.release {
                tracked.revision = revision;
            }
        })?;
        let mut stored =
            history::stored_objects(self.environment, self.api, name, namespace).await.map_err(helm_error)?;
        normalize(&mut stored, namespace, Some(self.api)).await?;
        Box::pin(self.repair_repeats(release, &mut stored)).await?;
        Ok(stored.iter().map(ObjectKey::of).collect())
    }

    /// Stores again those of a release's objects that repeat an entry of a list, or did before.
    ///
    /// Helm matches the entries of a list by their names. So it leaves repeated ones as they were, and removes both
    /// where a chart drops one.
    async fn repair_repeats(&self, release: &HelmRelease, stored: &mut [Value]) -> Result<()> {
        for object in stored {
            let key = ObjectKey::of(object);
            if repeats::find(object).is_empty() && !release.repeated_before.contains(&key.identity()) {
                continue;
            }
            // A Job that has ended and was deleted must not run again.
            if let Some(live) = self.api.client.get(&key).await? {
                release.mark(object);
                writes::store(self.api, object, Some(&live), HELM_MANAGER).await?;
            }
        }
        Ok(())
    }

    /// Stores objects without Helm, phase by phase, and returns their keys. These may differ from the planned keys,
    /// since only now is it certain which kinds have namespaces.
    async fn apply_objects(
        &self,
        installation: &Installation,
        mut objects: Vec<Value>,
    ) -> Result<Vec<ObjectKey>> {
        let addon = &installation.addon;
        let is_chart = installation.tracked_release.is_some();
        let manager = if is_chart { HELM_MANAGER } else { ownership::MANAGER };
        writes::delete_for_replacement(self.api, &installation.replaced).await?;
        objects.sort_by_key(|object| ObjectKey::of(object).phase());
        for batch in
            objects.chunk_by_mut(|one, next| ObjectKey::of(one).phase() == ObjectKey::of(next).phase())
        {
            normalize(batch, addon.namespace(), Some(self.api)).await?;
            let keys: Vec<_> = batch.iter().map(ObjectKey::of).collect();
            let live = in_parallel(keys.iter().map(|key| self.api.client.get(key))).await?;
            let mut new = Vec::new();
            let mut present = Vec::new();
            for ((object, key), live) in batch.iter_mut().zip(keys).zip(&live) {
                let Some(live) = live else {
                    new.push(key);
                    continue;
                };
                if is_chart || self.earlier_ownership.contains_key(&key.identity()) {
                    ownership::yield_fields(object, live);
                }
                present.push(key);
            }
            self.track(&addon.name, &new, Creator::Addon)?;
            self.track(&addon.name, &present, Creator::Other)?;
            self.progress.persist_files().await?;
            writes::store_all(self.api, batch, &live, manager).await?;
            let definitions: Vec<_> = batch.iter().map(ObjectKey::of).filter(|key| key.is(CRD)).collect();
            self.await_health(&addon.name, &definitions).await?;
        }
        Ok(objects.iter().map(ObjectKey::of).collect())
    }
}
