//! Describes the present state of each add-on, for the window and the CLI.

use serde::Serialize;
use skerry_core::error::LogError;
use skerry_core::spec::Spec;
use skerry_core::spec::addon::graph;
use skerry_core::text::listed;
use skerry_core::{Code, Error, Result};
use skerry_files::ClusterFiles;
use specta::Type;

use super::evidence;
use super::objects::{Health, worst_health};
use crate::cluster::api::Api;
use crate::state::inventory::{Inventory, InventoryEntry};

/// The state of an add-on in a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum AddonState {
    /// It is installed, and all of its objects are healthy.
    Healthy,
    /// An operation is installing it.
    Installing,
    /// It is not installed yet.
    Pending,
    /// Something that it depends on has failed.
    Blocked,
    /// Its last installation failed, or was cut short.
    Failed,
    /// It was healthy once, and is not now.
    Degraded,
    /// The cluster does not answer.
    Unknown,
}

/// One add-on of a spec, with its state in the cluster.
#[derive(Clone, Debug, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AddonView {
    /// The add-on's name in the spec.
    pub name: String,
    /// The kind of its content, such as `manifests` or `helm`.
    pub kind: &'static str,
    /// The names of the add-ons that have to be healthy before it is installed.
    pub depends_on: Vec<String>,
    /// Whether Skerry leaves it alone after its first installation.
    pub once: bool,
    /// The length of the longest chain of dependencies before it.
    pub layer: u32,
    /// Its state now.
    pub state: AddonState,
    /// What keeps it from being healthy now.
    pub detail: Option<String>,
    /// The error with which its last installation failed.
    pub failure: Option<Error>,
    /// The number of objects that it has in the cluster.
    pub object_count: u32,
}

/// Says whether an operation is running on the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterActivity {
    /// No operation is running, so an unfinished installation was cut short.
    Idle,
    /// An operation is running, and may be installing add-ons.
    OperationRunning,
}

/// The part of a view that depends on the cluster.
struct Assessment {
    state: AddonState,
    detail: Option<String>,
    failure: Option<Error>,
}

impl Assessment {
    fn new(state: AddonState, detail: Option<String>) -> Self {
        Self { state, detail, failure: None }
    }
}

/// Returns a view of each of the spec's add-ons, in the order of their layers. Without `api`, the state of those that
/// are installed is unknown.
pub async fn addon_views(
    spec: &Spec,
    files: &ClusterFiles,
    api: Option<&Api>,
    activity: ClusterActivity,
) -> Result<Vec<AddonView>> {
    let inventory = Inventory::load(files)?;
    let graph = graph::of(&spec.addons);
    let mut views = Vec::new();
    for (layer, names) in (0..).zip(graph::layers(&graph)) {
        for addon in spec.addons.iter().filter(|addon| names.contains(&addon.name.as_str())) {
            let entry = inventory.addons.get(&addon.name);
            let failed_dependencies: Vec<_> = graph::needs(&graph, &addon.name)
                .into_iter()
                .filter(|name| inventory.addons.get(*name).is_some_and(|needed| needed.failure.is_some()))
                .collect();
            let assessment = match entry {
                Some(entry) => Box::pin(assess(entry, api, activity)).await,
                None if failed_dependencies.is_empty() => Assessment::new(AddonState::Pending, None),
                None => {
                    let detail = format!("It waits for {}", listed(failed_dependencies));
                    Assessment::new(AddonState::Blocked, Some(detail))
                }
            };
            views.push(AddonView {
                name: addon.name.clone(),
                kind: addon.content.kind().as_str(),
                depends_on: addon.depends_on.clone(),
                once: addon.once,
                layer,
                state: assessment.state,
                detail: assessment.detail,
                failure: assessment.failure,
                object_count: entry.map_or(0, |entry| entry.objects.len() as u32),
            });
        }
    }
    Ok(views)
}

/// Assesses an add-on that is installed, at least in part. A stored failure gets the evidence as it is now.
async fn assess(entry: &InventoryEntry, api: Option<&Api>, activity: ClusterActivity) -> Assessment {
    let keys: Vec<_> = entry.keys().cloned().collect();
    let Some(api) = api else { return Assessment::new(AddonState::Unknown, None) };
    let Some(health) = worst_health(api, &keys).await.or_debug("reading an add-on's health") else {
        return Assessment::new(AddonState::Unknown, None);
    };
    let mut detail = None;
    let mut evidence_lines = Vec::new();
    if let Health::Waiting(reason) | Health::Failed(reason) = health {
        let evidence = evidence::gather(api, &keys, None).await;
        let cause = evidence.cause.map(|cause| format!(". {cause}")).unwrap_or_default();
        detail = Some(format!("{reason}{cause}"));
        evidence_lines = evidence.lines;
    }

    if entry.is_complete {
        let state = if detail.is_some() { AddonState::Degraded } else { AddonState::Healthy };
        return Assessment::new(state, detail);
    }
    let Some(mut failure) = entry.failure.clone() else {
        return match activity {
            ClusterActivity::OperationRunning => Assessment::new(AddonState::Installing, detail),
            ClusterActivity::Idle => {
                Assessment::new(AddonState::Failed, Some("Its installation was cut short".into()))
            }
        };
    };
    if detail.is_none() && failure.code == Code::Timeout {
        detail = Some(
            "It ran out of time, but none of its objects is unhealthy now. Apply again to finish.".into(),
        );
        failure.log.clear();
    } else if !evidence_lines.is_empty() {
        failure.log = evidence_lines;
    }
    let detail = detail.unwrap_or_else(|| failure.message.clone());
    Assessment { state: AddonState::Failed, detail: Some(detail), failure: Some(failure) }
}
