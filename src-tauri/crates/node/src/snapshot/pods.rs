//! Waits for the pods that were Ready in a snapshot, since a copy is only of use with them.

use std::collections::BTreeSet;
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::{Api, ResourceExt};
use serde_json::Value;
use skerry_core::text::{counted, listed};
use skerry_kubernetes as kubernetes;

use crate::session::Session;

/// How long the pods may take. One that needs something outside the cluster may never be Ready, which is no failure.
pub const TIMEOUT: Duration = Duration::from_secs(120);
const NAMED_IN_NOTICE: usize = 3;

/// The UIDs of the pods that were Ready.
#[derive(Default)]
pub struct ReadyPods(BTreeSet<String>);

impl ReadyPods {
    /// Adds the object if it is a pod that is Ready.
    pub(super) fn note(&mut self, object: &Value) {
        let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
        if object["kind"] == "Pod" && conditions.any(|it| it["type"] == "Ready" && it["status"] == "True") {
            self.0.extend(object["metadata"]["uid"].as_str().map(String::from));
        }
    }

    /// Waits until each of them is Ready again, has ended or has gone, and tells the user of those that take too long.
    pub async fn await_ready(&self, session: &Session<'_>) {
        let mut starting = Vec::new();
        let are_ready = |pods: &[Pod]| {
            let awaited = pods.iter().filter(|pod| pod.uid().is_some_and(|uid| self.0.contains(&uid)));
            starting = awaited.filter(|pod| is_starting(pod)).map(ResourceExt::name_any).collect();
            session.progress.advance(&format!("{} of {}", self.0.len() - starting.len(), self.0.len()), None);
            starting.is_empty()
        };
        let pods = Api::all(session.client.clone());
        if tokio::time::timeout(TIMEOUT, kubernetes::await_objects(&pods, "", are_ready)).await.is_err() {
            session.progress.notice(&format!(
                "Still waiting for {} from the snapshot, such as {}. `skerry workloads {}` says why.",
                counted(starting.len(), "pod"),
                listed(starting.iter().take(NAMED_IN_NOTICE)),
                session.context.name,
            ));
        }
    }
}

fn is_starting(pod: &Pod) -> bool {
    let Some(status) = &pod.status else { return true };
    let is_ready = status.conditions.iter().flatten().any(|it| it.type_ == "Ready" && it.status == "True");
    let has_ended = matches!(status.phase.as_deref(), Some("Succeeded" | "Failed"));
    !is_ready && !has_ended && pod.metadata.deletion_timestamp.is_none()
}
