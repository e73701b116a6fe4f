//! A `ClusterClaim` gets one cluster, once.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{ResourceQuota, Secret, Service};
use kube::ResourceExt;
use kube::api::PostParams;
use serde_json::json;
use skerry_crds::claim::{ClaimSpec, ClusterClaim};
use skerry_crds::cluster::ClusterResource;
use skerry_crds::ready_pool::ReadyPoolResource;
use skerry_fake_hub::{Behavior, Hub, Work, until};

use crate::pooling::*;

#[test]
fn a_claim_waits_for_its_pool_and_then_for_a_member() {
    let hub = Hub::start();
    let operator = hub.start_operator();
    hub.runtime.set(Work::Create, Behavior::Hold);
    apply_claim(&hub, "job", "");
    assert!(message(&claim_with_reason(&hub, "job", "PoolNotFound").conditions).contains("ReadyPool ci"));
    apply_pool(&hub, "size: 1");
    claim_with_reason(&hub, "job", "WaitingForMember");
    pool_where(&hub, |status| (status.building, status.waiting) == (2, 1));

    hub.runtime.set(Work::Create, Behavior::Succeed);
    let cluster = served(&hub, "job");
    pool_where(&hub, |status| (status.ready, status.claimed, status.waiting) == (1, 1, 0));
    assert_eq!(count_requests(&hub, "create", "clusters"), 2);
    await_event(&hub, "job", &format!("Claimed: Got the cluster {cluster} from ci."));
    assert!(
        operator.metrics.encode().unwrap().contains(r#"claim_wait_seconds_count{namespace="default"} 1"#)
    );
}

#[test]
fn a_claims_secret_and_service_are_kept_current_and_overwrite_nothing() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    hub.apply("{apiVersion: v1, kind: Secret, metadata: {name: job-kubeconfig}, stringData: {value: mine}}");
    apply_pool(&hub, "size: 0");
    apply_claim(&hub, "job", "");
    assert!(
        message(&claim_with_reason(&hub, "job", "NameTaken").conditions).contains("Secret job-kubeconfig")
    );
    assert_eq!(hub.secret("job-kubeconfig", "value").unwrap(), "mine");

    hub.delete::<Secret>("job-kubeconfig");
    let cluster = served(&hub, "job");
    let original = format!("{cluster}-kubeconfig");
    let is_copy = || hub.secret("job-kubeconfig", "value") == hub.secret(&original, "value");
    assert!(is_copy() && hub.secret("job-kubeconfig", "value").unwrap().contains("client-key-data"));
    let route = |name: &str| hub.get::<Service>(name)?.spec.map(|spec| (spec.selector, spec.ports));
    let selected = route(&format!("{cluster}-api"));
    assert!(selected.is_some() && route("job-api") == selected);

    hub.delete::<Service>("job-api");
    until("the Service to be back", || route("job-api") == selected);
    hub.patch::<Secret>("job-kubeconfig", json!({"stringData": {"value": "edited"}}));
    until("the Secret to be put back", is_copy);
}

#[test]
fn a_claim_follows_its_clusters_kubeconfig_and_health() {
    let hub = Hub::start();
    let operator = hub.start_operator();
    apply_pool(&hub, "size: 0");
    apply_claim(&hub, "job", "");
    let cluster = served(&hub, "job");
    hub.patch::<ClusterResource>(&cluster, json!({"spec": {"stopped": true}}));
    claim_with_reason(&hub, "job", "Stopped");

    // The controller of clusters would put its own kubeconfig back.
    drop(operator);
    let _operator = hub.start_controllers(skerry_operator::run_pools_and_claims);
    for text in ["renewed", "renewed again"] {
        hub.patch::<Secret>(&format!("{cluster}-kubeconfig"), json!({"stringData": {"value": text}}));
        until("the new kubeconfig", || hub.secret("job-kubeconfig", "value").unwrap() == text);
    }
}

#[test]
fn claims_are_served_oldest_first_within_the_maximum() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    apply_pool(&hub, "size: 1, maxSize: 1");
    let order = ["d", "b", "e", "a", "c"];
    order.iter().for_each(|name| apply_claim(&hub, name, ""));
    let mut given = BTreeSet::new();
    for (turn, name) in order.iter().enumerate() {
        assert!(given.insert(served(&hub, name)));
        for later in &order[turn + 1..] {
            assert_eq!(claim_with_reason(&hub, later, "PoolAtMaxSize").cluster, None);
        }
        assert_eq!(clusters(&hub, "").len(), 1);
        hub.delete::<ClusterClaim>(name);
    }
}

#[test]
fn a_hundred_claims_at_once_get_a_hundred_clusters() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    apply_pool(&hub, "size: 20");
    let spec = ClaimSpec { pool: "ci".into(), ttl: None };
    let claims: Vec<_> =
        (0..100).map(|index| ClusterClaim::new(&format!("job-{index}"), spec.clone())).collect();
    let (api, parameters) = (hub.api(), PostParams::default());
    hub.block_on(try_join_all(claims.iter().map(|claim| api.create(&parameters, claim)))).unwrap();

    let given: BTreeSet<_> = claims.iter().map(|claim| served(&hub, &claim.name_any())).collect();
    assert_eq!(given.len(), 100);
    assert_eq!(Vec::from_iter(given), clusters(&hub, "skerry.dev/claim"));
    pool_where(&hub, |status| (status.ready, status.claimed) == (20, 100));
    assert_eq!(count_requests(&hub, "create", "clusters"), 120);
}

#[test]
fn a_claim_whose_cluster_has_gone_gets_no_other() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    apply_pool(&hub, "size: 1");
    apply_claim(&hub, "job", "");
    let cluster = served(&hub, "job");
    hub.delete::<ClusterResource>(&cluster);
    hub.wait_until_gone::<ClusterResource>(&cluster);

    // The older claim would have been served first.
    apply_claim(&hub, "next", "");
    assert_eq!([served(&hub, "next")], *clusters(&hub, "skerry.dev/claim"));
    assert_eq!(claim_with_reason(&hub, "job", "ClusterGone").cluster, Some(cluster));
}

#[test]
fn a_lifetime_is_capped_by_the_pool_and_ends_the_claim_and_its_cluster() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    apply_pool(&hub, "size: 0, cluster: {ttl: 1h}");
    let minutes = |fields| {
        apply_claim(&hub, "job", fields);
        let status = claim_with_reason(&hub, "job", "Usable");
        let end = status.expires_at.unwrap();
        let cluster = hub.get::<ClusterResource>(&status.cluster.unwrap()).unwrap();
        assert_eq!(cluster.annotations()["skerry.dev/expires"], end.to_string());
        end.duration_since(status.claimed_at.unwrap()).as_mins()
    };
    assert_eq!(["", "ttl: 30m"].map(minutes), [60, 30]);
    hub.delete::<ReadyPoolResource>("ci");
    assert_eq!(minutes("ttl: 2d"), 60);
    assert!(
        message(&claim_with_reason(&hub, "job", "Usable").conditions).contains("caps its lifetime at 1h")
    );

    apply_claim(&hub, "job", "ttl: 0s");
    assert!(message(&claim_with_reason(&hub, "job", "InvalidSpec").conditions).starts_with("spec.ttl: "));
    apply_claim(&hub, "job", "ttl: 3s");
    hub.wait_until_gone::<ClusterClaim>("job");
    until("its cluster to go", || clusters(&hub, "").is_empty() && hub.runtime.clusters().is_empty());
    await_event(&hub, "job", "Expired: ");
}

#[test]
fn deleting_a_claims_job_deletes_its_cluster_and_a_namesake_gets_another() {
    let hub = Hub::start().with_garbage_collector();
    let _operator = hub.start_operator();
    apply_pool(&hub, "size: 0");
    let pod = "{spec: {restartPolicy: Never, containers: [{name: test, image: test}]}}";
    hub.apply(&format!(
        "{{apiVersion: batch/v1, kind: Job, metadata: {{name: test}}, spec: {{template: {pod}}}}}"
    ));
    let uid = hub.get::<Job>("test").unwrap().uid().unwrap();
    let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": "test", "uid": uid});
    hub.apply(&format!(
        "{{kind: ClusterClaim, metadata: {{name: job, ownerReferences: [{owner}]}}, spec: {{pool: ci}}}}"
    ));
    let first = served(&hub, "job");

    hub.delete::<Job>("test");
    hub.wait_until_gone::<ClusterClaim>("job");
    apply_claim(&hub, "job", "");
    let second = served(&hub, "job");
    hub.wait_until_gone::<ClusterResource>(&first);
    assert_eq!(hub.secret("job-kubeconfig", "value"), hub.secret(&format!("{second}-kubeconfig"), "value"));

    hub.delete::<ClusterClaim>("job");
    hub.wait_until_gone::<ClusterResource>(&second);
    hub.wait_until_gone::<Secret>("job-kubeconfig");
    hub.wait_until_gone::<Service>("job-api");
    assert_eq!(hub.runtime.clusters(), []);
}

#[test]
fn a_full_quota_is_reported_on_the_pool_and_on_the_claim() {
    let hub = Hub::start();
    let hard = json!({"count/clusters.skerry.dev": "1", "services": "1", "pods": "0"});
    hub.apply(&format!(
        "{{apiVersion: v1, kind: ResourceQuota, metadata: {{name: team}}, spec: {{hard: {hard}}}}}"
    ));
    let used = json!({"count/clusters.skerry.dev": "0", "services": "0", "pods": "0"});
    hub.patch_status::<ResourceQuota>("team", json!({"hard": hard, "used": used}));
    let is_enforced =
        || hub.kubectl("run a --image a --dry-run=server").is_err_and(|it| it.contains("exceeded"));
    until("the quota to be enforced", is_enforced);

    let _operator = hub.start_operator();
    apply_pool(&hub, "size: 1");
    apply_claim(&hub, "job", "");
    assert!(message(&pool_with_reason(&hub, "MemberFailed").conditions).contains("exceeded quota: team"));
    assert!(message(&claim_with_reason(&hub, "job", "Refused").conditions).contains("exceeded quota: team"));
    hub.delete::<ResourceQuota>("team");
    served(&hub, "job");
}
