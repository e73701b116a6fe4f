//! A cluster's life: its creation, its changes, its failures and its end.

use k8s_openapi::api::core::v1::{Secret, Service};
use serde_json::json;
use skerry_core::provider::NodeState;
use skerry_crds::cluster::ClusterResource;
use skerry_crds::conditions::{READY, SYNCED};
use skerry_crds::names::{EXPIRES_ANNOTATION, RECONCILE_ANNOTATION};
use skerry_fake_hub::{Behavior, Hub, Work, until};

use crate::steps::{Shop, message, reasons, workers};

const FINE: [&str; 2] = ["Usable", "UpToDate"];

fn assert_nothing_left(hub: &Hub) {
    hub.wait_until_gone::<ClusterResource>("shop");
    assert_eq!(hub.runtime.clusters(), []);
    assert_eq!(hub.list::<Secret>("").len(), 0);
    assert_eq!(hub.get::<Service>("shop-api"), None);
}

#[test]
fn a_cluster_is_created_changed_stopped_and_deleted() {
    let hub = Hub::start();
    let operator = hub.start_operator();
    let status = hub.give(&format!("connection: docker, release: 1.33, {}", workers(1)));
    assert_eq!((reasons(&status), status.ready_nodes.as_deref()), (FINE, Some("2/2")));
    assert!(hub.secret("shop-kubeconfig", "value").unwrap().contains("server"));
    hub.kubectl("wait --for=condition=Ready clusters/shop").unwrap();

    let status = hub.give(&format!("release: 1.34, {}", workers(3)));
    assert_eq!((reasons(&status), status.version.as_deref(), hub.node_count()), (FINE, Some("v1.34.0"), 4));
    assert_eq!(reasons(&hub.give(&format!("stopped: true, {}", workers(3)))), ["Stopped", "UpToDate"]);
    assert_eq!(reasons(&hub.give(&workers(3))), FINE);

    let expected =
        ["Creating", "Created", "Updating", "Updated", "Stopping", "Stopped", "Starting", "Started"];
    until("the Events", || hub.events("shop").len() >= expected.len());
    let events = hub.events("shop");
    assert_eq!(events.iter().map(|event| event.split(':').next().unwrap()).collect::<Vec<_>>(), expected);
    let counted = r#"skerry_clusters{namespace="default",reason="Usable"} 1"#;
    until("the metrics", || operator.metrics.encode().unwrap().contains(counted));

    hub.delete::<ClusterResource>("shop");
    assert_nothing_left(&hub);
}

#[test]
fn a_spec_is_refused_by_field_and_leaves_a_running_cluster_alone() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    let wrong = "nodePools: [{name: web, machineType: big}], addons: [{name: a, manifests: /etc/hosts}]";
    let status = hub.give(wrong);
    assert_eq!(reasons(&status), ["InvalidSpec", "InvalidSpec"]);
    for field in ["spec.nodePools[0].machineType: ", "spec.addons[0].manifests"] {
        assert!(message(&status, READY).contains(field), "{}", message(&status, READY));
    }
    assert_eq!(hub.node_count(), 0);

    assert_eq!(reasons(&hub.give("")), FINE);
    assert_eq!((reasons(&hub.give(wrong)), hub.node_count()), (["Usable", "InvalidSpec"], 1));
}

#[test]
fn a_connection_cannot_name_a_secret_of_another_namespace() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    let status = hub.give("connection: ../../kube-system/secrets/team");
    assert!(message(&status, READY).starts_with("spec.connection: "), "{}", message(&status, READY));
    let read =
        hub.requests().into_iter().filter(|request| request.verb == "get" && request.resource == "secrets");
    assert_eq!(read.map(|request| request.name).collect::<Vec<_>>(), ["shop-state"]);
}

#[test]
fn a_secret_that_is_someone_elses_is_not_touched() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    hub.apply("{apiVersion: v1, kind: Secret, metadata: {name: shop-kubeconfig}, stringData: {value: mine}}");
    assert!(message(&hub.give(""), READY).contains("belongs to something else"));
    hub.delete::<ClusterResource>("shop");
    hub.wait_until_gone::<ClusterResource>("shop");
    assert_eq!(hub.secret("shop-kubeconfig", "value").unwrap(), "mine");
}

#[test]
fn a_failed_create_leaves_nothing_and_is_tried_again() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    hub.runtime.set(Work::Create, Behavior::Fail("The quota is used up.".into()));
    let status = hub.give("");
    assert_eq!((message(&status, READY), hub.node_count()), ("The quota is used up.", 0));
    assert!(status.operation.unwrap().retry_at.is_some());
    hub.runtime.set(Work::Create, Behavior::Succeed);
    hub.until(|status| reasons(status) == FINE);
}

#[test]
fn a_cluster_is_not_ready_before_its_addons_are() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: never}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}";
    let status = hub.give(&format!("addons: [{{name: a, timeout: 1s, inline: [{job}]}}]"));
    assert_eq!((reasons(&status), hub.node_count()), (["Failed", "Failed"], 1));
    let waiting = hub.give("");
    assert_eq!(reasons(&waiting), ["Failed", "AwaitingApproval"]);
}

#[test]
fn an_operator_killed_in_mid_create_is_followed_by_one_cluster_with_its_keys() {
    let hub = Hub::start();
    hub.runtime.set(Work::Create, Behavior::Hold);
    let operator = hub.spawn_operator();
    hub.ask(&workers(1));
    until("the create", || hub.node_count() > 0);
    drop(operator);
    hub.runtime.set(Work::Create, Behavior::Succeed);
    let operator = hub.spawn_operator();
    hub.until(|status| reasons(status) == FINE);
    assert_eq!((hub.runtime.clusters().len(), hub.node_count()), (1, 2));
    assert!(hub.events("shop").iter().any(|event| event.starts_with("Interrupted")));

    // The next operator has an empty folder, so the kubeconfig can only come from the state's Secret.
    drop(operator);
    hub.delete::<Secret>("shop-kubeconfig");
    let _operator = hub.spawn_operator();
    until("the kubeconfig", || hub.secret("shop-kubeconfig", "value").is_some());
    assert_eq!(hub.runtime.attempts(Work::Create).len(), 2);
}

#[test]
fn deleting_cancels_a_create_and_waits_for_a_delete_that_fails() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    hub.runtime.set(Work::Create, Behavior::Hold);
    hub.runtime.set(Work::Delete, Behavior::Fail("Its volume is in use.".into()));
    hub.ask("");
    until("the create", || hub.node_count() > 0);
    hub.delete::<ClusterResource>("shop");
    hub.until(|status| message(status, READY).starts_with("Its volume is in use. Removing the finalizer"));
    hub.runtime.set(Work::Delete, Behavior::Succeed);
    assert_nothing_left(&hub);
}

#[test]
fn a_lifetime_ends_the_cluster_unless_it_is_kept() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    let status = hub.give("ttl: 1h");
    assert_eq!(status.expires_at.unwrap().as_second() - status.ttl_since.unwrap().as_second(), 3600);
    hub.annotate(EXPIRES_ANNOTATION, "never");
    hub.until(|status| status.expires_at.is_none());
    hub.annotate(EXPIRES_ANNOTATION, "soon");
    hub.until(|status| message(status, SYNCED).contains("kept for now"));
    hub.annotate(EXPIRES_ANNOTATION, "2020-01-01T00:00:00Z");
    assert_nothing_left(&hub);

    hub.ask("ttl: 2s");
    until("the create", || hub.runtime.attempts(Work::Create).len() == 2);
    assert_nothing_left(&hub);
}

#[test]
fn a_lifetime_ends_even_an_operation_that_hangs() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    hub.runtime.set(Work::Update, Behavior::Hold);
    hub.ask("ttl: 6s");
    until("the create", || !hub.runtime.attempts(Work::Create).is_empty());
    hub.ask(&format!("ttl: 6s, {}", workers(1)));
    assert_nothing_left(&hub);
}

#[test]
fn a_node_that_comes_back_needs_no_plan() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    let before = hub.give(&format!("approval: manual, {}", workers(1)));
    hub.runtime.tamper("shop", |cluster| cluster.nodes[1].state = NodeState::Missing);
    hub.touch_node_pod("shop");
    let status = hub.until(|status| !status.conditions.holds(READY));
    assert_eq!((reasons(&status), status.ready_nodes.as_deref()), (["Degraded", "UpToDate"], Some("1/2")));
    hub.runtime.tamper("shop", |cluster| cluster.set_state(NodeState::Ready));
    let after = hub.until(|status| reasons(status) == FINE);
    assert_eq!((after.revision, after.waited_plans), (before.revision, 0));
}

#[test]
fn drift_is_reported_and_repaired_under_the_rule_of_approval() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    let before = hub.give(&workers(2));
    hub.runtime.tamper("shop", |cluster| drop(cluster.nodes.pop()));
    hub.annotate(RECONCILE_ANNOTATION, "1");
    hub.until(|status| status.revision > before.revision && reasons(status) == FINE);
    assert_eq!(hub.node_count(), 3);
    assert!(hub.events("shop").iter().any(|event| event.starts_with("Drifted")));

    hub.runtime.tamper("shop", |cluster| {
        let mut extra = cluster.nodes[1].clone();
        extra.name = "extra".into();
        cluster.nodes.push(extra);
    });
    hub.annotate(RECONCILE_ANNOTATION, "2");
    let waiting = hub.until(|status| status.plan.is_some());
    assert_eq!((waiting.drift.len(), hub.node_count()), (1, 4));
    assert_eq!((hub.approve(&waiting).drift.len(), hub.node_count()), (0, 3));
}

#[test]
fn looking_and_planning_again_writes_nothing() {
    let hub = Hub::start();
    let operator = hub.start_operator();
    hub.give(&format!(
        "ttl: 1h, {}, addons: [{{name: key, secret: {{generate: {{a: password}}}}}}]",
        workers(2)
    ));
    hub.give(&format!(
        "ttl: 1h, {}, addons: [{{name: key, secret: {{generate: {{a: password}}}}}}]",
        workers(1)
    ));
    until("the last Event", || hub.events("shop").iter().any(|event| event.starts_with("AwaitingApproval")));
    drop(operator);
    let writes = hub.writes();
    let _operator = hub.start_operator();
    for round in 0..3 {
        let plans = hub.runtime.attempts(Work::Inspect).len();
        hub.patch::<ClusterResource>(
            "shop",
            json!({"metadata": {"annotations": {RECONCILE_ANNOTATION: round.to_string()}}}),
        );
        until("another plan", || hub.runtime.attempts(Work::Inspect).len() > plans);
    }
    assert_eq!(hub.writes(), writes);
}
