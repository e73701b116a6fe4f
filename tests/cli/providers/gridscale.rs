//! Clusters on gridscale's simulator.

use serde_json::{Value, json};

use crate::simulators::gridscale::{Gridscale, TOKEN, USER, invalid, pool, template};
use crate::simulators::{Fault, Simulator};
use crate::support::{Home, OWN_KUBECONFIG, assert_mentions, until};

fn start() -> (Simulator<Gridscale>, Home) {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    (service, home)
}

fn spec(rest: &str) -> String {
    format!("connection: gridscale, {rest}")
}

#[test]
fn the_simulator_suits_gridscales_own_client() {
    let (service, home) = start();
    assert_eq!(home.vendor_client(&["gridscale", &service.url, USER, TOKEN]), "active 3 v1\n0");
}

#[test]
fn a_cluster_is_made_from_a_release_and_says_what_is_billed() {
    let (service, home) = start();
    let releases = home.json("releases -c gridscale")["releases"].clone();
    assert!(releases.as_array().unwrap().iter().map(|offer| &offer["release"]).eq(["1.32", "1.31", "1.30"]));
    let pools =
        "--pool name=web,count=2,cores=4,memory=8Gi,storage=50Gi,storageType=storage_insane --pool name=jobs";
    let created = home.run(&format!(
        "create shop -c gridscale --release 1.30 --label team=qa --cluster-cidr 10.9.0.0/16 {pools}"
    ));
    assert_mentions(
        &created.stderr,
        &["gridscale bills 3 nodes, with 10 cores, 20 GiB of memory and 130 GiB of storage"],
    );
    created.ok();

    let made = service.service("shop");
    let web = json!({"name": "web", "count": 2, "cores": 4, "ram": 8, "storage": 50, "storage_type": "storage_insane"});
    assert_eq!(
        made["parameters"],
        json!({"pools": [web, pool("jobs", 1)], "k8s_cluster_cidr": "10.9.0.0/16", "k8s_surge_node_count": 1})
    );
    assert_eq!(made["service_template_uuid"], template("1.30.10"));
    assert_mentions(&made["labels"].to_string(), &["team=qa", "skerry-id=", "skerry-home="]);
    assert_mentions(&home.run("list").ok(), &["BILLED", "ready", "3/3", "3 nodes, with 10 cores"]);
    assert_mentions(&home.run("kubeconfig shop").ok(), &["current-context: gridscale-shop"]);
    for command in ["list", "history", "spec shop", "releases -c gridscale"] {
        assert!(!home.json(command).to_string().contains("00000000-0000"), "{command} shows a UUID");
    }
    assert_eq!(home.files_with(TOKEN), [""; 0]);
}

#[test]
fn the_plan_refuses_what_the_template_does() {
    let (service, home) = start();
    let pools = "nodePools: [{name: web, count: 0, cores: 17, memory: 2.5Gi, storageType: storage_hihg, labels: {a: b}, machineType: x},
        {name: 1st}]";
    home.write_spec(
        "shop",
        &spec(&format!("release: 1.31, gridscale: {{clusterCidr: 10.0.0.0/24, securityZone: a}}, {pools}")),
    );
    home.run("plan -f spec.yaml").fails_with(&[
        "retired security zones",
        "cannot have 0 nodes",
        "cannot have 17 cores. Choose from 1 to 16.",
        "in steps of 1Gi",
        "Did you mean storage_high?",
        "cannot honour labels",
        "cannot honour machineType",
        "name must match",
        "size /16",
    ]);
    home.run("create -c gridscale --release 1.29").fails_with(&["Choose one of 1.32, 1.31, 1.30"]);

    home.apply("shop", &spec("release: 1.30, nodePools: [{name: web, cores: 20, storage: 40Gi}]"));
    for (change, refusal) in [
        ("nodePools: [{name: web, storage: 30Gi}]", "cannot shrink"),
        ("nodePools: [{name: web, storageType: storage_high}]", "cannot change"),
        (
            "release: 1.31, nodePools: [{name: web, cores: 8}]",
            "For release 1.31, cores of “web” must be at most 16",
        ),
    ] {
        home.write_spec("shop", &spec(change));
        home.run("plan -f spec.yaml").fails_with(&[refusal]);
    }
    home.write_spec("shop", &spec("gridscale: {clusterCidr: 10.1.0.0/16}"));
    assert_eq!(home.planned(), ["Delete shop (destructive)", "Create shop (in-place)"]);
    assert_eq!(service.answered(400), [""; 0]);
}

#[test]
fn an_edit_is_ordered_and_keeps_what_others_have_set() {
    let (service, home) = start();
    home.apply("shop", &spec("nodePools: [{name: web}]"));
    service.edit("shop", |shop| {
        shop["parameters"]["k8s_hubble"] = json!(true);
        shop["parameters"]["pools"][0]["rocket_storage"] = json!(90);
        shop["labels"].as_array_mut().unwrap().extend([json!("audited"), json!("cost=7")]);
    });
    let planned = home.apply("shop", &spec("nodePools: [{name: web, count: 3, cores: 4}]"));
    assert_eq!(planned, ["Resize web (disruptive)", "Add 2 nodes to web (in-place)"]);
    let sent = |patch: &crate::simulators::Request| {
        ["cores", "count"].map(|key| patch.body["parameters"]["pools"][0][key].clone())
    };
    assert_eq!(
        json!(service.requests("PATCH").iter().map(sent).collect::<Vec<_>>()),
        json!([[4, 1], [4, 3]])
    );

    for labels in ["{a: b, c: d}", "{a: e}"] {
        home.write("spec.yaml", format!("apiVersion: skerry.dev/v1\nkind: Cluster\nmetadata: {{name: shop, labels: {labels}}}\nspec: {{connection: gridscale}}"));
        home.run("apply -f spec.yaml --yes").ok();
    }
    service.edit("shop", |shop| shop["parameters"]["pools"].as_array_mut().unwrap().push(pool("theirs", 2)));
    home.run("scale shop web 1 --yes").ok();
    let shop = service.service("shop");
    let labels =
        shop["labels"].as_array().unwrap().iter().filter(|label| !label.to_string().contains("skerry-"));
    assert!(labels.eq(["audited", "cost=7", "a=e"]), "{shop}");
    let parameters = &shop["parameters"];
    assert_eq!(
        json!([
            parameters["k8s_hubble"],
            parameters["pools"][0]["rocket_storage"],
            parameters["pools"][1]["count"]
        ]),
        json!([true, 90, 2])
    );
}

#[test]
fn gridscales_own_patches_and_upgrades_are_no_drift() {
    let (service, home) = start();
    home.apply("shop", &spec("release: 1.30"));
    let move_to =
        |version| service.edit("shop", |shop| shop["service_template_uuid"] = json!(template(version)));
    for version in ["1.31", "1.30.6"] {
        move_to(version);
        assert_eq!(home.planned(), [""; 0], "{version}");
    }
    assert_eq!(home.apply("shop", &spec("release: 1.31")), ["Upgrade from 1.30 to 1.31 (disruptive)"]);
    let steps: Vec<Value> =
        service.requests("PATCH").iter().map(|it| it.body["service_template_uuid"].clone()).collect();
    assert_eq!(steps, ["1.30.10", "1.31"].map(template));
}

#[test]
fn a_cluster_is_adopted_exported_and_disowned() {
    let (service, home) = start();
    let name = r#"Team "${x}" %{y} staging"#;
    service.seed(name, "1.30.6", json!({"pools": [pool("web", 2)], "k8s_surge_node_count": 0, "k8s_log_delivery_secret_key": "hunter2"}));
    service.seed("ancient", "1.29", json!({}));
    service.seed("orders", "postgres", json!({}));
    let others = home.json("adopt gridscale");
    assert!(others.as_array().unwrap().iter().map(|it| &it["name"]).eq([name, "ancient"]));
    assert_eq!(home.json("list"), json!([]));
    home.run("create ancient -c gridscale").fails_with(&["already exists on gridscale", "adopt"]);
    home.run("adopt gridscale ancient --yes").fails_with(&["has no node pools"]);

    let adoption = format!("adopt gridscale {} --as staging", others[0]["handle"].as_str().unwrap());
    home.run(&adoption).fails_with(&["--yes"]);
    service.state().world.fails_next_job = true;
    home.run(&format!("{adoption} --yes")).fails_with(&["gave no reason"]);
    assert_eq!((home.json("list"), service.requests("DELETE").len()), (json!([]), 0));
    home.run(&format!("{adoption} --yes")).ok();
    assert_eq!(
        home.script("skerry spec staging | skerry plan -f - -o json | grep actions"),
        r#""actions": [],"#
    );
    service.inject("PATCH", Fault::Before(Some(invalid("The key hunter2 is wrong"))));
    home.run("scale staging web 3 --yes").fails_with(&["The key [secret] is wrong"]);
    home.run("scale staging web 3 --yes").ok();

    let terraform =
        home.script("skerry terraform staging >main.tf; tofu fmt -check -diff main.tf; cat main.tf");
    assert_mentions(
        &terraform,
        &[
            r#""Team \"$${x}\" %%{y} staging""#,
            "node_count   = 3",
            "= false",
            "var.log_delivery_secret_key",
            "import {",
        ],
    );
    assert_eq!(home.files_with("hunter2"), [""; 0]);
    home.run("disown staging --yes").ok();
    assert_eq!(service.service(name)["labels"], json!(["prod", "team=ops"]));
    home.assert_nothing_left();
}

#[test]
fn a_kubeconfig_is_renewed_before_it_expires_and_its_exports_follow() {
    let (service, home) = start();
    service.state().world.lifetime = jiff::SignedDuration::from_secs(8);
    home.write(".kube/config", OWN_KUBECONFIG);
    home.run("create shop -c gridscale --use").ok();
    let key =
        || home.script("kubectl config view --raw --minify -o 'jsonpath={..client-key-data}' | base64 -d");
    let first = key();
    service.state().world.lifetime = jiff::SignedDuration::from_hours(72);
    until("the renewal", || !home.run("env shop").ok().is_empty() && key() != first);
    let issued = service.state().world.issued;
    assert_eq!(key(), format!("KEY {issued}"));

    let asked = service.requests("").len();
    assert_eq!(home.json("credential shop")["status"]["clientKeyData"], key());
    assert_eq!(service.requests("").len(), asked);
    home.run("kubeconfig shop --renew --path").ok();
    assert_eq!(key(), format!("KEY {}", issued + 1));
}

#[test]
fn the_autoscalers_count_is_no_drift_within_a_pools_range() {
    let (service, home) = start();
    let created = home.run("create shop -c gridscale --pool name=web,minCount=2,maxCount=6 --pool name=jobs");
    assert_mentions(&created.stderr, &["bills 3 nodes", "up to 7 nodes"]);
    let count = || service.service("shop")["parameters"]["pools"][0]["count"].clone();
    service.edit("shop", |shop| shop["parameters"]["pools"][0]["count"] = json!(5));
    home.script("skerry spec shop >spec.yaml");
    assert_mentions(&home.read("spec.yaml"), &["minCount: 2", "maxCount: 6"]);
    assert_eq!(home.planned(), [""; 0]);
    home.run("scale shop web 3 --yes").fails_with(&["The autoscaler sets"]);
    home.run("scale shop jobs 2 --yes").ok();
    assert_eq!((count(), &home.json("show shop")["nodePools"][0]["maxCount"]), (json!(5), &json!(6)));
    assert_mentions(
        &home.script("skerry terraform shop >main.tf; tofu fmt -check -diff main.tf; cat main.tf"),
        &[
            "ignore_changes = [node_pool[0].node_count]",
            "# The first apply updates the cluster without these",
        ],
    );

    let with = |web: &str| spec(&format!("nodePools: [{{name: web, {web}}}, {{name: jobs, count: 2}}]"));
    assert_eq!(home.apply("shop", &with("minCount: 2, maxCount: 6, cores: 4")), ["Resize web (disruptive)"]);
    assert_eq!(
        home.apply("shop", &with("minCount: 1, maxCount: 4")),
        ["Configure web (in-place)", "Remove 1 node from web (disruptive)"]
    );
    assert_eq!(
        (home.apply("shop", &with("count: 4")), count()),
        (vec!["Configure web (in-place)".into()], json!(4))
    );
    for (range, refusal) in [
        ("minCount: 2", "both minCount and maxCount"),
        ("minCount: 3, maxCount: 2", "above maxCount"),
        ("minCount: 0, maxCount: 2", "Choose from 1 to 30"),
    ] {
        home.write_spec("shop", &with(range));
        home.run("plan -f spec.yaml").fails_with(&[refusal]);
    }
    home.run("create near --pool name=web,minCount=1,maxCount=2")
        .fails_with(&["Docker cannot honour minCount"]);
}

#[test]
fn the_surge_node_is_switched_in_place_and_stays_unless_stated() {
    let (service, home) = start();
    let surge_nodes = || service.service("shop")["parameters"]["k8s_surge_node_count"].clone();
    home.run("create shop -c gridscale --surge-node maybe").fails_with(&["neither true nor false"]);
    home.run("create shop -c gridscale --surge-node false").ok();
    assert_eq!((home.apply("shop", &spec("")), surge_nodes()), (vec![], json!(0)));
    assert_eq!(home.apply("shop", &spec("gridscale: {surgeNode: true}")), ["Update shop (in-place)"]);
    assert_eq!(surge_nodes(), 1);
    assert_mentions(&home.json("delete shop --yes")["notices"].to_string(), &["storages and load balancers"]);
}

#[test]
fn names_and_values_that_a_cluster_has_already_block_no_plan() {
    let (service, home) = start();
    let mut old = pool("My_long_named_node_pool", 1);
    (old["storage"], old["rocket_storage"]) = (json!(20), json!(-1));
    service.seed("shop", "1.30.10", json!({"pools": [old], "k8s_audit_log_level": ""}));
    home.run("adopt gridscale shop --yes").ok();
    home.run("scale shop My_long_named_node_pool 2 --yes").ok();
    for (change, refusal) in [
        ("nodePools: [{name: My_long_named_node_pool, storage: 25Gi}]", "Choose from 30Gi"),
        ("nodePools: [{name: Another_pool}]", "not a valid pool name"),
        ("nodePools: [{name: My_long_named_node_pool}, {name: My_long_named_node_pool}]", "appears twice"),
        // A replacement is a new cluster, which gridscale would refuse once the old one is gone.
        ("gridscale: {clusterCidr: 10.1.0.0/16}", "name must match"),
    ] {
        home.write_spec("shop", &spec(change));
        home.run("plan -f spec.yaml").fails_with(&[refusal]);
    }
    // The update drops the adopted label, which this spec leaves out.
    let actions = ["Upgrade from 1.30 to 1.31 (disruptive)", "Update shop (in-place)"];
    assert_eq!(home.apply("shop", &spec("release: 1.31")), actions);
    assert_eq!(service.answered(400), [""; 0]);
}

#[test]
fn the_template_of_three_nodes_makes_three() {
    let (_service, home) = start();
    home.run("template save pair --pool name=worker,count=2").ok();
    for (name, flags, nodes) in [
        ("a", "-t three-nodes", 3),
        ("b", "-t three-nodes --pool name=worker,count=2", 2),
        ("c", "-t pair", 2),
    ] {
        assert_eq!(home.json(&format!("create {name} -c gridscale {flags}"))["nodeCount"], nodes);
    }
}
