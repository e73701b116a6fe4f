//! Clusters that others make and change on the same hub.

use serde_json::json;
use skerry_crds::cluster::ClusterResource;

use super::listed;
use crate::simulators::Simulator;
use crate::simulators::gridscale::Gridscale;
use crate::support::team::Team;
use crate::support::{assert_mentions, until};

#[test]
fn a_teammates_cluster_is_listed_used_and_forgotten_when_it_goes() {
    let team = Team::start();
    let [ada, bob] = ["ada", "bob"].map(|name| team.member(name));
    bob.run("create shop -c team --pool name=web").ok();
    ada.write_spec("lab", "");
    ada.script("kubectl apply -f spec.yaml; kubectl wait --for condition=Ready --timeout 120s cluster/lab");

    // It can be named before it was ever listed.
    ada.run("scale shop web 2 --yes").ok();
    assert_mentions(&bob.run("spec shop").ok(), &["count: 2"]);
    let clusters = listed(&ada, &["lab", "shop"]);
    assert_eq!([&clusters[0]["createdBy"], &clusters[1]["createdBy"]], ["kubectl", "bob"]);
    assert_mentions(&ada.run("list").ok(), &["MADE BY", "bob", "3/3"]);
    ada.run("create shop -c team").fails_with(&["already exists on team, made by bob"]);
    // Nobody's keys come to this computer unasked.
    assert_eq!(ada.files_with("client-key-data"), ["config"]);
    assert_eq!(ada.keeper(), None);

    ada.run("kubeconfig shop --merge").ok();
    assert!(ada.read(".kube/config").contains("team-shop"));
    bob.run("delete shop --yes").ok();
    listed(&ada, &["lab"]);
    assert!(!ada.read(".kube/config").contains("team-shop"));

    ada.run("kubeconfig lab --merge").ok();
    ada.run("connection remove team").ok();
    assert!(!ada.read(".kube/config").contains("team-lab"));
    ada.assert_nothing_left();
    assert_eq!(team.names("clusters"), "lab");
}

#[test]
fn a_plan_that_waits_on_the_hub_is_approved_or_withdrawn() {
    let team = Team::start();
    let ada = team.member("ada");
    ada.apply("shop", "connection: team, nodePools: [{name: web, count: 3}]");
    ada.run("approve shop --yes").fails_with(&["No change to shop waits"]);
    let workers = || team.hub.runtime.cluster("shop").unwrap().nodes.len() - 1;
    let propose = |count: u32| {
        let patch = json!({"spec": {"nodePools": [{"name": "web", "count": count}]}});
        let generation = team.hub.patch::<ClusterResource>("shop", patch).metadata.generation;
        let waiting = team.hub.wait_for("shop", |it: &ClusterResource| {
            it.status
                .as_ref()
                .is_some_and(|status| status.observed_generation == generation && status.plan.is_some())
        });
        waiting.status.unwrap().plan.unwrap().id
    };

    let first = propose(2);
    assert_mentions(
        &ada.run("show shop").ok(),
        &["change waiting", "A change waits on team", "skerry approve shop"],
    );
    ada.run("apply -f spec.yaml --yes").ok();
    assert_eq!((ada.json("show shop")["pending"].clone(), workers()), (json!(null), 3));

    let second = propose(1);
    ada.run(&format!("approve shop --plan {first}")).fails_with(&["is stale"]);
    ada.run(&format!("approve shop --plan {second}")).ok();
    assert_eq!(workers(), 1);

    // The approval that the user gives here is the one that the hub asks for.
    ada.apply("shop", "connection: team, approval: manual, nodePools: [{name: web, count: 1}]");
    ada.run("scale shop web 2 --yes").ok();
    ada.run("stop shop").ok();
    assert_eq!((ada.status("shop").as_str(), workers()), ("stopped", 2));
    // A start approves nothing that someone has written into the spec meanwhile.
    team.hub.patch::<ClusterResource>("shop", json!({"spec": {"nodePools": [{"name": "web", "count": 3}]}}));
    ada.run("start shop").fails_with(&["a start would also", "Add 1 node"]);
    ada.run("drift shop --restore --yes").ok();
    assert_eq!((ada.status("shop").as_str(), workers()), ("ready", 3));
}

#[test]
fn a_cluster_on_a_hub_never_takes_the_place_of_another_with_its_name() {
    let team = Team::start();
    let service = Simulator::<Gridscale>::start();
    let ada = service.regular();
    team.admit("ada");
    ada.run(&format!(
        "connection add team --provider hub context=hub kubeconfig={}",
        team.hub.kubeconfig_for("ada").display()
    ))
    .ok();
    ada.run("create shop -c gridscale").ok();
    for name in ["shop", "lab", "used"] {
        team.hub.apply(&format!("{{kind: Cluster, metadata: {{name: {name}}}, spec: {{}}}}"));
    }
    listed(&ada, &["lab", "shop", "shop-team", "used"]);
    until("they are ready", || ["shop-team", "used"].iter().all(|name| ada.status(name) == "ready"));

    ada.apply("shop-team", "connection: team, nodePools: [{name: web}]");
    assert_eq!(team.hub.runtime.cluster("shop").unwrap().nodes.len(), 2);
    ada.write_spec("shop", "connection: team");
    ada.run("apply -f spec.yaml --yes --allow-data-loss").fails_with(&["already exists on gridscale"]);

    // One that has been used here keeps its name, and any other gives way.
    ada.run("kubeconfig used").ok();
    ada.write_spec("used", "connection: gridscale");
    ada.run("apply -f spec.yaml --yes --allow-data-loss").fails_with(&["already exists on team"]);
    ada.run("create lab -c gridscale").ok();
    listed(&ada, &["lab", "lab-team", "shop", "shop-team", "used"]);
    assert_eq!(team.names("clusters"), "lab shop used");
}
