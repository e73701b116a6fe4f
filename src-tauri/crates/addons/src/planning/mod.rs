//! The actions that bring a cluster's add-ons to its spec. Nothing here changes anything.

mod rendering;
mod trials;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde_json::{Value, json};
use skerry_core::addon::{Addon, draft, graph};
use skerry_core::error::Fault;
use skerry_core::plan::{Action, Change, Effect, Impact};
use skerry_core::release::Release;
use skerry_core::spec::Spec;
use skerry_core::text::{counted, listed, printable};
use skerry_core::{Error, Problem, Result};
use tokio::sync::OnceCell;

use self::rendering::Rendered;
use crate::api::{Api, in_parallel};
use crate::comparison::{Difference, Verdict, difference};
use crate::ledger::{Entry, Ledger, OwnRelease};
use crate::object::{CRD, Key};
use crate::secrets::Vault;
use crate::work::{PlannedChanges, Removal, Task};
use crate::{helm, ownership, render, repeats};

pub struct RenderContext<'a> {
    pub spec: &'a Spec,
    pub release: Option<Release>,
    /// The cluster's private folder, unless the cluster has yet to be made.
    pub folder: Option<&'a Path>,
    /// Absent unless it runs.
    pub api: Option<&'a Api>,
}

#[derive(Default)]
pub struct PlanDraft {
    pub actions: Vec<Action>,
    pub warnings: Vec<String>,
    /// Stands for the add-ons' input, and for the objects that are to change as they are now.
    pub basis: Vec<String>,
    pub work: PlannedChanges,
}

pub(crate) struct Planner<'a> {
    scene: &'a RenderContext<'a>,
    ledger: Ledger,
    vault: Vault,
    helm: OnceCell<Result<helm::Version, Fault>>,
}

/// Fails with the problems of all add-ons at once.
pub async fn plan(scene: &RenderContext<'_>) -> Result<PlanDraft> {
    let planner = Planner::new(scene)?;
    let (addons, mut problems) = (&scene.spec.addons, Vec::new());
    let rendered = planner.render_all(|addon| planner.is_let_go(addon)).await?;
    let mut holders = HashMap::new();
    for (index, (addon, rendered)) in addons.iter().zip(&rendered).enumerate() {
        let let_go = planner
            .entry(addon)
            .filter(|_| planner.is_let_go(addon))
            .into_iter()
            .flat_map(|entry| &entry.objects);
        for key in rendered.objects.iter().map(Key::of).chain(let_go.map(|tracked| tracked.key.clone())) {
            // Many a set of manifests brings the same Namespace along.
            if let Some(other) =
                holders.insert(key.identity(), &addon.name).filter(|_| !key.is("Namespace") && !key.is(CRD))
            {
                let message = format!("{key} is in the add-on {other}, and again in {}.", addon.name);
                problems.push(Problem::new(draft::path(index), message, "Keep one."));
            }
        }
    }

    let mut outline = PlanDraft::default();
    planner.removals(&holders, &mut outline).await?;
    let mut rendered: HashMap<_, _> = addons.iter().map(|addon| addon.name.as_str()).zip(rendered).collect();
    for name in graph::layers(&graph::of(addons)).concat() {
        let Some((index, addon)) = addons.iter().enumerate().find(|(_, addon)| addon.name == name) else {
            continue;
        };
        let refusals =
            planner.plan(addon, rendered.remove(name).unwrap_or_default(), &holders, &mut outline).await?;
        problems.extend(refusals.into_iter().map(|fault| fault.at(draft::path(index))));
    }
    if problems.is_empty() { Ok(outline) } else { Err(Error::invalid(problems)) }
}

type Holders<'a> = HashMap<String, &'a String>;

impl<'a> Planner<'a> {
    pub fn new(scene: &'a RenderContext<'a>) -> Result<Self> {
        let ledger = scene.folder.map(Ledger::load).transpose()?.unwrap_or_default();
        let vault = scene.folder.map(Vault::load).transpose()?.unwrap_or_default();
        Ok(Self { scene, ledger, vault, helm: OnceCell::new() })
    }

    /// Absent too if the add-on has become another release, or has changed between a release and plain objects.
    fn entry(&self, addon: &Addon) -> Option<&Entry> {
        let wanted = addon.release().map(|release| (release, addon.namespace()));
        self.ledger
            .0
            .get(&addon.name)
            .filter(|entry| entry.release.as_ref().map(|it| (&*it.name, &*it.namespace)) == wanted)
    }

    fn is_let_go(&self, addon: &Addon) -> bool {
        addon.once && self.entry(addon).is_some_and(|entry| entry.is_complete)
    }

    /// Those of the keys that still exist and may be deleted, each with its diff.
    async fn prunings(&self, keys: Vec<Key>, goes: fn(&Value) -> bool) -> Result<Vec<(Key, Difference)>> {
        let look = |key: Key| async move {
            let Some(api) = self.scene.api else {
                let known = json!({"apiVersion": key.api_version, "kind": key.kind, "metadata": {"name": key.name, "namespace": key.namespace}});
                return Ok(Some((
                    key,
                    difference(Some(&known), None, Some("the cluster is not running yet".into())),
                )));
            };
            let live = api.get(&key).await?.filter(goes);
            Ok::<_, Error>(live.map(|live| (key, difference(Some(&live), None, None))))
        };
        Ok(in_parallel(keys.into_iter().map(look)).await?.into_iter().flatten().collect())
    }

    /// Helm uninstalls by the release's manifest alone, whatever the ledger and the live objects say.
    async fn uninstallings(
        &self,
        release: &OwnRelease,
        tracked: Vec<Key>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<(Key, Difference)>> {
        let invalid = |fault: Fault| Error::invalid(vec![fault.at("spec.addons")]);
        self.helm_version().await.map_err(invalid)?;
        let OwnRelease { name, namespace, .. } = release;
        match self.scene.api {
            Some(api) if helm::revision(api, name, namespace).await?.is_some() => {
                let mut stored = helm::stored(api, name, namespace).await.map_err(invalid)?;
                render::place(&mut stored, namespace, Some(api)).await?;
                let (going, kept): (Vec<_>, Vec<_>) = stored.into_iter().partition(helm::is_not_kept);
                warnings.extend((!kept.is_empty()).then(|| {
                    format!("The chart of {name} has Helm keep {}.", listed(kept.iter().map(Key::of)))
                }));
                self.prunings(going.iter().map(Key::of).collect(), |_| true).await
            }
            _ => self.prunings(tracked, helm::is_not_kept).await,
        }
    }

    /// Dependants go before what they depend on.
    async fn removals(&self, holders: &Holders<'_>, outline: &mut PlanDraft) -> Result<()> {
        let stays = |name: &str| {
            self.scene.spec.addons.iter().any(|addon| addon.name == name && self.entry(addon).is_some())
        };
        let leaving: BTreeMap<_, _> = self
            .ledger
            .0
            .iter()
            .filter(|(name, _)| !stays(name))
            .map(|(name, entry)| (name.as_str(), entry))
            .collect();
        let mut order = graph::layers(
            &leaving.iter().map(|(name, entry)| (*name, entry.depends_on.as_slice())).collect(),
        )
        .concat();
        order.extend(leaving.keys().filter(|name| !order.contains(name)).collect::<Vec<_>>());
        for (name, entry) in order.into_iter().rev().map(|name| (name, leaving[name])) {
            let is_let_go = entry.once && entry.is_complete;
            let release = entry.release.clone().filter(|release| release.is_own && !is_let_go);
            let goes = |key: &Key, is_own| match &entry.release {
                Some(_) => release.is_some(),
                None => is_own && !is_let_go && !holders.contains_key(&key.identity()),
            };
            let keys =
                entry.objects.iter().filter(|it| goes(&it.key, it.is_own)).map(|it| it.key.clone()).collect();
            let prunings = match &release {
                Some(release) => self.uninstallings(release, keys, &mut outline.warnings).await?,
                None => self.prunings(keys, ownership::is_marked).await?,
            };
            let (keys, differences): (Vec<_>, Vec<_>) = prunings.into_iter().unzip();
            let verb = if keys.is_empty() && release.is_none() { "Forget" } else { "Remove" };
            let remark = (entry.objects.len() > keys.len())
                .then(|| format!("{} left alone", counted(entry.objects.len() - keys.len(), "object")));
            outline.add(
                format!("{verb} the add-on {name}"),
                Change::RemoveAddon { name: name.into() },
                differences,
                remark,
            );
            outline.work.removals.push(Removal { name: name.into(), release, keys });
        }
        Ok(())
    }

    /// Returns what the server refuses.
    async fn plan(
        &self,
        addon: &Addon,
        rendered: Rendered,
        holders: &Holders<'_>,
        outline: &mut PlanDraft,
    ) -> Result<Vec<Fault>> {
        let Rendered { mut objects, digest, order, needs_helm, dropped, hooks, warning } = rendered;
        let (entry, api) = (self.entry(addon), self.scene.api);
        let is_unchanged = entry.is_some_and(|entry| entry.is_complete && entry.digest == digest);
        let mut task = Task::idle(addon.clone());
        if self.is_let_go(addon) || (api.is_none() && is_unchanged) {
            outline.work.tasks.push(task);
            return Ok(Vec::new());
        }
        for object in &mut objects {
            match &order {
                Some(order) if !needs_helm || !Key::of(object).is(CRD) || entry.is_some() => {
                    order.mark(object)
                }
                Some(_) => {}
                // With the name of its last holder, one that several add-ons have is the same for all.
                None => ownership::mark(
                    object,
                    holders.get(&Key::of(object).identity()).map_or(&addon.name, |name| name),
                ),
            }
        }
        let changes_crds = outline.actions.iter().flat_map(|action| &action.objects).any(|it| it.kind == CRD)
            || objects.iter().any(|it| it["kind"] == CRD);
        let verdicts = Box::pin(self.try_all(addon, &objects, needs_helm, changes_crds)).await?;

        let (mut differences, mut refusals) = (Vec::new(), Vec::new());
        for (object, (verdict, ceded)) in objects.into_iter().zip(verdicts) {
            let key = Key::of(&object);
            outline.warnings.extend(
                (!ceded.is_empty() && !is_unchanged)
                    .then(|| format!("Of {key}, Skerry leaves {}.", listed(ceded))),
            );
            let has_run =
                is_unchanged && key.is("Job") && !object["spec"]["ttlSecondsAfterFinished"].is_null();
            match verdict {
                Verdict::Refused(fault) => refusals.push(fault),
                Verdict::Differs(difference) if !(has_run && difference.diff.effect == Effect::Add) => {
                    task.replaced.extend(difference.replaces.then(|| key.clone()));
                    let repeated = repeats::find(&object);
                    outline.warnings.extend(
                        (!repeated.is_empty())
                            .then(|| printable(&format!("{key} repeats {}.", listed(repeated)))),
                    );
                    differences.push(*difference);
                    task.objects.push(object);
                }
                _ => task.settled.push(key),
            }
        }
        let dropped = match &order {
            Some(_) => dropped,
            None => {
                let own = entry.iter().flat_map(|entry| &entry.objects).filter(|it| it.is_own);
                own.map(|it| it.key.clone()).filter(|key| !holders.contains_key(&key.identity())).collect()
            }
        };
        differences.extend(
            hooks.iter().map(|hook| difference(None, Some(hook), Some("a hook, which Helm runs".into()))),
        );
        let goes = if order.is_some() { helm::is_not_kept } else { ownership::is_marked };
        for (key, difference) in self.prunings(dropped, goes).await? {
            task.pruned.push(key);
            differences.push(difference);
        }
        let verb = match entry {
            None => "Install",
            Some(entry) if !entry.is_complete => "Finish",
            Some(_) if differences.is_empty() && !needs_helm => {
                outline.work.tasks.push(Task::idle(addon.clone()));
                return Ok(refusals);
            }
            Some(_) if is_unchanged => "Restore",
            Some(_) => "Update",
        };
        outline.warnings.extend(warning);
        let version =
            order.as_ref().and_then(|order| order.pinned.as_ref()).map(|it| format!("Chart version {it}"));
        outline.basis.extend([digest.clone()].into_iter().chain(version.clone()));
        let needs = (!addon.depends_on.is_empty()).then(|| format!("After {}", listed(&addon.depends_on)));
        let once = addon.once.then(|| "Once: Skerry then leaves it alone".into());
        outline.add(
            format!("{verb} the add-on {}", addon.name),
            Change::Addon { name: addon.name.clone() },
            differences,
            [version, needs, once].into_iter().flatten(),
        );
        let release = order.as_ref().map(|order| {
            let earlier = entry.and_then(|entry| entry.release.clone());
            earlier.unwrap_or(OwnRelease {
                name: order.release.clone(),
                namespace: order.namespace.clone(),
                revision: 0,
                is_own: false,
            })
        });
        outline.work.tasks.push(Task {
            digest: Some(digest),
            order: order.filter(|_| needs_helm),
            release,
            ..task
        });
        Ok(refusals)
    }
}

impl PlanDraft {
    fn add(
        &mut self,
        summary: String,
        change: Change,
        differences: Vec<Difference>,
        remarks: impl IntoIterator<Item = String>,
    ) {
        let count = |effect, verb| {
            let count = differences.iter().filter(|it| it.diff.effect == effect).count();
            (count > 0).then(|| format!("{} to {verb}", counted(count, "object")))
        };
        let counts = listed(
            [count(Effect::Add, "add"), count(Effect::Change, "change"), count(Effect::Remove, "remove")]
                .into_iter()
                .flatten(),
        );
        let losses = differences
            .iter()
            .filter(|it| it.impact == Impact::Destructive)
            .map(|it| format!("- {}, with its data", it.diff.title()));
        // For a Job that is routine, and its diff says so.
        let replacements = differences
            .iter()
            .filter(|it| it.replaces && it.diff.kind != "Job")
            .map(|it| format!("~ {} is deleted and made again", it.diff.title()));
        self.warnings.extend(differences.iter().filter(|it| it.leaves_claims).map(|it| {
            format!(
                "The volume claims of {} stay until you delete them, and a cloud bills their disks.",
                it.diff.title()
            )
        }));
        let impact = differences.iter().map(|it| it.impact).max().unwrap_or(Impact::InPlace);
        let action = Action::new(summary, impact, change)
            .with(Some(counts).filter(|it| !it.is_empty()))
            .with(replacements)
            .with(losses)
            .with(remarks);
        self.basis.extend(differences.iter().map(|it| it.basis.clone()));
        self.actions.push(Action { objects: differences.into_iter().map(|it| it.diff).collect(), ..action });
    }
}
