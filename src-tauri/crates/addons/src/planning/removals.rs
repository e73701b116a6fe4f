//! Plans the removal of add-ons that a spec no longer has, and of objects that an add-on no longer has.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use skerry_core::error::ValueError;
use skerry_core::plan::Change;
use skerry_core::spec::addon::graph;
use skerry_core::text::{counted, listed};
use skerry_core::{Error, Result};
use skerry_kubernetes::in_parallel;
use skerry_kubernetes::object::ObjectKey;

use super::changes::Removal;
use super::context::{Declarers, Planner};
use super::diff::{Difference, NOT_RUNNING, difference};
use super::draft::PlanDraft;
use crate::cluster::normalize::normalize;
use crate::cluster::ownership;
use crate::helm::annotations::is_deletable;
use crate::helm::history;
use crate::state::inventory::{InventoryEntry, TrackedRelease};

impl Planner<'_> {
    /// Adds an action for each add-on that leaves. Dependants go before what they depend on.
    pub(super) async fn plan_removals(&self, declarers: &Declarers<'_>, draft: &mut PlanDraft) -> Result<()> {
        let addons = &self.context.spec.addons;
        let stays = |name: &str| addons.iter().any(|addon| addon.name == name && self.entry(addon).is_some());
        let installed = self.inventory.addons.iter().map(|(name, entry)| (name.as_str(), entry));
        let leaving: BTreeMap<_, _> = installed.filter(|(name, _)| !stays(name)).collect();
        let dependencies = leaving.iter().map(|(name, entry)| (*name, entry.depends_on.as_slice())).collect();
        let mut order = graph::layers(&dependencies).concat();
        order.extend(leaving.keys().filter(|name| !order.contains(name)).collect::<Vec<_>>());
        for name in order.into_iter().rev() {
            self.plan_removal(name, leaving[name], declarers, draft).await?;
        }
        Ok(())
    }

    async fn plan_removal(
        &self,
        name: &str,
        entry: &InventoryEntry,
        declarers: &Declarers<'_>,
        draft: &mut PlanDraft,
    ) -> Result<()> {
        let is_left_alone = entry.once && entry.is_complete;
        let release = entry.release.clone().filter(|release| release.is_own && !is_left_alone);
        let deletions = if let Some(release) = &release {
            self.plan_uninstall(release, entry.keys().cloned().collect(), &mut draft.warnings).await?
        } else if is_left_alone || entry.release.is_some() {
            Vec::new()
        } else {
            self.plan_deletions(undeclared_own_keys(entry, declarers), ownership::is_marked).await?
        };
        let (keys, differences): (Vec<_>, Vec<_>) = deletions.into_iter().unzip();
        let verb = if keys.is_empty() && release.is_none() { "Forget" } else { "Remove" };
        let staying = entry.objects.len().saturating_sub(keys.len());
        let remark = (staying > 0).then(|| format!("{} left alone", counted(staying, "object")));
        let change = Change::RemoveAddon { name: name.into() };
        draft.add_action(format!("{verb} the add-on {name}"), change, differences, remark);
        draft.work.removals.push(Removal { name: name.into(), release, keys });
        Ok(())
    }

    /// Returns the objects that Helm would delete with the release. Helm goes by the release's manifest alone, whatever
    /// the inventory and the live objects say. `tracked` stands in for a manifest that cannot be had.
    async fn plan_uninstall(
        &self,
        release: &TrackedRelease,
        tracked: Vec<ObjectKey>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<(ObjectKey, Difference)>> {
        let invalid = |error: ValueError| Error::invalid(vec![error.at("spec.addons")]);
        self.helm_version().await.map_err(invalid)?;
        let TrackedRelease { name, namespace, .. } = release;
        match self.context.api {
            Some(api) if history::latest_revision(api, name, namespace).await?.is_some() => {
                let mut stored = history::stored_objects(&self.environment, api, name, namespace)
                    .await
                    .map_err(invalid)?;
                normalize(&mut stored, namespace, Some(api)).await?;
                let (deleted, kept): (Vec<_>, Vec<_>) = stored.into_iter().partition(is_deletable);
                if !kept.is_empty() {
                    let kept = listed(kept.iter().map(ObjectKey::of));
                    warnings.push(format!("The chart of {name} has Helm keep {kept}."));
                }
                self.plan_deletions(deleted.iter().map(ObjectKey::of).collect(), |_| true).await
            }
            _ => self.plan_deletions(tracked, is_deletable).await,
        }
    }

    /// Returns those of the objects that still exist and that `may_delete` accepts, each with its difference. While
    /// the cluster does not run, it returns all of them.
    pub(super) async fn plan_deletions(
        &self,
        keys: Vec<ObjectKey>,
        may_delete: fn(&Value) -> bool,
    ) -> Result<Vec<(ObjectKey, Difference)>> {
        let plan_one = |key: ObjectKey| async move {
            let Some(api) = self.context.api else {
                let known = json!({
                    "apiVersion": key.api_version,
                    "kind": key.kind,
                    "metadata": {"name": key.name, "namespace": key.namespace},
                });
                return Ok(Some((key, difference(Some(&known), None, Some(NOT_RUNNING.into())))));
            };
            let live = api.client.get(&key).await?.filter(may_delete);
            Ok::<_, Error>(live.map(|live| (key, difference(Some(&live), None, None))))
        };
        Ok(in_parallel(keys.into_iter().map(plan_one)).await?.into_iter().flatten().collect())
    }
}

/// Returns the objects that the add-on has created and that no add-on of the spec declares any more.
pub(super) fn undeclared_own_keys(entry: &InventoryEntry, declarers: &Declarers) -> Vec<ObjectKey> {
    let own = entry.objects.iter().filter(|tracked| tracked.is_own).map(|tracked| &tracked.key);
    own.filter(|key| !declarers.contains_key(&key.identity())).cloned().collect()
}
