//! Puts all of an add-on's objects to the API server's dry run.

use std::collections::HashSet;

use serde_json::Value;
use skerry_core::Result;
use skerry_core::error::ValueError;
use skerry_core::spec::addon::Addon;
use skerry_kubernetes::in_parallel;
use skerry_kubernetes::object::{CRD, ObjectKey};

use super::comparison::{Comparison, DryRun, Verdict};
use super::context::Planner;
use super::draft::PlanDraft;
use super::rendering::Rendered;
use crate::cluster::ownership;
use crate::cluster::replacement::{Creator, VOLUME};
use crate::helm::command::HELM_MANAGER;

impl Planner<'_> {
    /// Returns a comparison for each rendered object. `draft` has the actions that come before this add-on.
    pub(super) async fn compare_all(
        &self,
        addon: &Addon,
        rendered: &Rendered,
        draft: &PlanDraft,
    ) -> Result<Vec<Comparison>> {
        let objects = &rendered.objects;
        let plan_changes_crds =
            draft.actions.iter().flat_map(|action| &action.objects).any(|diff| diff.kind == CRD)
                || objects.iter().any(|object| object["kind"] == CRD);
        let applied = self.inventory.ownership();
        let entry = self.entry(addon);
        let is_chart = addon.release().is_some();
        let in_release: HashSet<_> =
            entry.iter().flat_map(|entry| entry.keys()).map(ObjectKey::identity).collect();
        let owns_release =
            entry.and_then(|entry| entry.release.as_ref()).is_some_and(|release| release.is_own);
        let dry_run = |object: &Value| {
            let identity = ObjectKey::of(object).identity();
            let is_own = if is_chart {
                owns_release && in_release.contains(&identity)
            } else {
                applied.get(&identity) == Some(&true)
            };
            DryRun {
                api: self.context.api,
                manager: if is_chart { HELM_MANAGER } else { ownership::MANAGER },
                yields_fields: if is_chart { !rendered.needs_helm } else { applied.contains_key(&identity) },
                plan_changes_crds,
                has_dependencies: !addon.depends_on.is_empty(),
                creator: if is_own { Creator::Addon } else { Creator::Other },
            }
        };
        let mut comparisons = in_parallel(objects.iter().map(|object| {
            let dry_run = dry_run(object);
            async move { dry_run.compare(object).await }
        }))
        .await?;

        // A volume and its claim are replaced together.
        let Some(api) = self.context.api else { return Ok(comparisons) };
        for (index, object) in objects.iter().enumerate() {
            let Verdict::Differs(difference) = &comparisons[index].verdict else { continue };
            let Some(bound) = difference.bound_to.clone() else { continue };
            let key = ObjectKey::of(object);
            match objects.iter().position(|other| ObjectKey::of(other) == bound) {
                Some(bound_index) if comparisons[bound_index].verdict.is_replacement() => {}
                Some(bound_index) => {
                    let other = &objects[bound_index];
                    let cause = format!("it is bound to {key}, which is replaced");
                    if let Some(live) = api.client.get(&bound).await? {
                        comparisons[bound_index].verdict =
                            dry_run(other).replace(api, &live, other, &cause).await?;
                    }
                }
                None if key.is(VOLUME) => {
                    comparisons[index].verdict = Verdict::Refused(ValueError::new(
                        format!("{key} has to be replaced for this change, but it is bound to {bound}."),
                        "Delete that claim, and apply again.",
                    ));
                }
                None => {}
            }
        }
        Ok(comparisons)
    }
}
