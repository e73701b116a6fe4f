//! Explains why an add-on's pods are not ready, by their state, their events and the ends of their logs.
//!
//! Evidence only adds to an error, so a request that fails here leaves a gap and is no error of its own.

use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::Pod;
use serde_json::Value;
use skerry_core::error::LogError;
use skerry_core::text::printable;
use skerry_kubernetes::object::{ObjectKey, items, text};

use super::objects::{Health, has_condition, health_of};
use crate::cluster::api::Api;
use crate::helm::annotations::hook_events;

const MAX_WORKLOADS: usize = 2;
/// The most events, and the most lines of a log, that are shown for one workload.
const MAX_LINES: u16 = 8;

/// What the cluster says about an add-on's unhealthy workloads.
#[derive(Default)]
pub struct Evidence {
    /// A sentence about the first pod whose state shows a cause.
    pub cause: Option<String>,
    /// The latest events and lines of logs.
    pub lines: Vec<String>,
}

/// Gathers evidence about the first few unhealthy workloads among `keys`. A failed hook of Helm's is looked for among
/// the Jobs of `hook_namespace`.
pub async fn gather(api: &Api, keys: &[ObjectKey], hook_namespace: Option<&str>) -> Evidence {
    let mut evidence = Evidence::default();
    for (key, object) in unhealthy_workloads(api, keys, hook_namespace).await {
        let namespace = key.namespace.as_deref().unwrap_or_default();
        let pod = if key.is("Pod") { object.clone() } else { unready_pod(api, namespace, &object).await };
        // Where no pod could be made, the workload's own events say why.
        let name = text(if pod.is_null() { &object } else { &pod }, "/metadata/name");
        let events = api.client.events(namespace).await.or_debug("listing events").unwrap_or_default();
        evidence.lines.extend(latest_events(&events, name, &pod));
        evidence.cause = evidence.cause.or_else(|| cause(&pod).map(|cause| printable(&cause)));
        if let Some(container) = unready_container(&pod) {
            let log = api.client.log_tail(namespace, name, text(container, "/name"), MAX_LINES).await;
            let log = log.or_debug("reading a container's log").unwrap_or_default();
            evidence.lines.extend(log.lines().map(|line| printable(&format!("{name} log: {line}"))));
        }
    }
    evidence
}

async fn unhealthy_workloads(
    api: &Api,
    keys: &[ObjectKey],
    hook_namespace: Option<&str>,
) -> Vec<(ObjectKey, Value)> {
    let mut workloads = Vec::new();
    for key in keys.iter().filter(|key| key.runs_pods()) {
        // Going on after a failure would wait for a server that is away once for each workload.
        let Some(live) = api.client.get(key).await.or_debug("reading a workload") else { return workloads };
        if let Some(live) = live
            && health_of(key, &live) != Health::Healthy
        {
            workloads.push((key.clone(), live));
        }
        if workloads.len() == MAX_WORKLOADS {
            return workloads;
        }
    }
    if let Some(namespace) = hook_namespace {
        let jobs = api.client.list::<Job>(namespace, "").await.or_debug("listing Helm's hooks");
        for job in jobs.unwrap_or_default() {
            let key = ObjectKey::of_item("batch/v1", "Job", &job);
            if hook_events(&job).is_some() && health_of(&key, &job) != Health::Healthy {
                workloads.push((key, job));
            }
        }
    }
    workloads.truncate(MAX_WORKLOADS);
    workloads
}

/// Returns the workload's newest unready pod, or null if it has none. Pods whose state shows a cause come first.
async fn unready_pod(api: &Api, namespace: &str, workload: &Value) -> Value {
    let labels = workload["spec"]["selector"]["matchLabels"].as_object().into_iter().flatten();
    let selector =
        labels.map(|(label, value)| format!("{label}={}", text(value, ""))).collect::<Vec<_>>().join(",");
    let pods = api.client.list::<Pod>(namespace, &selector).await.or_debug("listing a workload's pods");
    let is_unready = |pod: &&Value| {
        !has_condition(pod, "Ready")
            && pod["status"]["phase"] != "Succeeded"
            && pod["metadata"]["deletionTimestamp"].is_null()
    };
    pods.iter()
        .flatten()
        .filter(is_unready)
        .max_by_key(|pod| (cause(pod).is_some(), text(pod, "/metadata/creationTimestamp")))
        .cloned()
        .unwrap_or_default()
}

/// Returns the status of the pod's first container that is not ready.
fn unready_container(pod: &Value) -> Option<&Value> {
    let mut statuses =
        items(pod, "/status/initContainerStatuses").iter().chain(items(pod, "/status/containerStatuses"));
    statuses.find(|status| status["ready"] != true)
}

/// Returns a sentence about why the pod is not ready, if its state shows that.
fn cause(pod: &Value) -> Option<String> {
    let name = text(pod, "/metadata/name");
    if let Some(unschedulable) =
        items(pod, "/status/conditions").iter().find(|condition| condition["reason"] == "Unschedulable")
    {
        return Some(format!(
            "No node takes the pod {name}: {}.",
            text(unschedulable, "/message").trim_end_matches('.')
        ));
    }
    let container = unready_container(pod)?;
    let termination = ["/state/terminated", "/lastState/terminated"]
        .into_iter()
        .find_map(|pointer| container.pointer(pointer));
    let how = |termination: &Value| {
        format!("exit code {} ({})", termination["exitCode"], text(termination, "/reason"))
    };
    let problem = match (text(container, "/state/waiting/reason"), termination) {
        ("" | "CrashLoopBackOff", Some(termination)) if container["lastState"]["terminated"].is_object() => {
            format!("is in a crash loop, and last ended with {}", how(termination))
        }
        ("", Some(termination)) => format!("has ended with {}", how(termination)),
        ("" | "ContainerCreating" | "PodInitializing", _) => return None,
        (reason, _) => {
            let message = text(container, "/state/waiting/message");
            format!("cannot start ({reason}): {message}").trim_end_matches(['.', ':', ' ']).into()
        }
    };
    Some(format!("The container {} of the pod {name} {problem}.", text(container, "/name")))
}

/// Returns the latest events about `name`, in the order in which they last happened. Once a pod has a node, the events
/// about its scheduling explain nothing and are left out.
fn latest_events(events: &[Value], name: &str, pod: &Value) -> Vec<String> {
    let is_scheduled = pod["spec"]["nodeName"].is_string();
    let mut events: Vec<_> = events
        .iter()
        .filter(|event| text(event, "/involvedObject/name").starts_with(name))
        .filter(|event| {
            !(is_scheduled && ["Scheduled", "FailedScheduling"].contains(&text(event, "/reason")))
        })
        .collect();
    events.sort_by_key(|event| text(event, "/lastTimestamp").max(text(event, "/eventTime")));
    let line = |event: &&Value| {
        printable(&format!("{name} event {}: {}", text(event, "/reason"), text(event, "/message")))
    };
    events[events.len().saturating_sub(MAX_LINES.into())..].iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(state: Value, last: Value) -> Value {
        let container = json!({"name": "web", "ready": false, "state": state, "lastState": last});
        json!({"metadata": {"name": "a"}, "spec": {"nodeName": "n"}, "status": {"containerStatuses": [container]}})
    }

    #[test]
    fn a_pods_state_names_the_cause() {
        let waiting = |reason| json!({"waiting": {"reason": reason, "message": "no such image."}});
        let killed = json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}});
        assert_eq!(
            cause(&pod(waiting("CrashLoopBackOff"), killed)).unwrap(),
            "The container web of the pod a is in a crash loop, and last ended with exit code 137 (OOMKilled)."
        );
        assert_eq!(
            cause(&pod(waiting("ErrImagePull"), json!({}))).unwrap(),
            "The container web of the pod a cannot start (ErrImagePull): no such image."
        );
        assert_eq!(cause(&pod(waiting("ContainerCreating"), json!({}))), None);
    }

    #[test]
    fn events_end_with_the_latest_and_leave_out_scheduling_that_is_over() {
        let event =
            |reason, time| json!({"involvedObject": {"name": "a"}, "reason": reason, "lastTimestamp": time});
        let events = [event("Scheduled", "1"), event("BackOff", "3"), event("Started", "2")];
        assert_eq!(
            latest_events(&events, "a", &pod(json!({}), json!({}))),
            ["a event Started: ", "a event BackOff: "]
        );
    }
}
