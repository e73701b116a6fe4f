//! The actions that lead from what exists to the spec.

pub mod docker;
pub mod drift;
pub mod edit;
mod key;
pub mod managed;
mod pools;
#[cfg(test)]
mod tests;
pub mod validate;

use serde::Serialize;
use sha2::{Digest, Sha256};
use specta::Type;

pub use self::key::ActionKey;
pub use crate::provider::change::Change;
use crate::spec::model::Cluster;
use crate::spec::values::quantity::Seconds;
use crate::spec::values::release::Release;
use crate::text::{counted, listed};

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Plan {
    /// Changes whenever the spec, the cluster or the actions do.
    pub id: String,
    pub cluster: String,
    pub actions: Vec<Action>,
    pub warnings: Vec<String>,
    /// What is paid for once it is carried out. Absent if nothing is.
    pub billing: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Action {
    pub summary: String,
    pub details: Vec<String>,
    pub impact: Impact,
    pub change: Change,
    /// For an add-on.
    pub objects: Vec<ObjectDiff>,
    /// What an approval of this action stands for. It is no part of the plan's JSON or id.
    #[serde(skip)]
    pub key: ActionKey,
}

/// What becomes of one Kubernetes object.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ObjectDiff {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
    pub effect: Effect,
    /// Why the API server has not tried it, if it has not.
    pub unchecked: Option<String>,
    /// Unified, with the values of Secrets masked.
    pub diff: String,
    /// Whether a managed service would charge for what it makes.
    pub may_be_billed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Add,
    Change,
    Remove,
}

impl ObjectDiff {
    pub fn title(&self) -> String {
        let namespace = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        format!("{} {namespace}{}", self.kind, self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum Impact {
    InPlace,
    /// Pods restart.
    Disruptive,
    /// Data is lost.
    Destructive,
}

impl Action {
    pub fn new(summary: impl Into<String>, impact: Impact, change: Change) -> Self {
        let summary = summary.into();
        let key = ActionKey::of_change(&change, &summary);
        Self { summary, details: Vec::new(), impact, change, objects: Vec::new(), key }
    }

    /// Returns the identity under which an approval of this action is stored.
    pub fn key(&self) -> ActionKey {
        self.key.clone()
    }

    /// Gives the action a more exact key than its change implies.
    pub(crate) fn keyed(self, key: ActionKey) -> Self {
        Self { key, ..self }
    }

    pub fn with(mut self, details: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.details.extend(details.into_iter().map(Into::into));
        self
    }
}

impl Plan {
    /// `basis` is whatever else an approval rests on, such as the cluster's id and revision.
    pub fn new(cluster: &Cluster, basis: &impl Serialize, actions: Vec<Action>) -> Self {
        // A chart may render other random values each time, so `basis` has to stand for the diffs.
        let essence: Vec<_> =
            actions.iter().map(|it| (&it.summary, &it.details, it.impact, &it.change)).collect();
        let digest = Sha256::digest(serde_json::json!([cluster, basis, essence]).to_string());
        let id = digest.iter().take(6).map(|byte| format!("{byte:02x}")).collect();
        Self { id, cluster: cluster.name.clone(), actions, warnings: Vec::new(), billing: None }
    }

    pub fn loses_data(&self) -> bool {
        self.actions.iter().any(|action| action.impact == Impact::Destructive)
    }
}

pub fn creation(cluster: &Cluster, release: Option<Release>) -> Action {
    let pools = cluster
        .spec
        .node_pools
        .iter()
        .map(|pool| format!("{} in {}", counted(pool.count, "node"), pool.name));
    let nodes = match cluster.spec.node_pools.is_empty() {
        true => "One node that runs everything".into(),
        false => format!("A control plane, {}", listed(pools)),
    };
    let release = release.map(|release| format!("Kubernetes {release}"));
    Action::new(format!("Create {}", cluster.name), Impact::InPlace, Change::Create)
        .with(release)
        .with([nodes])
        .with(docker::creation_details(&cluster.spec))
        .with(cluster.spec.ttl.map(new_lifetime))
}

/// The line in the details of a creation that tells of the spec's `ttl`.
pub fn new_lifetime(ttl: Seconds) -> String {
    format!("Deleted {ttl} after it is ready")
}

/// A line for an action's details. `start` is what a new lifetime runs from.
pub fn lifetime_change(old: Option<Seconds>, new: Option<Seconds>, start: &str) -> Option<String> {
    match (old, new) {
        (None, Some(new)) => Some(format!("+ ttl: deleted {new} after {start}")),
        (Some(old), Some(new)) if old != new => Some(format!("~ ttl {old} → deleted {new} after {start}")),
        (Some(old), None) => Some(format!("- ttl {old}: kept")),
        _ => None,
    }
}

pub fn deletion(name: &str) -> Action {
    Action::new(format!("Delete {name}"), Impact::Destructive, Change::Delete)
        .with(["Its workloads and volume data are lost"])
}

/// For the remains of a cluster that never was usable, or whose deletion was asked for already.
pub fn clearing(name: &str) -> Action {
    Action::new(format!("Remove what is left of the last {name}"), Impact::InPlace, Change::Delete)
        .keyed(ActionKey::ClearRemains)
}

pub fn forgetting(name: &str) -> Action {
    let detail = "Its keys are lost; whatever is left of it stays where it is";
    Action::new(format!("Forget {name}"), Impact::Destructive, Change::Forget).with([detail])
}

pub fn stopping(name: &str) -> Action {
    Action::new(format!("Stop {name}"), Impact::Disruptive, Change::Stop)
        .with(["Its pods stop; its data stays"])
}
