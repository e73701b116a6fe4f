//! The operator with accounts in Secrets, on a real API server and the simulated services.

use k8s_openapi::api::core::v1::Secret;
use serde_json::json;
use skerry_crds::cluster::{ClusterResource, ClusterStatus};
use skerry_crds::conditions::{READY, SYNCED};
use skerry_crds::names::APPROVE_ANNOTATION;
use skerry_fake_hub::{Hub, until};

use crate::simulators::aks::{Aks, CLIENT, SECRET, SUBSCRIPTION, TENANT};
use crate::simulators::gridscale::{Gridscale, TOKEN, USER};
use crate::simulators::{Fault, Simulator};

fn add_account(hub: &Hub, keys: &str) {
    hub.apply(&format!("{{apiVersion: v1, kind: Secret, metadata: {{name: team}}, stringData: {{{keys}}}}}"));
}

fn add_gridscale(hub: &Hub, Simulator { url, .. }: &Simulator<Gridscale>) {
    add_account(hub, &format!("provider: gridscale, userId: {USER}, token: {TOKEN}, url: '{url}'"));
}

fn apply(hub: &Hub, fields: &str) {
    hub.apply(&format!("{{kind: Cluster, metadata: {{name: shop}}, spec: {{connection: team, {fields}}}}}"));
}

#[track_caller]
fn wait(hub: &Hub, condition: &str, reason: &str) -> ClusterStatus {
    let is_reached = |cluster: &ClusterResource| {
        let found = cluster.status.as_ref().and_then(|status| status.conditions.get(condition));
        found.is_some_and(|it| it.reason == reason && it.observed_generation == cluster.metadata.generation)
    };
    hub.wait_for("shop", is_reached).status.unwrap()
}

#[test]
fn an_aks_cluster_grows_only_with_approval_and_goes_even_after_its_secret() {
    let (hub, service) = (Hub::start(), Simulator::<Aks>::start());
    let operator = hub.start_operator();
    apply(&hub, "nodePools: [{name: web, count: 1}]");
    assert!(wait(&hub, READY, "InvalidSpec").error.unwrap().message.contains("no Secret called team"));
    let url = &service.url;
    let login = format!(
        "subscription: {SUBSCRIPTION}, tenant: {TENANT}, clientId: {CLIENT}, clientSecret: '{SECRET}'"
    );
    add_account(&hub, &format!("provider: aks, {login}, url: '{url}', authority: '{url}'"));
    assert!(wait(&hub, READY, "Usable").billing.unwrap().contains("Standard_"));
    assert!(hub.secret("shop-kubeconfig", "value").is_some());

    apply(&hub, "nodePools: [{name: web, count: 2}]");
    let plan = wait(&hub, SYNCED, "AwaitingApproval").plan.unwrap();
    assert_eq!((plan.reason.unwrap().as_str(), plan.actions.len()), ("it may be billed", 1));
    hub.patch::<ClusterResource>("shop", json!({"metadata": {"annotations": {APPROVE_ANNOTATION: plan.id}}}));
    wait(&hub, SYNCED, "UpToDate");
    assert_eq!(service.pools("shop")[0]["count"], 2);

    apply(&hub, "stopped: true, nodePools: [{name: web, count: 2}]");
    wait(&hub, READY, "Stopped");
    apply(&hub, "nodePools: [{name: web, count: 2}]");
    let status = wait(&hub, READY, "Usable");
    assert!(!json!(status).to_string().contains(SECRET));

    drop(operator);
    hub.delete::<Secret>("team");
    hub.delete::<ClusterResource>("shop");
    let _operator = hub.start_operator();
    hub.wait_until_gone::<ClusterResource>("shop");
    assert!(service.state().world.clusters.is_empty());
}

#[test]
fn a_restart_in_mid_create_makes_no_second_cluster() {
    let (hub, service) = (Hub::start(), Simulator::<Gridscale>::start());
    add_gridscale(&hub, &service);
    service.state().world.clockwork.is_held = true;
    service.inject("POST", Fault::After(None));
    let operator = hub.start_operator();
    apply(&hub, "ttl: 1h");
    until("the request", || !service.requests("POST").is_empty());
    drop(operator);
    // The intent was stored before the request, so even a cluster that is not listed yet would be waited for.
    assert!(hub.get::<Secret>("shop-state").unwrap().data.unwrap().contains_key("remote.json.gz"));

    let operator = hub.start_operator();
    hub.wait_for::<ClusterResource>("shop", |cluster| cluster.status.as_ref().unwrap().revision == 2);
    service.state().world.clockwork.is_held = false;
    let revision = wait(&hub, READY, "Usable").revision;
    assert_eq!((service.requests("POST").len(), service.names()), (1, vec!["shop".into()]));

    // What the service has filled in is no change to the next operator.
    drop(operator);
    let _operator = hub.start_operator();
    apply(&hub, "ttl: 60m");
    assert_eq!(wait(&hub, SYNCED, "UpToDate").revision, revision);

    hub.patch::<ClusterResource>(
        "shop",
        json!({"metadata": {"annotations": {"skerry.dev/expires": "2020-01-01T00:00:00Z"}}}),
    );
    hub.wait_until_gone::<ClusterResource>("shop");
    assert_eq!(service.names(), [""; 0]);
}

#[test]
fn a_services_kubeconfig_cannot_name_a_file_of_the_operators() {
    let (hub, service) = (Hub::start(), Simulator::<Gridscale>::start());
    let file = tempfile::NamedTempFile::new().unwrap();
    let kubeconfig = json!({
        "current-context": "a",
        "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1"}}],
        "users": [{"name": "a", "user": {"tokenFile": file.path()}}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
    });
    service.state().world.kubeconfig = Some(kubeconfig.to_string());
    add_gridscale(&hub, &service);
    let _operator = hub.start_operator();
    apply(&hub, "");
    let status = wait(&hub, READY, "Failed");
    assert!(status.conditions.get(READY).unwrap().message.contains("file"));
    assert_eq!(hub.secret("shop-kubeconfig", "value"), None);
}
