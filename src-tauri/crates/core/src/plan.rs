//! The actions that lead from what exists to the spec.

use serde::Serialize;
use sha2::{Digest, Sha256};
use specta::Type;

use crate::release::Release;
use crate::spec::Cluster;
use crate::text::{counted, listed};

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Plan {
    /// Changes whenever the spec, the cluster or the actions do.
    pub id: String,
    pub cluster: String,
    pub actions: Vec<Action>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Action {
    pub summary: String,
    pub details: Vec<String>,
    pub impact: Impact,
    pub change: Change,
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

/// What a provider is asked to do.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Change {
    Create,
    Delete,
    /// Drops the record of a cluster that cannot be reached. The provider has no part in it.
    Forget,
}

impl Plan {
    /// `basis` is whatever else an approval rests on, such as the cluster's id and revision.
    pub fn new(cluster: &Cluster, basis: &impl Serialize, actions: Vec<Action>) -> Self {
        let digest = Sha256::digest(serde_json::json!([cluster, basis, actions]).to_string());
        let id = digest.iter().take(6).map(|byte| format!("{byte:02x}")).collect();
        Self { id, cluster: cluster.name.clone(), actions, warnings: Vec::new() }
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
    Action {
        summary: format!("Create {}", cluster.name),
        details: release.map(|release| format!("Kubernetes {release}")).into_iter().chain([nodes]).collect(),
        impact: Impact::InPlace,
        change: Change::Create,
    }
}

pub fn deletion(name: &str) -> Action {
    Action {
        summary: format!("Delete {name}"),
        details: vec!["Its workloads and volume data are lost".into()],
        impact: Impact::Destructive,
        change: Change::Delete,
    }
}

pub fn forgetting(name: &str) -> Action {
    Action {
        summary: format!("Forget {name}"),
        details: vec!["Its keys are lost; whatever its engine still holds stays there".into()],
        impact: Impact::Destructive,
        change: Change::Forget,
    }
}
