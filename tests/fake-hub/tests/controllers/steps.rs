//! What the tests of clusters do again and again. Their cluster is called `shop`.

use serde_json::json;
use skerry_crds::cluster::{ClusterResource, ClusterStatus};
use skerry_crds::conditions::{READY, SYNCED};
use skerry_crds::names::APPROVE_ANNOTATION;
use skerry_fake_hub::Hub;

pub trait Shop {
    /// Applies the spec, and returns the status once the operator has nothing more to do about it for now.
    fn give(&self, spec: &str) -> ClusterStatus;
    /// Applies the spec, and does not wait.
    fn ask(&self, spec: &str);
    /// Returns the status once it is about the present spec and `holds` is true of it.
    fn until(&self, holds: impl Fn(&ClusterStatus) -> bool) -> ClusterStatus;
    fn annotate(&self, key: &str, value: &str);
    /// Approves the plan that waits in `status`, and returns the status after its operation.
    fn approve(&self, status: &ClusterStatus) -> ClusterStatus;
    fn node_count(&self) -> usize;
}

impl Shop for Hub {
    #[track_caller]
    fn give(&self, spec: &str) -> ClusterStatus {
        self.ask(spec);
        self.until(|status| !status.is_working())
    }

    #[track_caller]
    fn ask(&self, spec: &str) {
        self.apply(&format!("{{kind: Cluster, metadata: {{name: shop}}, spec: {{{spec}}}}}"));
    }

    #[track_caller]
    fn until(&self, holds: impl Fn(&ClusterStatus) -> bool) -> ClusterStatus {
        let is_reached = |cluster: &ClusterResource| {
            let current = |status: &&ClusterStatus| status.observed_generation == cluster.metadata.generation;
            cluster.status.as_ref().filter(current).is_some_and(&holds)
        };
        self.wait_for("shop", is_reached).status.unwrap()
    }

    fn annotate(&self, key: &str, value: &str) {
        self.patch::<ClusterResource>("shop", json!({"metadata": {"annotations": {key: value}}}));
    }

    #[track_caller]
    fn approve(&self, status: &ClusterStatus) -> ClusterStatus {
        self.annotate(APPROVE_ANNOTATION, &status.plan.as_ref().unwrap().id);
        self.until(|after| after.revision > status.revision && !after.is_working())
    }

    fn node_count(&self) -> usize {
        self.runtime.cluster("shop").map_or(0, |cluster| cluster.nodes.len())
    }
}

/// Returns the reasons of the conditions Ready and Synced.
pub fn reasons(status: &ClusterStatus) -> [&str; 2] {
    [READY, SYNCED].map(|kind| status.conditions.get(kind).map_or("", |condition| &condition.reason))
}

pub fn message<'a>(status: &'a ClusterStatus, kind: &str) -> &'a str {
    &status.conditions.get(kind).unwrap().message
}

pub fn workers(count: u32) -> String {
    format!("nodePools: [{{name: web, count: {count}}}]")
}
