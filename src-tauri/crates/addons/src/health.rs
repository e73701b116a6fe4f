//! Whether an add-on's objects are healthy, and why not.

use serde::Serialize;
use serde_json::Value;
use skerry_core::addon::{Addon, graph};
use skerry_core::spec::Spec;
use skerry_core::text::listed;
use skerry_core::{Code, Error, Result};
use skerry_files::ClusterFiles;
use specta::Type;

use crate::api::{Answer, Api, in_parallel};
use crate::evidence;
use crate::ledger::{Entry, Ledger};
use crate::object::{CRD, Key, items, text};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Healthy,
    Waiting(String),
    /// Waiting would not help.
    Failed(String),
}

fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    items(object, "/status/conditions").iter().find(|condition| condition["type"] == kind)
}

pub fn holds(object: &Value, kind: &str) -> bool {
    condition(object, kind).is_some_and(|condition| condition["status"] == "True")
}

pub fn of_object(key: &Key, object: &Value) -> Health {
    let number = |pointer: &str| object.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
    let unless = |is_done: bool, wait: &str| {
        if is_done { Health::Healthy } else { Health::Waiting(format!("{key} {wait}")) }
    };
    let is_seen = number("/status/observedGeneration") >= number("/metadata/generation");
    let rollout = |ready: u64, wanted: u64, is_replaced: bool| {
        unless(is_seen && is_replaced && ready >= wanted, &format!("has {ready} of {wanted} pods ready"))
    };
    // With these, old pods stay until someone deletes them.
    let keeps_old = text(object, "/spec/updateStrategy/type") == "OnDelete"
        || number("/spec/updateStrategy/rollingUpdate/partition") > 0;
    let (wanted, updated) = (number("/spec/replicas"), number("/status/updatedReplicas"));
    match Some(key.kind.as_str()).filter(|kind| key.is(kind)) {
        Some(CRD) => unless(holds(object, "Established"), "is not established"),
        Some("APIService") => unless(holds(object, "Available"), "is not available"),
        Some("Deployment") => {
            let is_replaced = object["spec"]["paused"] == true
                || (updated >= wanted && number("/status/replicas") == updated);
            rollout(number("/status/availableReplicas").min(updated), wanted, is_replaced)
        }
        Some("StatefulSet") => {
            rollout(number("/status/readyReplicas"), wanted, keeps_old || updated >= wanted)
        }
        Some("DaemonSet") => {
            let wanted = number("/status/desiredNumberScheduled");
            rollout(
                number("/status/numberAvailable"),
                wanted,
                keeps_old || number("/status/updatedNumberScheduled") >= wanted,
            )
        }
        Some("Job") if holds(object, "Failed") => Health::Failed(format!("{key} has failed")),
        Some("Job") => {
            unless(holds(object, "Complete") || object["spec"]["suspend"] == true, "is not complete")
        }
        Some("Pod") if text(object, "/status/phase") == "Failed" => {
            Health::Failed(format!("{key} has failed"))
        }
        Some("Pod") => {
            unless(holds(object, "Ready") || text(object, "/status/phase") == "Succeeded", "is not ready")
        }
        _ => unless(condition(object, "Ready").is_none() || holds(object, "Ready"), "is not ready"),
    }
}

/// The worst of them.
pub async fn of_all(api: &Api, keys: &[Key]) -> Answer<Health> {
    let has_health = |key: &&Key| key.runs_pods() || key.is(CRD) || key.is("APIService") || !key.is_builtin();
    let looks = keys.iter().filter(has_health).map(|key| async move {
        Answer::Ok(match api.get(key).await? {
            Some(object) => of_object(key, &object),
            // A finished one may be cleared away.
            None if key.is("Job") => Health::Healthy,
            None => Health::Waiting(format!("{key} is missing")),
        })
    });
    Ok(in_parallel(looks).await?.into_iter().max().unwrap_or(Health::Healthy))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum AddonState {
    Healthy,
    Installing,
    /// Not installed yet.
    Pending,
    /// Something that it depends on has failed.
    Blocked,
    Failed,
    /// It was healthy once.
    Degraded,
    /// The cluster does not answer.
    Unknown,
}

#[derive(Clone, Debug, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AddonView {
    pub name: String,
    pub kind: &'static str,
    pub depends_on: Vec<String>,
    pub once: bool,
    /// The length of the longest chain of dependencies before it.
    pub layer: u32,
    pub state: AddonState,
    pub detail: Option<String>,
    pub failure: Option<Error>,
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

/// In the order of their layers.
pub async fn addon_views(
    spec: &Spec,
    files: &ClusterFiles,
    api: Option<&Api>,
    activity: ClusterActivity,
) -> Result<Vec<AddonView>> {
    let is_at_work = activity == ClusterActivity::OperationRunning;
    let (ledger, graph) = (Ledger::load(files.folder())?, graph::of(&spec.addons));
    let mut views = Vec::new();
    for (layer, names) in (0..).zip(graph::layers(&graph)) {
        for addon in spec.addons.iter().filter(|addon| names.contains(&addon.name.as_str())) {
            let entry = ledger.0.get(&addon.name);
            let failed: Vec<_> = graph::needs(&graph, &addon.name)
                .into_iter()
                .filter(|name| ledger.0.get(*name).is_some_and(|it| it.failure.is_some()))
                .collect();
            let (state, detail, failure) = match entry {
                Some(entry) => Box::pin(judge(entry, api, is_at_work)).await,
                None if failed.is_empty() => (AddonState::Pending, None, None),
                None => (AddonState::Blocked, Some(format!("It waits for {}", listed(failed))), None),
            };
            let Addon { name, depends_on, once, .. } = addon.clone();
            let object_count = entry.map_or(0, |entry| entry.objects.len() as u32);
            views.push(AddonView {
                name,
                kind: addon.kind(),
                depends_on,
                once,
                layer,
                state,
                detail,
                failure,
                object_count,
            });
        }
    }
    Ok(views)
}

/// The state, what is in the way now, and the failure with the evidence as it is now.
async fn judge(
    entry: &Entry,
    api: Option<&Api>,
    is_at_work: bool,
) -> (AddonState, Option<String>, Option<Error>) {
    let keys: Vec<_> = entry.objects.iter().map(|tracked| tracked.key.clone()).collect();
    let Some(api) = api else { return (AddonState::Unknown, None, None) };
    let (detail, lines) = match of_all(api, &keys).await {
        Err(_) => return (AddonState::Unknown, None, None),
        Ok(Health::Healthy) => (None, None),
        Ok(Health::Waiting(reason) | Health::Failed(reason)) => {
            let evidence = evidence::gather(api, &keys, None).await;
            let cause = evidence.cause.map(|cause| format!(". {cause}")).unwrap_or_default();
            (Some(format!("{reason}{cause}")), Some(evidence.lines).filter(|lines| !lines.is_empty()))
        }
    };
    match (entry.is_complete, entry.failure.clone()) {
        (true, _) => {
            (if detail.is_some() { AddonState::Degraded } else { AddonState::Healthy }, detail, None)
        }
        (_, None) if is_at_work => (AddonState::Installing, detail, None),
        (_, None) => (AddonState::Failed, Some("Its installation was cut short".into()), None),
        (_, Some(failure)) if detail.is_none() && failure.code == Code::Timeout => {
            let detail =
                "It ran out of time, but none of its objects is unhealthy now. Apply again to finish.";
            (AddonState::Failed, Some(detail.into()), Some(failure.log(Vec::new())))
        }
        (_, Some(mut failure)) => {
            failure.log = lines.unwrap_or(failure.log);
            (AddonState::Failed, detail.or(Some(failure.message.clone())), Some(failure))
        }
    }
}
