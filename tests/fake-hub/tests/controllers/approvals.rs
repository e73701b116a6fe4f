//! Which plans wait, what an approval is good for, and the plans that reviews get.

use kube::ResourceExt;
use skerry_core::Code;
use skerry_crds::cluster::ClusterResource;
use skerry_crds::conditions::SYNCED;
use skerry_crds::names::{APPROVE_ANNOTATION, RECONCILE_ANNOTATION};
use skerry_crds::review::{ClusterReview, ReviewStatus};
use skerry_fake_hub::{Behavior, Hub, Work, until};

use crate::steps::{Shop, message, reasons, workers};

const WAITING: [&str; 2] = ["Usable", "AwaitingApproval"];

#[test]
fn an_approval_is_good_for_one_plan_once() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    hub.give(&workers(3));
    let first = hub.give(&workers(2));
    let old = first.plan.clone().unwrap();
    assert_eq!((reasons(&first), hub.node_count()), (WAITING, 4));
    assert!(message(&first, SYNCED).ends_with(&format!("shop skerry.dev/approve={}", old.id)));

    // The same plan comes back, and the approval of its first appearance is dead.
    hub.give(&workers(1));
    let again = hub.give(&workers(2));
    assert_eq!(again.plan.as_ref().unwrap().digest, old.digest);
    hub.annotate(APPROVE_ANNOTATION, &old.id);
    hub.until(|status| message(status, SYNCED).contains("is for another plan"));
    assert_eq!(hub.node_count(), 4);

    let used = again.plan.as_ref().unwrap().id.clone();
    assert_eq!((hub.approve(&again).plan, hub.node_count()), (None, 3));
    assert!(!hub.get::<ClusterResource>("shop").unwrap().annotations().contains_key(APPROVE_ANNOTATION));

    // A tool such as Argo CD puts the annotation back.
    hub.annotate(APPROVE_ANNOTATION, &used);
    hub.give(&workers(3));
    assert_eq!((reasons(&hub.give(&workers(2))), hub.node_count()), (WAITING, 4));
}

#[test]
fn an_approval_dies_when_the_cluster_changes_under_its_plan() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    hub.give(&workers(1));
    let harmless = hub.give(&workers(0)).plan.unwrap();
    hub.runtime.tamper("shop", |cluster| cluster.nodes[1].volumes.push("default/data".into()));
    hub.annotate(APPROVE_ANNOTATION, &harmless.id);
    let status = hub.until(|status| status.plan.as_ref().is_some_and(|plan| plan.id != harmless.id));
    assert_eq!((status.plan.unwrap().reason.unwrap().as_str(), hub.node_count()), ("it loses data", 2));
}

#[test]
fn manual_approval_holds_up_every_change_and_its_own_removal() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    assert_eq!(reasons(&hub.give("approval: manual")), ["Usable", "UpToDate"]);
    for spec in
        [format!("approval: manual, {}", workers(1)), "approval: manual, stopped: true".into(), workers(1)]
    {
        assert_eq!((reasons(&hub.give(&spec)), hub.node_count()), (WAITING, 1), "{spec}");
    }
    hub.approve(&hub.until(|_| true));
    hub.give(&workers(2));
    assert_eq!(hub.node_count(), 3);
}

#[test]
fn a_replacement_waits_and_then_makes_a_new_cluster() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    hub.give("release: '1.34'");
    let waiting = hub.give("release: '1.33'");
    assert_eq!(waiting.plan.as_ref().unwrap().actions[0].summary, "Delete shop");
    let after = hub.approve(&waiting);
    assert_eq!((reasons(&after), after.version.as_deref()), (["Usable", "UpToDate"], Some("v1.33.0")));
}

#[test]
fn an_approved_change_is_finished_after_a_restart() {
    let hub = Hub::start();
    let operator = hub.start_operator();
    hub.give(&workers(2));
    let waiting = hub.give(&workers(1));
    hub.runtime.set(Work::Update, Behavior::Hold);
    hub.annotate(APPROVE_ANNOTATION, &waiting.plan.unwrap().id);
    until("the change", || !hub.runtime.attempts(Work::Update).is_empty());
    drop(operator);
    hub.runtime.set(Work::Update, Behavior::Succeed);
    let _operator = hub.start_operator();
    hub.until(|status| reasons(status) == ["Usable", "UpToDate"]);
    assert_eq!(hub.node_count(), 2);
}

#[test]
fn an_interrupted_operation_that_had_nothing_left_to_do_approves_nothing_later() {
    let hub = Hub::start();
    let operator = hub.start_operator();
    hub.give(&workers(2));
    let waiting = hub.give(&workers(1));
    let whole = hub.runtime.cluster("shop").unwrap();
    hub.runtime.set(Work::Update, Behavior::Hold);
    hub.annotate(APPROVE_ANNOTATION, &waiting.plan.unwrap().id);
    until("the change", || !hub.runtime.attempts(Work::Update).is_empty());
    drop(operator);
    hub.runtime.set(Work::Update, Behavior::Succeed);
    hub.runtime.tamper("shop", |cluster| drop(cluster.nodes.pop()));
    let _operator = hub.start_operator();
    hub.until(|status| reasons(status) == ["Usable", "UpToDate"]);

    hub.runtime.tamper("shop", |cluster| *cluster = whole);
    hub.annotate(RECONCILE_ANNOTATION, "1");
    hub.until(|status| reasons(status) == WAITING);
    assert_eq!(hub.node_count(), 3);
}

#[test]
fn a_create_whose_addon_failed_goes_on_without_approval_once_that_is_mended() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    let source = |object: &str| {
        hub.apply(&format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: files}}, data: {{a.yaml: '{object}'}}}}"
        ));
    };
    source("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: nowhere}, data: {no/key: a}}");
    let spec = "approval: manual, addons: [{name: a, timeout: 2s, manifests: 'configmap://files'}]";
    assert_eq!(reasons(&hub.give(spec)), ["Failed", "Failed"]);
    source("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
    assert_eq!(hub.until(|status| reasons(status) == ["Usable", "UpToDate"]).waited_plans, 0);
}

fn review(hub: &Hub, spec: &str) -> ReviewStatus {
    hub.apply(&format!(
        "{{kind: ClusterReview, metadata: {{name: look}}, spec: {{cluster: shop, spec: {{{spec}}}}}}}"
    ));
    let review = hub.wait_for::<ClusterReview>("look", |review| review.status.is_some());
    hub.delete::<ClusterReview>("look");
    review.status.unwrap()
}

#[test]
fn a_review_gets_the_plan_that_applying_would_and_changes_nothing() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    assert_eq!(review(&hub, &workers(2)).plan.unwrap().actions[0].summary, "Create shop");
    let refusal = review(&hub, "nodePools: [{name: web, machineType: big}]").error.unwrap();
    assert_eq!(refusal.problems[0].field, "spec.nodePools[0].machineType");
    assert_eq!(hub.node_count(), 0);

    hub.runtime.set(Work::Create, Behavior::Hold);
    hub.ask(&workers(2));
    hub.until(|status| status.is_working());
    assert_eq!(review(&hub, &workers(2)).error.unwrap().code, Code::Busy);
    hub.runtime.set(Work::Create, Behavior::Succeed);
    hub.until(|status| !status.is_working());

    assert_eq!(review(&hub, &workers(2)).plan.unwrap().actions, []);
    let foreseen = review(&hub, &workers(1)).plan.unwrap();
    let waiting = hub.give(&workers(1)).plan.unwrap();
    assert_eq!((&foreseen.digest, &foreseen.actions), (&waiting.digest, &waiting.actions));
    assert_eq!(review(&hub, &workers(1)).plan.unwrap().id, waiting.id);
}
