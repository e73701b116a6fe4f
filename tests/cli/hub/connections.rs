//! What is said when a hub cannot be used.

use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::json;
use skerry_fake_hub::Hub;

use crate::support::team::Team;
use crate::support::{Home, assert_mentions};

const ADD: &str = "connection add team --provider hub context=hub";

#[test]
fn a_context_is_looked_for_before_any_request() {
    let home = Home::new();
    home.run(ADD).fails_with(&[".kube/config", "kubeconfig=FILE"]);
    home.write("other.yaml", "contexts: [{name: lab, context: {cluster: lab, user: lab}}]");
    home.run(&format!("{ADD} kubeconfig=other.yaml"))
        .fails_with(&["has no context “hub”", "Choose from lab"]);
    home.run("connection add team --provider hub").fails_with(&["has no context", "context=NAME"]);
    home.write("other.yaml", "users: {token: hunter2");
    let refusal =
        home.run(&format!("{ADD} kubeconfig=other.yaml")).fails_with(&["cannot be read as a kubeconfig"]);
    assert!(!refusal.stderr.contains("hunter2"));
}

#[test]
fn a_cluster_without_the_operator_is_named_as_that() {
    let hub = Hub::without_crds();
    let home = Home::new();
    home.write(".kube/config", std::fs::read(hub.kubeconfig_for("ada")).unwrap());
    home.run(ADD).fails_with(&["operator is not installed on team", "Helm"]);
}

#[test]
fn each_thing_that_a_hub_lacks_gets_its_remedy() {
    let mut team = Team::start();
    let ada = team.stranger("ada");
    ada.run(ADD).fails_with(&["you may not get configmaps in the namespace default", "the role skerry-user"]);
    team.hub.kubectl("create role reader --verb get,list --resource configmaps,clusters.skerry.dev").unwrap();
    team.hub.kubectl("create rolebinding reader --role reader --user ada").unwrap();
    crate::support::until("she may read", || team.hub.kubectl("auth can-i get configmaps --as ada").is_ok());
    ada.run(ADD).fails_with(&["you may not create clusters, watch clusters", "the role skerry-user"]);

    let administrator = Home::new();
    let elsewhere = format!("{ADD} namespace=kube-public kubeconfig={}", team.hub.kubeconfig().display());
    administrator.run(&elsewhere).fails_with(&["does not serve the namespace kube-public", "`namespaces`"]);

    // The file is remembered, whatever a later shell has in KUBECONFIG.
    team.admit("ada");
    ada.run(ADD).ok();
    let ada = ada.with("KUBECONFIG", "absent.yaml");
    assert_mentions(&ada.run("connection test team").ok(), &["serves the namespace default for ada"]);
    assert_mentions(&ada.run("doctor").stdout, &["team: Skerry"]);
    assert_mentions(&ada.run("releases -c team").ok(), &["1.35", "yes, by default"]);

    team.operator = None;
    ada.run("connection test team").fails_with(&["has not answered", "kubectl get pods -n skerry-system"]);
    assert_eq!(team.names("clusterreviews"), "");

    for (protocol, remedy) in [(2, "Update Skerry on this computer"), (0, "upgrade the chart")] {
        let settings = json!({"version": "9.0.0", "protocol": protocol}).to_string();
        team.hub.patch::<ConfigMap>("skerry-hub", json!({"data": {"settings.json": settings}}));
        ada.run("create shop -c team").fails_with(&["runs Skerry “9.0.0”", remedy]);
        assert_mentions(&ada.run("doctor").stdout, &["warning", remedy]);
    }
}
