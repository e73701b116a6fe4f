//! Plans each of a spec's add-ons, in the order of their dependencies.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use skerry_core::error::ValueError;
use skerry_core::plan::{Change, Effect};
use skerry_core::spec::addon::{Addon, graph};
use skerry_core::spec::addon_field;
use skerry_core::text::{listed, printable};
use skerry_core::{Error, Problem, Result};
use skerry_kubernetes::object::{CRD, ObjectKey};

use super::changes::Installation;
use super::comparison::{Comparison, Verdict};
use super::context::{Declarers, Planner, RenderContext};
use super::diff::{Difference, difference};
use super::draft::PlanDraft;
use super::removals::undeclared_own_keys;
use super::rendering::Rendered;
use crate::cluster::{ownership, repeats};
use crate::environment::{Environment, Sandbox};
use crate::helm::annotations::is_deletable;
use crate::state::inventory::TrackedRelease;

/// Returns what has to be done so that the cluster has the spec's add-ons, and no others. It changes nothing.
///
/// If add-ons are invalid, the error has the problems of all of them.
pub async fn plan(context: &RenderContext<'_>) -> Result<PlanDraft> {
    Box::pin(plan_with(context, Environment::default())).await
}

/// Does what [`plan`] does, for a spec that someone else has written. Its paths have to lead into the sandbox, which the
/// result keeps until it has been applied.
pub async fn plan_in_sandbox(context: &RenderContext<'_>, sandbox: Arc<Sandbox>) -> Result<PlanDraft> {
    Box::pin(plan_with(context, Environment { sandbox: Some(sandbox) })).await
}

async fn plan_with(context: &RenderContext<'_>, environment: Environment) -> Result<PlanDraft> {
    let planner = Planner::new(context, environment)?;
    let addons = &context.spec.addons;
    let rendered = planner.render_all(|addon| planner.is_left_alone(addon)).await?;
    let mut problems = Vec::new();
    let declarers = planner.find_declarers(&rendered, &mut problems);

    let mut draft = PlanDraft::default();
    draft.work.environment = planner.environment.clone();
    planner.plan_removals(&declarers, &mut draft).await?;
    let mut rendered: HashMap<_, _> = addons.iter().map(|addon| addon.name.as_str()).zip(rendered).collect();
    for name in graph::layers(&graph::of(addons)).concat() {
        let Some(index) = addons.iter().position(|addon| addon.name == name) else { continue };
        let rendered = rendered.remove(name).unwrap_or_default();
        let refusals = planner.plan_addon(&addons[index], rendered, &declarers, &mut draft).await?;
        problems.extend(refusals.into_iter().map(|refusal| refusal.at(addon_field(index))));
    }
    if !problems.is_empty() {
        return Err(Error::invalid(problems));
    }
    Ok(draft)
}

/// What the comparisons have shown about one add-on so far.
struct AddonOutcome {
    installation: Installation,
    differences: Vec<Difference>,
    /// The reasons for which the server would not take some of its objects.
    refusals: Vec<ValueError>,
    warnings: Vec<String>,
    /// Whether the add-on was completely installed from the same input, so that any difference is drift.
    is_input_unchanged: bool,
}

impl AddonOutcome {
    /// Records an object as refused, unchanged or to be stored, by the result of its comparison.
    fn add(&mut self, object: Value, comparison: Comparison) {
        let key = ObjectKey::of(&object);
        if !comparison.yielded_fields.is_empty() && !self.is_input_unchanged {
            self.warnings.push(format!("Of {key}, Skerry leaves {}.", listed(comparison.yielded_fields)));
        }
        // A Job that deletes itself when it has finished is missing for a good reason.
        let may_have_run =
            self.is_input_unchanged && key.is("Job") && !object["spec"]["ttlSecondsAfterFinished"].is_null();
        match comparison.verdict {
            Verdict::Refused(refusal) => self.refusals.push(refusal),
            Verdict::Same => self.installation.unchanged.push(key),
            Verdict::Differs(difference) if may_have_run && difference.diff.effect == Effect::Add => {
                self.installation.unchanged.push(key);
            }
            Verdict::Differs(difference) => {
                let repeated = repeats::find(&object);
                if !repeated.is_empty() {
                    self.warnings.push(printable(&format!("{key} repeats {}.", listed(repeated))));
                }
                if difference.is_replacement {
                    self.installation.replaced.push(key);
                }
                self.differences.push(*difference);
                self.installation.objects.push(object);
            }
        }
    }
}

impl<'a> Planner<'a> {
    /// Finds the add-on that declares each object, and adds a problem for each object that two of them declare.
    fn find_declarers(&self, rendered: &[Rendered], problems: &mut Vec<Problem>) -> Declarers<'a> {
        let mut declarers = Declarers::new();
        for (index, (addon, rendered)) in self.context.spec.addons.iter().zip(rendered).enumerate() {
            let mut keys: Vec<_> = rendered.objects.iter().map(ObjectKey::of).collect();
            // An add-on that is left alone is not rendered, but keeps its objects.
            if self.is_left_alone(addon)
                && let Some(entry) = self.entry(addon)
            {
                keys.extend(entry.keys().cloned());
            }
            for key in keys {
                // Several sets of manifests often include the same Namespace or CRD.
                let may_be_shared = key.is("Namespace") || key.is(CRD);
                if let Some(other) = declarers.insert(key.identity(), &addon.name)
                    && !may_be_shared
                {
                    let message = format!("{key} is in the add-on {other}, and again in {}.", addon.name);
                    problems.push(Problem::new(addon_field(index), message, "Keep one."));
                }
            }
        }
        declarers
    }

    /// Adds the add-on's installation to the draft, and an action if it has anything to do. Returns the reasons for
    /// which the server refuses some of its objects.
    async fn plan_addon(
        &self,
        addon: &Addon,
        mut rendered: Rendered,
        declarers: &Declarers<'_>,
        draft: &mut PlanDraft,
    ) -> Result<Vec<ValueError>> {
        let entry = self.entry(addon);
        let is_input_unchanged =
            entry.is_some_and(|entry| entry.is_complete && entry.digest == rendered.digest);
        if self.is_left_alone(addon) || (self.context.api.is_none() && is_input_unchanged) {
            draft.work.installations.push(Installation::idle(addon.clone()));
            return Ok(Vec::new());
        }

        self.mark_objects(addon, &mut rendered, declarers);
        let comparisons = Box::pin(self.compare_all(addon, &rendered, draft)).await?;
        let mut outcome = AddonOutcome {
            installation: Installation::idle(addon.clone()),
            differences: Vec::new(),
            refusals: Vec::new(),
            warnings: Vec::new(),
            is_input_unchanged,
        };
        for (object, comparison) in rendered.objects.drain(..).zip(comparisons) {
            outcome.add(object, comparison);
        }
        draft.warnings.append(&mut outcome.warnings);
        for hook in &rendered.hooks {
            outcome.differences.push(difference(None, Some(hook), Some("a hook, which Helm runs".into())));
        }
        for (key, difference) in self.plan_pruning(addon, &rendered, declarers).await? {
            outcome.installation.pruned.push(key);
            outcome.differences.push(difference);
        }

        let verb = match entry {
            None => "Install",
            Some(entry) if !entry.is_complete => "Finish",
            Some(_) if outcome.differences.is_empty() && !rendered.needs_helm => {
                draft.work.installations.push(Installation::idle(addon.clone()));
                return Ok(outcome.refusals);
            }
            Some(_) if is_input_unchanged => "Restore",
            Some(_) => "Update",
        };
        draft.warnings.extend(rendered.warning);
        let pinned_version = rendered.release.as_ref().and_then(|release| release.pinned_version.as_ref());
        let version = pinned_version.map(|version| format!("Chart version {version}"));
        draft.basis.push(rendered.digest.clone());
        draft.basis.extend(version.clone());
        let after = (!addon.depends_on.is_empty()).then(|| format!("After {}", listed(&addon.depends_on)));
        let once = addon.once.then(|| "Once: Skerry then leaves it alone".into());
        draft.add_action(
            format!("{verb} the add-on {}", addon.name),
            Change::Addon { name: addon.name.clone() },
            outcome.differences,
            [version, after, once].into_iter().flatten(),
        );

        let tracked_release = rendered.release.as_ref().map(|release| {
            entry.and_then(|entry| entry.release.clone()).unwrap_or(TrackedRelease {
                name: release.name.clone(),
                namespace: release.namespace.clone(),
                revision: 0,
                is_own: false,
            })
        });
        draft.work.installations.push(Installation {
            digest: Some(rendered.digest),
            helm_release: rendered.release.filter(|_| rendered.needs_helm),
            tracked_release,
            ..outcome.installation
        });
        Ok(outcome.refusals)
    }

    /// Gives each object the labels and annotations that it will be stored with.
    fn mark_objects(&self, addon: &Addon, rendered: &mut Rendered, declarers: &Declarers) {
        let is_first_install = rendered.needs_helm && self.entry(addon).is_none();
        for object in &mut rendered.objects {
            let key = ObjectKey::of(object);
            match &rendered.release {
                // Helm installs a chart's own CRDs apart from the release.
                Some(_) if is_first_install && key.is(CRD) => {}
                Some(release) => release.mark(object),
                // An object that several add-ons declare gets the name of the last, so that it is the same for all.
                None => {
                    ownership::mark(object, declarers.get(&key.identity()).copied().unwrap_or(&addon.name))
                }
            }
        }
    }

    /// Returns the objects that the add-on no longer has, and that are to be deleted.
    async fn plan_pruning(
        &self,
        addon: &Addon,
        rendered: &Rendered,
        declarers: &Declarers<'_>,
    ) -> Result<Vec<(ObjectKey, Difference)>> {
        if rendered.release.is_some() {
            return self.plan_deletions(rendered.dropped.clone(), is_deletable).await;
        }
        let keys = self.entry(addon).map(|entry| undeclared_own_keys(entry, declarers)).unwrap_or_default();
        self.plan_deletions(keys, ownership::is_marked).await
    }
}
