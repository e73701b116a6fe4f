//! Clusters on AKS's simulator.

use serde_json::{Value, json};

use crate::simulators::aks::{
    Aks, CLAIMS, CLI_TOKEN, Calendar, SECRET, SERVER_ID, SUBSCRIPTION, TENANT, wrapped,
};
use crate::simulators::{Fault, Simulator};
use crate::support::{Home, Outcome, assert_mentions};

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
    // A stopped cluster reports pools of no nodes.
    assert_eq!(home.planned(), ["Start shop (in-place)"]);
    assert_eq!(home.json("show shop")["nodePools"][1]["count"], 1);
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

/// Takes on a cluster of someone else's, as `edit` leaves it.
fn adopt(service: &Simulator<Aks>, home: &Home, edit: impl FnOnce(&mut Value)) {
    service.seed("theirs", "shop");
    service.edit("shop", |shop| edit(&mut shop["properties"]));
    home.run("adopt aks shop --yes").ok();
}

#[test]
fn a_cluster_that_is_out_of_support_skips_to_the_oldest_supported_release() {
    let (service, home) = start();
    home.apply("shop", &spec("release: 1.33, nodePools: [{name: a}, {name: b}]"));
    service.state().world.calendar = Calendar(35..=36);
    home.write_spec("shop", &spec("release: 1.34"));
    home.run("plan -f spec.yaml").fails_with(&["needs the Premium tier"]);
    home.write_spec("shop", &spec("release: 1.36"));
    assert_mentions(&home.run("plan -f spec.yaml").ok(), &["upgrade to 1.35 first"]);

    home.write_spec("shop", &spec("release: 1.35"));
    assert_mentions(&home.run("plan -f spec.yaml").ok(), &["recovery path"]);
    // While AKS does not say what it offers, the answer is not to replace the cluster.
    service.state().world.rights.only_group = Some("skerry");
    service.inject("GET upgradeProfiles", Fault::status(403));
    home.run("plan -f spec.yaml").fails_with(&["Release 1.35 is not available"]);
    assert_eq!(home.apply("shop", &spec("release: 1.35")), ["Upgrade from 1.33 to 1.35 (disruptive)"]);
    assert_eq!(columns(&service, &["currentOrchestratorVersion"]), json!([["1.35.2"], ["1.35.2"]]));
}

#[test]
fn an_adopted_cluster_is_upgraded_whole_in_one_call() {
    let (service, home) = start();
    adopt(&service, &home, |properties| {
        properties["autoUpgradeProfile"] = json!({"upgradeChannel": "patch"});
        properties["servicePrincipalProfile"] = json!({"clientId": "theirs"});
        properties["supportPlan"] = json!("AKSLongTermSupport");
        properties["agentPoolProfiles"][0]["creationData"] = json!({"sourceResourceId": "a-snapshot"});
    });
    service.state().world.calendar = Calendar(36..=37);
    home.apply("shop", &spec("release: 1.35"));
    assert_eq!((service.answered(400), service.requests("PUT").len()), (vec![], 1));
    assert_eq!(columns(&service, &["currentOrchestratorVersion"]), json!([["1.35.2"]]));

    service.edit("shop", |shop| {
        let pool = &mut shop["properties"]["agentPoolProfiles"][0];
        (pool["orchestratorVersion"], pool["currentOrchestratorVersion"]) = (json!("1.34"), json!("1.34.2"));
    });
    assert_eq!(
        home.apply("shop", &spec("release: 1.35")),
        ["Upgrade the remaining pools to 1.35 (disruptive)"]
    );
}

#[test]
fn a_role_on_one_resource_group_is_enough() {
    let (service, home) = start();
    service.seed("skerry", "other");
    service.state().world.rights.only_group = Some("skerry");
    home.run("create far -c aks --resource-group theirs").fails_with(&["role on that resource group"]);
    home.write_spec("shop", &spec(""));
    assert_mentions(&home.run("plan -f spec.yaml").ok(), &["Reader role on the subscription", SUBSCRIPTION]);
    home.apply("shop", &spec(""));
    assert_eq!(home.json("show shop")["release"], "1.34");
    assert_eq!(home.apply("shop", &spec("release: 1.35")), ["Upgrade from 1.34 to 1.35 (disruptive)"]);
    for (change, refusal) in
        [("release: 1.53", "not available"), ("aks: {location: moon}", "cannot be checked")]
    {
        home.write_spec("shop", &spec(change));
        home.run("plan -f spec.yaml").fails_with(&[refusal]);
    }
    for command in ["stop shop", "start shop", "delete shop --yes", "create older -c aks --release 1.33"] {
        home.run(command).ok();
    }
    assert!(service.state().world.clusters.keys().eq(["skerry/older", "skerry/other"]));

    service.state().world.rights.only_group = Some("none");
    home.run("connection test aks").fails_with(&["in the subscription", SUBSCRIPTION]);
}

#[test]
fn a_cluster_with_entra_id_takes_the_azure_clis_login() {
    let (service, home) = start();
    service.seed("theirs", "shop");
    service.edit("shop", |shop| shop["properties"]["aadProfile"] = json!({"managed": true}));
    let without_tools = |words: &str| Outcome::of(home.skerry(words).env("PATH", home.path("bin")));
    assert_mentions(
        &without_tools("adopt aks shop --yes").stderr,
        &["needs kubelogin", "az aks install-cli"],
    );
    home.write_spec("shop", &spec("addons: [{name: keys, secret: {generate: {a: password}}}]"));
    without_tools("plan -f spec.yaml").fails_with(&["needs kubelogin"]);

    home.install_recorder("kubelogin");
    home.install_recorder("az");
    home.write_spec("shop", &spec(""));
    assert_eq!(home.json("plan -f spec.yaml")["warnings"], json!([]));
    home.script(
        "kubectl --kubeconfig \"$(skerry kubeconfig shop --renew --path)\" config view -o 'jsonpath={..args}' >args",
    );
    assert_eq!(
        home.read("args"),
        json!(["get-token", "--login", "azurecli", "--server-id", SERVER_ID]).to_string()
    );
}

#[test]
fn a_demand_for_a_second_factor_names_the_command_that_meets_it() {
    let service = Simulator::<Aks>::start();
    let home = Home::new()
        .with("AZURE_RESOURCE_MANAGER_ENDPOINT", &service.url)
        .with("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION)
        .with("AZURE_TENANT_ID", TENANT);
    home.install_recorder("az");
    home.write(
        "bin/az",
        format!("#!/bin/sh\necho '{}'", json!({"accessToken": CLI_TOKEN, "expires_on": u32::MAX})),
    );
    service.state().world.rights.lacks_second_factor = true;
    home.run("create shop -c aks")
        .fails_with(&[&format!("az login --tenant {TENANT} --claims-challenge {CLAIMS}")]);
}

#[test]
fn pools_that_skerry_cannot_scale_are_refused_in_the_plan() {
    let (service, home) = start();
    adopt(&service, &home, |_| {});
    home.apply("shop", &spec("nodePools: [{name: system, count: 2}, {name: night, count: 3}]"));
    service.edit("shop", |shop| {
        let night = &mut shop["properties"]["agentPoolProfiles"][1];
        (night["count"], night["powerState"]) = (json!(0), json!({"code": "Stopped"}));
    });
    assert_eq!(home.planned(), [""; 0]);
    home.run("scale shop night 4 --yes").fails_with(&["night is stopped"]);

    let scale = json!({"manual": [{"size": "Standard_D4s_v5", "count": 2}]});
    let mixed = json!({"name": "mixed", "mode": "User", "type": "VirtualMachines", "virtualMachinesProfile": {"scale": scale}});
    service.seed("theirs", "other");
    for name in ["shop", "other"] {
        service.edit(name, |it| {
            it["properties"]["agentPoolProfiles"].as_array_mut().unwrap().push(mixed.clone())
        });
    }
    home.run("adopt aks other --yes").fails_with(&["of the type VirtualMachines"]);
    home.run("scale shop mixed 3 --yes").fails_with(&["of the type VirtualMachines"]);
    home.run("scale shop system 3 --yes").ok();
}

#[test]
fn a_pools_own_range_is_given_to_the_autoscaler() {
    let (service, home) = start();
    home.run("create shop -c aks --pool name=web,minCount=2,maxCount=4").ok();
    assert_eq!(columns(&service, &["count", "minCount", "maxCount"]), json!([[2, 2, 4]]));
    for range in ["minCount: 2, maxCount: 4", "aks: {minCount: 2, maxCount: 4}"] {
        home.write_spec("shop", &spec(&format!("nodePools: [{{name: web, {range}}}]")));
        assert_eq!(home.planned(), [""; 0]);
    }
    home.write_spec("shop", &spec("nodePools: [{name: web, minCount: 1, maxCount: 2, aks: {maxCount: 4}}]"));
    home.run("plan -f spec.yaml").fails_with(&["states its range twice"]);
}

#[test]
fn a_subscription_that_is_not_found_does_not_make_a_cluster_gone() {
    let (service, home) = start();
    home.run("create shop -c aks").ok();
    service.inject(
        "GET managedClusters/shop",
        Fault::Before(Some(wrapped(404, "SubscriptionNotFound", "No such"))),
    );
    home.run("delete shop --yes").fails_with(&["SubscriptionNotFound", "Check the credentials"]);
    assert_eq!(home.status("shop"), "ready");
}
