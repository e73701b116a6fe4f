//! Carries the add-ons' part of a plan out: removals in reverse, then each add-on as soon as its dependencies are healthy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use serde_json::Value;
use skerry_core::addon::{Addon, Content, graph};
use skerry_core::error::Fault;
use skerry_core::progress::Progress;
use skerry_core::text::listed;
use skerry_core::{Code, Error, Result};
use skerry_files::ClusterFiles;

use crate::api::{Api, in_parallel};
use crate::health::{self, Health};
use crate::helm::{self, Order};
use crate::ledger::{Entry, Ledger, OwnRelease, Tracked};
use crate::object::{CRD, Key};
use crate::secrets::Vault;
use crate::work::{DEFAULT_TIMEOUT, INSTALL_STEP, PlannedChanges, REMOVE_STEP, Removal, Task};
use crate::writes::LOOK_PAUSE;
use crate::{evidence, ownership, render, repeats, writes};

/// Each add-on has a limit of its own.
const STEP_LIMIT: Duration = Duration::from_secs(86_400);

struct Run<'a> {
    work: &'a PlannedChanges,
    addons: Vec<Addon>,
    api: &'a Api,
    folder: &'a Path,
    progress: &'a dyn Progress,
    ledger: Mutex<Ledger>,
    /// As it was before the run, whose removals forget some.
    ownership: BTreeMap<String, bool>,
    vault: Vault,
    /// What each add-on under way is waiting for.
    waits: Mutex<BTreeMap<&'a str, String>>,
}

fn held<T>(lock: &Mutex<T>) -> MutexGuard<'_, T> {
    lock.lock().unwrap_or_else(PoisonError::into_inner)
}

fn failure(fault: Fault) -> Error {
    Error::new(Code::Provider, fault.message).remedy(fault.remedy)
}

impl PlannedChanges {
    pub async fn apply(&self, api: &Api, files: &ClusterFiles, progress: &dyn Progress) -> Result<()> {
        let folder = files.folder();
        let addons: Vec<_> = self.tasks.iter().map(|task| task.addon.clone()).collect();
        let (place, wanted) = (folder.to_owned(), addons.clone());
        let generating = tokio::task::spawn_blocking(move || Vault::complete(&place, &wanted));
        let vault = generating.await.map_err(|error| Error::new(Code::Interrupted, error.to_string()))??;
        let ledger = Ledger::load(folder)?;
        let run = Run {
            work: self,
            addons,
            api,
            folder,
            progress,
            ownership: ledger.ownership(),
            ledger: ledger.into(),
            vault,
            waits: Mutex::default(),
        };
        if !self.removals.is_empty() {
            progress.step(REMOVE_STEP, STEP_LIMIT, run.remove_all()).await?;
        }
        if self.installs() {
            progress.step(INSTALL_STEP, STEP_LIMIT, run.install_all()).await?;
        }
        Ok(())
    }
}

impl<'a> Run<'a> {
    fn note(&self, name: &str, change: impl FnOnce(&mut Entry)) -> Result<()> {
        let mut ledger = held(&self.ledger);
        change(ledger.0.entry(name.into()).or_default());
        ledger.save(self.folder)
    }

    fn keys(&self, name: &str) -> Vec<Key> {
        held(&self.ledger)
            .0
            .get(name)
            .into_iter()
            .flat_map(|entry| &entry.objects)
            .map(|it| it.key.clone())
            .collect()
    }

    async fn remove_all(&self) -> Result<()> {
        for Removal { name, release, keys } in &self.work.removals {
            self.progress.advance(name, None);
            let removing = async {
                if let Some(OwnRelease { name, namespace, .. }) = release {
                    helm::uninstall(self.api, name, namespace, DEFAULT_TIMEOUT.into())
                        .await
                        .map_err(failure)?;
                }
                writes::prune(self.api, keys).await
            };
            tokio::time::timeout(DEFAULT_TIMEOUT.into(), removing).await.unwrap_or_else(|_| {
                Err(Error::new(
                    Code::Timeout,
                    format!("The objects of the add-on {name} were not gone after {DEFAULT_TIMEOUT}."),
                )
                .remedy("Look for finalizers that hold them, and apply again."))
            })?;
            let mut ledger = held(&self.ledger);
            ledger.0.remove(name);
            ledger.save(self.folder)?;
        }
        self.progress.advance(&listed(self.work.removals.iter().map(|removal| &removal.name)), None);
        Ok(())
    }

    async fn install_all(&self) -> Result<()> {
        let graph = graph::of(&self.addons);
        let changing: Vec<_> = self
            .work
            .tasks
            .iter()
            .filter(|task| task.digest.is_some())
            .map(|task| task.addon.name.as_str())
            .collect();
        let needed: BTreeSet<_> = changing
            .iter()
            .flat_map(|name| graph::needs(&graph, name))
            .chain(changing.iter().copied())
            .collect();
        let mut waiting: Vec<_> =
            self.work.tasks.iter().filter(|task| needed.contains(task.addon.name.as_str())).collect();
        let (mut running, mut healthy, mut failures) = (FuturesUnordered::new(), Vec::new(), Vec::new());
        loop {
            let free = waiting
                .extract_if(.., |task| task.addon.depends_on.iter().all(|name| healthy.contains(&name)));
            running.extend(
                free.map(|task| self.attempt(task).map(move |outcome| (&task.addon.name, outcome)).boxed()),
            );
            match running.next().await {
                Some((name, Ok(()))) => healthy.push(name),
                Some((name, Err(error))) => failures.push((name, error)),
                None => break,
            }
        }
        self.progress.advance(&listed(changing), None);
        let mut failures = failures.into_iter();
        let Some((name, mut error)) = failures.next() else { return Ok(()) };
        error.message = format!("The add-on {name} failed. {}", error.message);
        for (name, other) in failures {
            error.message += &format!(" {name} failed too. {}", other.message);
            error.log.extend(other.log);
        }
        if !waiting.is_empty() {
            error.message +=
                &format!(" That held up {}.", listed(waiting.iter().map(|task| &task.addon.name)));
        }
        Err(error)
    }

    fn tell(&self, task: &'a Task, wait: Option<String>) {
        let mut waits = held(&self.waits);
        match wait {
            Some(wait) => waits.insert(&task.addon.name, wait),
            None => waits.remove(task.addon.name.as_str()),
        };
        self.progress.advance(
            &waits.iter().map(|(name, wait)| format!("{name}: {wait}")).collect::<Vec<_>>().join("; "),
            None,
        );
    }

    async fn attempt(&self, task: &'a Task) -> Result<()> {
        let (name, started) = (&task.addon.name, Instant::now());
        self.tell(task, Some("installing".into()));
        let installing = async {
            if let Some(digest) = &task.digest {
                self.install(task, digest).await?;
            }
            self.await_health(task, &self.keys(name)).await
        };
        let mut outcome = tokio::time::timeout(task.limit().into(), installing).await.unwrap_or_else(|_| {
            let wait = held(&self.waits).get(name.as_str()).cloned().unwrap_or_default();
            let wait = wait.trim_end_matches('.');
            Err(Error::new(Code::Timeout, format!("It was not healthy after {} ({wait}).", task.limit()))
                .remedy("Correct it, or give it a longer timeout, and apply again."))
        });
        self.tell(task, None);
        if let Err(error) = &mut outcome {
            let hooks = task.order.as_ref().map(|order| order.namespace.as_str());
            let evidence = Box::pin(evidence::gather(self.api, &self.keys(name), hooks)).await;
            error.message.extend(evidence.cause.map(|cause| format!(" {cause}")));
            error.log = evidence.lines;
        }
        let report = match &outcome {
            Ok(()) => format!("Healthy after {:.1} s.", started.elapsed().as_secs_f32()),
            Err(error) => [std::slice::from_ref(&error.message), &error.log].concat().join("\n"),
        };
        self.progress.log(&format!("add-on {name}"), &report);
        if task.digest.is_some() {
            self.note(name, |entry| {
                (entry.is_complete, entry.failure) = (outcome.is_ok(), outcome.clone().err())
            })?;
        }
        outcome
    }

    async fn await_health(&self, task: &'a Task, keys: &[Key]) -> Result<()> {
        loop {
            match health::of_all(self.api, keys).await {
                Ok(Health::Healthy) => return Ok(()),
                Ok(Health::Failed(reason)) => {
                    return Err(Error::new(Code::Provider, format!("{reason}."))
                        .remedy("Correct it, and apply again."));
                }
                Ok(Health::Waiting(reason)) => self.tell(task, Some(reason)),
                // The deadline ends this if the server stays away.
                Err(refusal) => self.tell(task, Some(refusal.message)),
            }
            tokio::time::sleep(LOOK_PAUSE).await;
        }
    }

    async fn install(&self, task: &'a Task, digest: &str) -> Result<()> {
        let addon = &task.addon;
        self.note(&addon.name, |entry| {
            (entry.depends_on, entry.once) = (addon.depends_on.clone(), addon.once);
            (entry.is_complete, entry.failure) = (false, None);
            entry.release.clone_from(&task.release);
        })?;
        let mut objects = task.objects.clone();
        if let (Content::Secret(secret), [planned]) = (&addon.content, objects.as_mut_slice()) {
            planned["data"] = self.vault.object(&self.addons, addon, secret)["data"].take();
        }
        // One that the add-on has itself is its own to create.
        let declares_namespace =
            objects.iter().map(Key::of).any(|key| key.is("Namespace") && key.name == addon.namespace());
        if addon.namespace.is_some() && (!declares_namespace || task.order.is_some()) {
            self.api.ensure_namespace(addon.namespace()).await?;
        }
        let keys = match &task.order {
            Some(order) => self.release(task, order).await?,
            None => [self.apply(task, objects).await?, task.settled.clone()].concat(),
        };
        let current: BTreeSet<_> = keys.iter().map(Key::identity).collect();
        if task.order.is_none() {
            let pruned: Vec<_> =
                task.pruned.iter().filter(|key| !current.contains(&key.identity())).cloned().collect();
            writes::prune(self.api, &pruned).await?;
        }
        self.track(task, &keys, false)?;
        self.note(&addon.name, |entry| {
            entry.objects.retain(|it| current.contains(&it.key.identity()));
            entry.digest = digest.into();
        })
    }

    fn track(&self, task: &Task, keys: &[Key], are_new: bool) -> Result<()> {
        self.note(&task.addon.name, |entry| {
            let mut tracked: BTreeMap<_, _> =
                entry.objects.drain(..).map(|it| (it.key.identity(), it)).collect();
            for key in keys {
                let identity = key.identity();
                let was_own = tracked.get(&identity).is_some_and(|it| it.is_own)
                    || self.ownership.get(&identity) == Some(&true);
                tracked.insert(identity, Tracked { key: key.clone(), is_own: are_new || was_own });
            }
            entry.objects = tracked.into_values().collect();
        })
    }

    /// Returns the keys of the release's objects.
    async fn release(&self, task: &Task, order: &Order) -> Result<Vec<Key>> {
        if !order.is_as_it_was_read() {
            return Err(Error::new(Code::StalePlan, "Its chart has changed since the plan was made.")
                .remedy("Look at the new plan, and approve that."));
        }
        let note = |change: &dyn Fn(&mut OwnRelease)| {
            self.note(&task.addon.name, |entry| entry.release.iter_mut().for_each(change))
        };
        let is_new = helm::revision(self.api, &order.release, &order.namespace).await?.is_none();
        note(&|release| release.is_own |= is_new)?;
        // A chart's own CRDs are not in its release, and stay when that goes.
        let planned: Vec<_> = task.objects.iter().map(Key::of).filter(|key| !key.is(CRD)).collect();
        self.track(task, &planned, false)?;
        writes::clear_away(self.api, &task.replaced).await?;
        order.clear_pending(self.api).await?;
        order.install(self.api, task.limit().into()).await.map_err(failure)?;
        let number =
            helm::revision(self.api, &order.release, &order.namespace).await?.map_or(0, |it| it.number);
        note(&|release| release.revision = number)?;
        let mut stored = helm::stored(self.api, &order.release, &order.namespace).await.map_err(failure)?;
        render::place(&mut stored, &order.namespace, Some(self.api)).await?;
        Box::pin(self.mend_repeats(order, &mut stored)).await?;
        Ok(stored.iter().map(Key::of).collect())
    }

    /// Helm matches the entries of a list by their names. So it leaves repeated ones as they were, and removes
    /// both where a chart drops one.
    async fn mend_repeats(&self, order: &Order, stored: &mut [Value]) -> Result<()> {
        for object in stored {
            let key = Key::of(object);
            if repeats::find(object).is_empty() && !order.repeated_before.contains(&key.identity()) {
                continue;
            }
            // A Job that has ended and was cleared away must not run again.
            if let Some(live) = self.api.get(&key).await? {
                order.mark(object);
                writes::store(self.api, object, Some(&live), helm::MANAGER).await?;
            }
        }
        Ok(())
    }

    /// Returns their keys. Only now is it certain which kinds have namespaces.
    async fn apply(&self, task: &'a Task, mut objects: Vec<Value>) -> Result<Vec<Key>> {
        let manager = if task.release.is_some() { helm::MANAGER } else { ownership::MANAGER };
        writes::clear_away(self.api, &task.replaced).await?;
        objects.sort_by_key(|object| Key::of(object).phase());
        for batch in objects.chunk_by_mut(|one, next| Key::of(one).phase() == Key::of(next).phase()) {
            render::place(batch, task.addon.namespace(), Some(self.api)).await?;
            let keys: Vec<_> = batch.iter().map(Key::of).collect();
            let found = in_parallel(keys.iter().map(|key| self.api.get(key))).await?;
            let (mut new, mut present) = (Vec::new(), Vec::new());
            for ((object, key), live) in batch.iter_mut().zip(keys).zip(&found) {
                if let Some(live) = live
                    .as_ref()
                    .filter(|_| task.release.is_some() || self.ownership.contains_key(&key.identity()))
                {
                    ownership::cede(object, live);
                }
                if live.is_some() { &mut present } else { &mut new }.push(key);
            }
            self.track(task, &new, true).and(self.track(task, &present, false))?;
            writes::store_all(self.api, batch, &found, manager).await?;
            let definitions: Vec<_> = batch.iter().map(Key::of).filter(|key| key.is(CRD)).collect();
            self.await_health(task, &definitions).await?;
        }
        Ok(objects.iter().map(Key::of).collect())
    }
}
