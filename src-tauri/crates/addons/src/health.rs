//! Whether an add-on's objects are healthy, and why not.

use std::path::Path;

use futures::future::try_join_all;
use serde::Serialize;
use serde_json::Value;
use skerry_core::addon::{Addon, graph};
use skerry_core::spec::Spec;
use skerry_core::text::{listed, printable};
use skerry_core::{Error, Result};
use specta::Type;

use crate::api::{Answer, Api, escaped};
use crate::ledger::{Entry, Ledger};
use crate::object::{CRD, Key, items, text};

const PODS_EXPLAINED: usize = 2;
const LINES_EXPLAINED: usize = 8;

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

fn of_object(key: &Key, object: &Value) -> Health {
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
        Ok(match api.get(key).await? {
            Some(object) => of_object(key, &object),
            // A finished one may be cleared away.
            None if key.is("Job") => Health::Healthy,
            None => Health::Waiting(format!("{key} is missing")),
        })
    });
    Ok(try_join_all(looks).await?.into_iter().max().unwrap_or(Health::Healthy))
}

/// The events and the last log lines of the pods that are in the way. A failed hook of Helm's is among the Jobs of `hooks`.
pub async fn explain(api: &Api, keys: &[Key], hooks: Option<&str>) -> Vec<String> {
    let mut workloads = Vec::new();
    for key in keys.iter().filter(|key| key.runs_pods()) {
        workloads.extend(api.get(key).await.ok().flatten().map(|object| (key.clone(), object)));
    }
    if let Some(namespace) = hooks {
        let jobs = api
            .read(&format!("/apis/batch/v1/namespaces/{}/jobs", escaped(namespace)))
            .await
            .unwrap_or_default();
        let jobs = items(&jobs, "/items")
            .iter()
            .filter(|job| job["metadata"]["annotations"]["helm.sh/hook"].is_string());
        workloads.extend(jobs.map(|job| {
            (Key { api_version: "batch/v1".into(), kind: "Job".into(), ..Key::of(job) }, job.clone())
        }));
    }
    workloads.retain(|(key, object)| of_object(key, object) != Health::Healthy);
    let mut lines = Vec::new();
    for (key, object) in workloads.iter().take(PODS_EXPLAINED) {
        let namespace =
            format!("/api/v1/namespaces/{}", escaped(key.namespace.as_deref().unwrap_or_default()));
        let labels = object["spec"]["selector"]["matchLabels"].as_object().into_iter().flatten();
        let selector =
            labels.map(|(label, value)| format!("{label}={}", text(value, ""))).collect::<Vec<_>>().join(",");
        let pods = api
            .read(&format!("{namespace}/pods?labelSelector={}", escaped(&selector)))
            .await
            .unwrap_or_default();
        let unready = items(&pods, "/items")
            .iter()
            .find(|pod| !holds(pod, "Ready") && text(pod, "/status/phase") != "Succeeded");
        let pod = if key.is("Pod") { Some(object) } else { unready };
        // Where no pod could be made, the workload's own events say why.
        let name = text(pod.unwrap_or(object), "/metadata/name");
        let events = api.read(&format!("{namespace}/events")).await.unwrap_or_default();
        let events: Vec<_> = items(&events, "/items")
            .iter()
            .filter(|event| text(event, "/involvedObject/name").starts_with(name))
            .collect();
        let latest = &events[events.len().saturating_sub(LINES_EXPLAINED)..];
        lines.extend(
            latest
                .iter()
                .map(|event| format!("{name} event {}: {}", text(event, "/reason"), text(event, "/message"))),
        );
        let pod = pod.unwrap_or(&Value::Null);
        let mut statuses =
            items(pod, "/status/initContainerStatuses").iter().chain(items(pod, "/status/containerStatuses"));
        if let Some(container) = statuses.find(|status| status["ready"] != true) {
            let path = format!(
                "{namespace}/pods/{}/log?tailLines={LINES_EXPLAINED}&limitBytes=8192&container={}",
                escaped(name),
                escaped(text(container, "/name"))
            );
            lines.extend(
                api.read_text(&path)
                    .await
                    .unwrap_or_default()
                    .lines()
                    .map(|line| format!("{name} log: {line}")),
            );
        }
    }
    lines.iter().map(|line| printable(line)).collect()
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

/// In the order of their layers. `is_at_work` says whether an operation is running on the cluster.
pub async fn views(
    spec: &Spec,
    folder: &Path,
    api: Option<&Api>,
    is_at_work: bool,
) -> Result<Vec<AddonView>> {
    let (ledger, graph) = (Ledger::load(folder)?, graph::of(&spec.addons));
    let mut views = Vec::new();
    for (layer, names) in (0..).zip(graph::layers(&graph)) {
        for addon in spec.addons.iter().filter(|addon| names.contains(&addon.name.as_str())) {
            let entry = ledger.0.get(&addon.name);
            let failed: Vec<_> = graph::needs(&graph, &addon.name)
                .into_iter()
                .filter(|name| ledger.0.get(*name).is_some_and(|it| it.failure.is_some()))
                .collect();
            let (state, detail) = match entry {
                Some(entry) => judge(entry, api, is_at_work).await,
                None if failed.is_empty() => (AddonState::Pending, None),
                None => (AddonState::Blocked, Some(format!("It waits for {}", listed(failed)))),
            };
            let Addon { name, depends_on, once, .. } = addon.clone();
            let failure =
                entry.and_then(|entry| entry.failure.clone()).filter(|_| state == AddonState::Failed);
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

async fn judge(entry: &Entry, api: Option<&Api>, is_at_work: bool) -> (AddonState, Option<String>) {
    let keys: Vec<_> = entry.objects.iter().map(|tracked| tracked.key.clone()).collect();
    let Some(Ok(health)) = futures::future::OptionFuture::from(api.map(|api| of_all(api, &keys))).await
    else {
        return (AddonState::Unknown, None);
    };
    let detail = match health {
        Health::Healthy => None,
        Health::Waiting(reason) | Health::Failed(reason) => Some(reason),
    };
    match (entry.is_complete, &entry.failure) {
        (true, _) => (if detail.is_some() { AddonState::Degraded } else { AddonState::Healthy }, detail),
        (_, None) if is_at_work => (AddonState::Installing, detail),
        (_, None) => (AddonState::Failed, Some("Its installation was cut short".into())),
        (_, Some(failure)) => (AddonState::Failed, detail.or(Some(failure.message.clone()))),
    }
}
