//! A plan and its actions.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use specta::Type;

use super::key::ActionKey;
use crate::provider::change::Change;
use crate::spec::model::Cluster;

/// The actions that would bring one cluster to its spec.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Plan {
    /// The id by which a user approves the plan. It changes whenever the spec, the cluster or the actions do.
    pub id: String,
    /// The name of the cluster.
    pub cluster: String,
    /// The actions, in the order in which they are shown. There are none if the cluster matches its spec.
    pub actions: Vec<Action>,
    /// What the user should know before approving.
    pub warnings: Vec<String>,
    /// What is paid for once the plan is carried out, if anything is.
    pub billing: Option<String>,
}

/// One thing that a plan does.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Action {
    /// What it does, in a few words.
    pub summary: String,
    /// What exactly changes, and what follows from that.
    pub details: Vec<String>,
    /// What it means for the workloads.
    pub impact: Impact,
    /// What the provider is asked to do.
    pub change: Change,
    /// The Kubernetes objects that change, if the action is about an add-on.
    pub objects: Vec<ObjectDiff>,
    /// The identity under which an approval of this action is stored. It is no part of the plan's JSON or id.
    #[serde(skip)]
    pub key: ActionKey,
}

/// What becomes of one Kubernetes object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ObjectDiff {
    /// The kind of the object.
    pub kind: String,
    /// Its namespace, unless it belongs to the whole cluster.
    pub namespace: Option<String>,
    /// Its name.
    pub name: String,
    /// Whether it is added, changed or removed.
    pub effect: Effect,
    /// Why the API server has not tried the change, if it has not.
    pub unchecked: Option<String>,
    /// A unified diff of the object, with the values of Secrets masked.
    pub diff: String,
    /// Whether a managed service would charge for what it makes.
    pub may_be_billed: bool,
}

/// What an action does to a Kubernetes object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// The object is created.
    Add,
    /// The object is changed.
    Change,
    /// The object is deleted.
    Remove,
}

impl ObjectDiff {
    /// Returns the object's kind and name, such as `Deployment shop/web`.
    pub fn title(&self) -> String {
        let namespace = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        format!("{} {namespace}{}", self.kind, self.name)
    }
}

/// What an action means for the workloads, from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum Impact {
    /// Running pods stay.
    InPlace,
    /// Pods restart.
    Disruptive,
    /// Data is lost.
    Destructive,
}

impl Action {
    /// Makes an action that has no details yet.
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

    /// Adds lines to the action's details.
    pub fn with(mut self, details: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.details.extend(details.into_iter().map(Into::into));
        self
    }
}

impl Plan {
    /// Makes a plan with its id. `basis` is whatever else an approval rests on, such as the cluster's id and
    /// revision.
    pub fn new(cluster: &Cluster, basis: &impl Serialize, actions: Vec<Action>) -> Self {
        // A chart may render other random values each time, so `basis` has to stand for the diffs.
        let described: Vec<_> = actions
            .iter()
            .map(|action| (&action.summary, &action.details, action.impact, &action.change))
            .collect();
        let digest = Sha256::digest(serde_json::json!([cluster, basis, described]).to_string());
        let id = hex::encode(&digest[..6]);
        Self { id, cluster: cluster.name.clone(), actions, warnings: Vec::new(), billing: None }
    }

    /// Returns the changes that are a provider's to make, in the groups in which it takes them.
    pub fn stages(&self) -> Vec<Vec<Change>> {
        let changes = self.actions.iter().map(|action| action.change.clone());
        let changes: Vec<_> = changes
            .filter(|change| !change.is_of_addon() && !matches!(change, Change::Restart { .. }))
            .collect();
        let stands_alone = |change: &Change| {
            matches!(
                change,
                Change::Create
                    | Change::Delete
                    | Change::Forget
                    | Change::Stop
                    | Change::SaveSnapshot { .. }
                    | Change::RestoreSnapshot { .. }
            )
        };
        changes.chunk_by(|one, next| !stands_alone(one) && !stands_alone(next)).map(Vec::from).collect()
    }

    /// Returns whether any action loses data.
    pub fn loses_data(&self) -> bool {
        self.actions.iter().any(|action| action.impact == Impact::Destructive)
    }
}
