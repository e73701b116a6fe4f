//! Clusters on AKS's simulator.

use serde_json::{Value, json};

use crate::simulators::aks::{Aks, CLI_TOKEN, SECRET, SUBSCRIPTION, wrapped};
use crate::simulators::{Fault, Simulator};
use crate::support::{Home, assert_mentions};

fn start() -> (Simulator<Aks>, Home) {
    let service = Simulator::<Aks>::start();
    let home = service.user();
    (service, home)
}

fn spec(rest: &str) -> String {
    format!("connection: aks, {rest}")
}

fn columns(service: &Simulator<Aks>, keys: &[&str]) -> Value {
    let mut pools = service.pools("shop");
    pools.sort_by_key(|pool| pool["name"].to_string());
    pools.iter().map(|pool| keys.iter().map(|key| pool[key].clone()).collect::<Value>()).collect()
}

#[test]
fn the_simulator_suits_azures_own_client() {
    let (service, home) = start();
    service.seed("theirs", "other");
    assert_eq!(home.vendor_client(&["aks", &service.url, SUBSCRIPTION, CLI_TOKEN]), "Stopped 2 v1 2\n1");
}

#[test]
fn pools_get_modes_machines_and_an_autoscaler_whose_count_is_no_drift() {
    let (service, home) = start();
    let pools = "nodePools: [{name: web, cores: 3, memory: 20Gi, taints: ['a=b:NoSchedule'], aks: {minCount: 2, maxCount: 5}},
        {name: base, machineType: Standard_D4s_v5, storage: 64Gi}]";
    home.apply("shop", &spec(&format!("aks: {{location: North Europe, resourceGroup: Team}}, {pools}")));
    assert_eq!(
        columns(&service, &["mode", "vmSize", "count", "maxCount", "osDiskSizeGB", "nodeTaints"]),
        json!([
            ["System", "Standard_D4s_v5", 1, null, 64, []],
            ["User", "Standard_E4s_v5", 2, 5, 128, ["a=b:NoSchedule"]]
        ])
    );
    let shop = home.json("show shop");
    assert_eq!(
        json!([shop["release"], shop["context"], service.cluster("shop")["location"]]),
        json!(["1.35", "aks-shop", "northeurope"])
    );
    assert_mentions(shop["billing"].as_str().unwrap(), &["1 × Standard_D4s_v5", "2 to 5 × Standard_E4s_v5"]);

    service.edit("shop", |shop| shop["properties"]["agentPoolProfiles"][1]["count"] = json!(4));
    assert_eq!(home.planned(), [""; 0]);
    home.run("scale shop web 3 --yes").fails_with(&["The autoscaler sets"]);
    let planned = home.apply("shop", &spec("nodePools: [{name: web, count: 4}]"));
    assert_eq!(
        planned,
        ["Configure web (in-place)", "Change the taints of web (in-place)", "Remove pool base (disruptive)"]
    );
    assert_eq!(columns(&service, &["mode", "count", "enableAutoScaling"]), json!([["System", 4, false]]));
    assert_eq!(home.files_with(SECRET), [""; 0]);
}

#[test]
fn naming_rules_and_immutable_fields_are_caught_in_the_plan() {
    let (service, home) = start();
    let pools = "nodePools: [{name: web-pool, count: 0, aks: {mode: system}, labels: {kubernetes.io/x: y}}, {name: b, aks: {minCount: 1}}]";
    home.write_spec(
        "shop",
        &spec(&format!("release: 1.36, aks: {{resourceGroup: {}}}, {pools}", "g".repeat(70))),
    );
    home.run("plan -f spec.yaml").fails_with(&[
        "such as webpool",
        "at least one node",
        "reserves the label",
        "both minCount and maxCount",
        "is too long",
        "a preview",
    ]);
    home.run("create -c aks --location moon").fails_with(&["AKS has no location “moon”"]);
    home.run("create -c aks --label example.com/team=a").fails_with(&["has no slash"]);
    home.run("create -c aks --pool name=a,taint=b=c:NoSchedule").fails_with(&["needs a system pool"]);

    home.apply("shop", &spec("release: 1.33"));
    home.write_spec(
        "shop",
        &spec("nodePools: [{name: worker, machineType: Standard_D8s_v5, storage: 200Gi}]"),
    );
    home.run("plan -f spec.yaml").fails_with(&[
        "machineType of worker cannot change",
        "storage of worker cannot change",
        "a new name",
    ]);
    for change in ["release: 1.35", "aks: {location: northeurope}"] {
        home.write_spec("shop", &spec(change));
        assert_eq!(home.planned(), ["Delete shop (destructive)", "Create shop (in-place)"]);
    }
    assert_eq!(service.requests("PUT managedClusters").len(), 1);
}

#[test]
fn a_stopped_cluster_is_started_for_an_upgrade_of_every_pool() {
    let (service, home) = start();
    home.apply("shop", &spec("release: 1.33, nodePools: [{name: a}, {name: b}]"));
    home.run("stop shop").ok();
    assert_mentions(&home.run("list").ok(), &["stopped", "no machines"]);
    assert_eq!(
        home.apply("shop", &spec("release: 1.34")),
        ["Start shop (in-place)", "Upgrade from 1.33 to 1.34 (disruptive)"]
    );
    assert_eq!(columns(&service, &["currentOrchestratorVersion"]), json!([["1.34.2"], ["1.34.2"]]));
}

#[test]
fn a_create_never_overwrites_and_a_delete_takes_only_its_own() {
    let (service, home) = start();
    service.seed("skerry", "shop");
    let theirs = service.cluster("shop");
    home.run("create shop -c aks").fails_with(&["already exists on AKS"]);
    // Someone else is quicker, between the plan and the create.
    (0..2).for_each(|_| {
        service.inject("GET managedClusters/shop", Fault::Before(Some(wrapped(404, "ResourceNotFound", ""))))
    });
    home.run("create shop -c aks").fails_with(&["already exists on AKS"]);
    assert_eq!((service.answered(412).len(), service.cluster("shop")), (1, theirs));

    home.run("adopt aks shop --as mine --yes").ok();
    home.run("scale mine system 3 --yes").ok();
    assert_eq!(
        json!([service.cluster("shop")["tags"]["Owner"], service.pools("shop")[0]["maxPods"]]),
        json!(["Ops team", 50])
    );
    service.seed("skerry", "shop");
    home.run("delete mine --yes").fails_with(&["no longer has this Skerry's label", "--forget"]);
    home.run("delete mine --yes --forget").ok();
    assert_eq!(service.requests("DELETE").len(), 0);
}

#[test]
fn a_failed_operation_gives_azures_reason_and_the_plan_repairs_it() {
    let (service, home) = start();
    home.apply("shop", &spec("nodePools: [{name: web}]"));
    service.state().world.fails_next_operation = true;
    home.run("scale shop web 9 --yes").fails_with(&["There are no more cores (QuotaExceeded)"]);
    assert_eq!(home.status("shop"), "degraded");
    assert_eq!(home.apply("shop", &spec("nodePools: [{name: web, count: 9}]")), ["Repair shop (in-place)"]);
    assert_eq!(home.status("shop"), "ready");
}
