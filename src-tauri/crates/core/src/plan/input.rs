//! What a plan for an existing cluster is made from, and the rules that hold on every provider.

use std::collections::BTreeSet;

use super::action::{Action, Impact};
use super::cluster::{creation, deletion, lifetime_change};
use super::metadata::label_differences;
use crate::error::Problem;
use crate::provider::change::Change;
use crate::provider::inspection::Inspection;
use crate::spec::docker::NodeOptions;
use crate::spec::model::{Cluster, NodePool};
use crate::spec::values::{NodeSize, Release};

/// Everything that the plan for an existing cluster is made from.
pub struct PlanInput<'a> {
    /// The spec that was last applied.
    pub recorded: &'a Cluster,
    /// The spec that the plan leads to.
    pub wanted: &'a Cluster,
    /// The release that `wanted` resolves to.
    pub release: Release,
    /// The cluster as it is now.
    pub found: &'a Inspection,
    /// The size of the host, which a node that states no size gets.
    pub host: NodeSize,
}

/// A plan that has no id yet, and may turn out to be impossible.
#[derive(Debug, Default)]
pub struct PlanDraft {
    /// What would be done.
    pub actions: Vec<Action>,
    /// What the user should know before approving.
    pub warnings: Vec<String>,
    /// Why the actions cannot be carried out. If there are any, there is no plan.
    pub problems: Vec<Problem>,
}

/// Whether a cluster that is replaced still has data to lose.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Data {
    /// Deleting the cluster destroys its data.
    Present,
    /// The data has been lost already, so the deletion destroys nothing.
    Gone,
}

impl PlanInput<'_> {
    /// Returns why the spec needs a new cluster, if it names another connection.
    pub(super) fn reason_to_move(&self) -> Option<String> {
        let from = self.recorded.spec.connection();
        let to = self.wanted.spec.connection();
        (from != to).then(|| format!("A cluster cannot move from {from} to {to}"))
    }

    /// Returns why the spec needs a new cluster, if its release is neither the present one nor the next.
    pub(super) fn reason_not_to_upgrade(&self) -> Option<String> {
        let from = self.found.release;
        let to = self.release;
        if to < from {
            return Some(format!("Kubernetes cannot go back from {from} to {to}"));
        }
        (to > from.next()).then(|| self.skipped_release(from.next()))
    }

    /// Says that the upgrade has to go through the release `step`.
    pub(super) fn skipped_release(&self, step: Release) -> String {
        let from = self.found.release;
        let to = self.release;
        format!("Kubernetes cannot skip from {from} to {to}; to keep the data, upgrade to {step} first")
    }

    /// Returns the plan that deletes the cluster for this reason, and creates it again.
    pub(super) fn replacement(&self, reason: String, data: Data) -> PlanDraft {
        let mut delete = deletion(&self.wanted.name);
        if data == Data::Gone {
            delete.impact = Impact::InPlace;
            delete.details.clear();
        }
        delete.details.insert(0, reason);
        PlanDraft { actions: vec![delete, creation(self.wanted, Some(self.release))], ..PlanDraft::default() }
    }

    /// Returns the action for the changes that touch no node, and so show in none of the `others`.
    pub(super) fn spec_update(&self, others: &[Action]) -> Option<Action> {
        let old = &self.recorded.spec;
        let new = &self.wanted.spec;
        let mut details = Vec::new();
        if !others.iter().any(|action| matches!(action.change, Change::Configure { .. })) {
            details.extend(label_differences(&self.recorded.labels, &self.wanted.labels));
        }
        details.extend(lifetime_change(old.ttl, new.ttl, "this change"));
        if old.approval != new.approval {
            details.push(format!("{} approval: manual", if new.has_manual_approval() { '+' } else { '-' }));
        }
        if old.timeouts != new.timeouts {
            details.push("~ timeouts".into());
        }
        let is_upgrading = others.iter().any(|action| action.change == Change::Upgrade);
        if old.docker.image != new.docker.image && !is_upgrading {
            details.push("~ docker.image".into());
        }
        if others.is_empty() {
            details.extend(old.docker.differences(&new.docker).iter().map(|key| format!("~ docker.{key}")));
        }
        let pools: BTreeSet<_> =
            old.node_pools.iter().chain(&new.node_pools).map(|pool| pool.name.as_str()).collect();
        details.extend(pools.into_iter().filter_map(|name| self.pool_update(name, others)));
        if details.is_empty() {
            return None;
        }
        Some(Action::new("Update the spec", Impact::InPlace, Change::Record).with(details))
    }

    /// Returns the line for a pool whose spec changes in a way that shows in none of the `others`.
    fn pool_update(&self, name: &str, others: &[Action]) -> Option<String> {
        if others.iter().any(|action| action.change.pool() == Some(name)) {
            return None;
        }
        let Some(old) = self.recorded.spec.pool(name) else { return Some(format!("+ pool {name}")) };
        let Some(new) = self.wanted.spec.pool(name) else { return Some(format!("- pool {name}")) };
        let without_count = |pool: &NodePool| NodePool { count: 0, ..pool.clone() };
        let without_docker = |pool: &NodePool| NodePool { docker: NodeOptions::default(), ..pool.clone() };
        let shows_elsewhere = !others.is_empty() && without_docker(old) == without_docker(new);
        let is_left_to_autoscaler = new.is_autoscaled() && without_count(old) == without_count(new);
        if old == new || shows_elsewhere || is_left_to_autoscaler {
            return None;
        }
        Some(format!("~ pool {name}"))
    }
}
