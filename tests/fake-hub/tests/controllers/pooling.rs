//! What the tests of ready pools and of claims share.

use kube::ResourceExt;
use skerry_crds::claim::ClusterClaim;
use skerry_crds::cluster::ClusterResource;
use skerry_crds::conditions::{Conditions, READY};
use skerry_crds::ready_pool::{ReadyPoolResource, ReadyPoolStatus};
use skerry_fake_hub::Hub;

/// Applies the pool `ci`, with the fields of a YAML flow map as its spec.
pub fn apply_pool(hub: &Hub, fields: &str) {
    hub.apply(&format!("{{kind: ReadyPool, metadata: {{name: ci}}, spec: {{{fields}}}}}"));
}

/// Applies a claim on the pool `ci`, with further fields of its spec.
pub fn apply_claim(hub: &Hub, name: &str, fields: &str) {
    hub.apply(&format!("{{kind: ClusterClaim, metadata: {{name: {name}}}, spec: {{pool: ci, {fields}}}}}"));
}

/// Waits until the status of the pool `ci` is about its present spec, and `holds` is true of it.
#[track_caller]
pub fn pool_where(hub: &Hub, holds: impl Fn(&ReadyPoolStatus) -> bool) -> ReadyPoolStatus {
    let pool = hub.wait_for("ci", |pool: &ReadyPoolResource| {
        pool.status.as_ref().is_some_and(|it| it.observed_generation == pool.metadata.generation && holds(it))
    });
    pool.status.unwrap()
}

#[track_caller]
pub fn pool_with_reason(hub: &Hub, wanted: &str) -> ReadyPoolStatus {
    pool_where(hub, |status| reason(&status.conditions) == wanted)
}

/// Waits until the claim's status is about its present spec, and has this reason.
#[track_caller]
pub fn claim_with_reason(hub: &Hub, name: &str, wanted: &str) -> skerry_crds::claim::ClaimStatus {
    let claim = hub.wait_for(name, |claim: &ClusterClaim| {
        let current = claim.status.as_ref().filter(|it| it.observed_generation == claim.metadata.generation);
        current.is_some_and(|status| reason(&status.conditions) == wanted)
    });
    claim.status.unwrap()
}

/// Waits until the claim is Ready, and returns the name of its cluster.
#[track_caller]
pub fn served(hub: &Hub, claim: &str) -> String {
    let status = claim_with_reason(hub, claim, "Usable");
    assert!(status.conditions.holds(READY));
    status.cluster.unwrap()
}

fn reason(conditions: &Conditions) -> &str {
    conditions.get(READY).map_or("", |ready| &ready.reason)
}

pub fn message(conditions: &Conditions) -> &str {
    &conditions.get(READY).unwrap().message
}

/// Returns the names of the Clusters that fit a label selector, sorted.
pub fn clusters(hub: &Hub, selector: &str) -> Vec<String> {
    hub.list::<ClusterResource>(selector).iter().map(ResourceExt::name_any).collect()
}

pub fn unclaimed(hub: &Hub) -> Vec<String> {
    clusters(hub, "skerry.dev/ready-pool=ci,!skerry.dev/claim")
}

/// Returns how often the operator has asked the API server to do this, such as `create` to `clusters`.
pub fn count_requests(hub: &Hub, verb: &str, resource: &str) -> usize {
    hub.requests().iter().filter(|request| request.verb == verb && request.resource == resource).count()
}

#[track_caller]
pub fn await_event(hub: &Hub, object: &str, beginning: &str) {
    let is_there = || hub.events(object).iter().any(|event| event.starts_with(beginning));
    skerry_fake_hub::until(&format!("the Event {beginning:?}"), is_there);
}
