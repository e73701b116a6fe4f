//! A `ReadyPool` keeps its members.

use kube::ResourceExt;
use serde_json::json;
use skerry_crds::cluster::ClusterResource;
use skerry_crds::conditions::READY;
use skerry_crds::ready_pool::ReadyPoolResource;
use skerry_fake_hub::{Behavior, Hub, Work, eventually, until};

use crate::pooling::*;

#[test]
fn a_pool_builds_several_members_at_once_and_never_too_many() {
    let hub = Hub::start();
    let operator = hub.start_operator();
    hub.runtime.set(Work::Create, Behavior::Hold);
    hub.apply(
        "{kind: ReadyPool, metadata: {name: ci, labels: {team: web}}, spec: {size: 8, cluster: {ttl: 1h}}}",
    );
    until("five creates", || hub.runtime.attempts(Work::Create).len() == 5);
    assert_eq!(pool_with_reason(&hub, "Filling").building, 5);

    hub.runtime.set(Work::Create, Behavior::Succeed);
    let status = pool_with_reason(&hub, "Filled");
    assert_eq!((status.ready, status.building, status.conditions.holds(READY)), (8, 0, true));
    assert_eq!(count_requests(&hub, "create", "clusters"), 8);
    let members = hub.list::<ClusterResource>("team=web,skerry.dev/ready-pool=ci");
    assert_eq!(members.len(), 8);
    assert!(members.iter().all(|it| it.owner_references()[0].name == "ci" && it.spec.fields.is_empty()));
    await_event(&hub, "ci", &format!("MemberCreated: Created the member {}.", members[0].name_any()));
    let gauge = r#"skerry_ready_pool_members{namespace="default",pool="ci",state="ready"} 8"#;
    assert!(operator.metrics.encode().unwrap().contains(gauge));

    hub.patch::<ReadyPoolResource>("ci", json!({"spec": {"size": 2}}));
    until("the surplus to go", || hub.runtime.clusters().len() == 2 && unclaimed(&hub).len() == 2);
    assert_eq!(count_requests(&hub, "create", "clusters"), 8);
}

#[test]
fn stale_members_are_replaced_and_never_claimed() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    apply_pool(&hub, "size: 2");
    pool_with_reason(&hub, "Filled");
    let old = unclaimed(&hub);

    apply_pool(&hub, "size: 2, cluster: {ttl: 1h}");
    pool_with_reason(&hub, "Filled");
    assert_eq!(unclaimed(&hub), old, "a lifetime makes no member stale");

    hub.runtime.set(Work::Delete, Behavior::Hold);
    apply_pool(&hub, "size: 2, cluster: {nodePools: [{name: web, count: 1}]}");
    pool_where(&hub, |_| true);
    apply_claim(&hub, "job", "");
    assert_eq!(hub.runtime.cluster(&served(&hub, "job")).unwrap().nodes.len(), 2);
    hub.runtime.set(Work::Delete, Behavior::Succeed);
    old.iter().for_each(|name| hub.wait_until_gone::<ClusterResource>(name));
    pool_where(&hub, |status| (status.ready, status.claimed) == (2, 1));
}

#[test]
fn a_member_that_has_lost_its_nodes_is_replaced() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    apply_pool(&hub, "size: 1");
    pool_with_reason(&hub, "Filled");
    let lost = unclaimed(&hub).remove(0);
    hub.runtime.lose(&lost);
    hub.touch_node_pod(&lost);
    hub.wait_until_gone::<ClusterResource>(&lost);
    await_event(&hub, "ci", &format!("MemberDeleted: Deleted the member {lost}."));
    pool_with_reason(&hub, "Filled");
}

#[test]
fn a_pool_backs_off_after_a_failure_even_across_a_restart() {
    let hub = Hub::start();
    let operator = hub.start_operator();
    hub.runtime.set(Work::Create, Behavior::Fail("The disk is full.".into()));
    apply_pool(&hub, "size: 1");
    apply_claim(&hub, "job", "");
    let failed = pool_with_reason(&hub, "MemberFailed");
    assert!(message(&failed.conditions).contains("The disk is full."), "{failed:?}");
    assert!(message(&claim_with_reason(&hub, "job", "PoolFailing").conditions).contains("The disk is full."));
    await_event(&hub, "ci", "MemberFailed: ");
    until("the failed members to go", || unclaimed(&hub).is_empty());

    drop(operator);
    hub.runtime.set(Work::Create, Behavior::Succeed);
    let _operator = hub.start_operator();
    let cluster = hub.get::<ClusterResource>(&served(&hub, "job")).unwrap();
    assert!(cluster.creation_timestamp().unwrap().0.as_second() >= failed.backoff.unwrap().retry_at);
    let status = pool_where(&hub, |status| status.ready == 1 && status.backoff.is_none());
    assert_eq!(status.error, None);
}

#[test]
fn a_bad_spec_is_reported_by_the_pools_own_fields() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    let fields = || {
        let status = pool_with_reason(&hub, "InvalidSpec");
        let fields: Vec<_> = status.error.unwrap().problems.into_iter().map(|it| it.field).collect();
        assert!(message(&status.conditions).starts_with(&fields[0]));
        fields
    };
    apply_pool(&hub, "size: 2, cluster: {addons: [{name: shop, manifests: [/etc/shop.yaml]}]}");
    assert_eq!(fields(), ["spec.cluster.addons[0].manifests[0]"]);
    assert_eq!(unclaimed(&hub), [""; 0]);

    // Only the planner of a member knows what the runtime takes.
    apply_pool(&hub, "size: 2, cluster: {nodePools: [{name: web, machineType: big}]}");
    assert_eq!(fields(), ["spec.cluster.nodePools[0].machineType"]);

    apply_pool(&hub, "size: 2");
    assert_eq!(pool_with_reason(&hub, "Filled").error, None);
    assert_eq!(count_requests(&hub, "create", "clusters"), 4);
}

#[test]
fn a_deleted_pool_takes_only_its_unclaimed_members_along() {
    let hub = Hub::start().with_garbage_collector();
    let operator = hub.start_operator();
    apply_pool(&hub, "size: 2");
    apply_claim(&hub, "job", "");
    let cluster = served(&hub, "job");
    pool_where(&hub, |status| (status.ready, status.claimed) == (2, 1));

    hub.delete::<ReadyPoolResource>("ci");
    let left = eventually("the members to go", || Some(clusters(&hub, "")).filter(|left| left.len() < 2));
    assert_eq!(left, [cluster.as_str()]);
    assert_eq!(hub.runtime.clusters().len(), 1);
    assert_eq!(served(&hub, "job"), cluster);
    until("its gauges to go", || !operator.metrics.encode().unwrap().contains(r#"pool="ci""#));
}
