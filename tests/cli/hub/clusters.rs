//! One user's clusters on a hub.

use serde_json::{Value, json};
use skerry_crds::cluster::ClusterResource;
use skerry_fake_hub::{Behavior, Hub, Work};

use super::{listed, seconds_until};
use crate::support::conformance::{NAME, Subject, conform};
use crate::support::team::Team;
use crate::support::{Home, assert_mentions, shell, until};

#[test]
fn a_hub_conforms() {
    let team = Team::start();
    let nodes = &|_: &Home| {
        let nodes = team.hub.runtime.cluster(NAME).unwrap().nodes.into_iter();
        nodes.filter_map(|node| Some(format!("{} {}", node.pool?, node.marks.labels["tier"]))).collect()
    };
    conform(&Subject {
        home: team.member("ada"),
        connection: "team",
        nodes,
        fewest_nodes: 0,
        can_stop: true,
    });
    assert_eq!(team.names("clusters,clusterreviews"), "");
}

#[test]
fn a_cluster_gets_its_maker_its_lifetime_and_an_address_on_loopback() {
    let team = Team::start();
    let ada = team.member("ada");
    ada.write("spec.yaml", "apiVersion: skerry.dev/v1\nkind: Cluster\nmetadata: {name: shop}\nspec:\n  connection: team\n  release: '1.20'\n  ttl: soon\n");
    ada.run("plan -f spec.yaml").fails_with(&["2 problems", "spec.yaml:6", "spec.yaml:7"]);
    ada.run("create 1st -c team").fails_with(&["start with a letter"]);

    let created = ada.json("create shop -c team --ttl 1h --label for=demo");
    assert_eq!(
        [&created["status"], &created["createdBy"], &created["context"]],
        ["ready", "ada", "team-shop"]
    );
    let resource: ClusterResource = team.hub.get("shop").unwrap();
    assert_eq!(Value::from(resource.spec.fields), json!({"ttl": "1h"}));
    assert_eq!(resource.metadata.labels.unwrap()["for"], "demo");
    let server = ada.in_cluster("shop", "kubectl config view -o 'jsonpath={.clusters[0].cluster.server}'");
    let address =
        server.strip_prefix("https://").filter(|address| address.starts_with("127.0.0.1:")).unwrap();
    std::net::TcpStream::connect(address).unwrap();

    let end = || json!(team.hub.get::<ClusterResource>("shop").unwrap().status.unwrap().expires_at);
    let first = seconds_until(&end());
    assert_eq!(ada.json("extend shop 2h")["expiresAt"], end());
    assert!(seconds_until(&end()) > first + 3600);
    ada.run("keep shop").ok();
    assert_eq!([end(), ada.json("show shop")["expiresAt"].clone()], [Value::Null, Value::Null]);
    // Only the operator expires it, whatever the clock of this computer says.
    assert_eq!(ada.sql(&["SELECT tenure ->> '$.expiry' FROM tenures"]), "(None,)");

    // The keeper lives only for the tunnel.
    ada.run("delete shop --yes").ok();
    until("the keeper has ended", || ada.keeper().is_none());
    ada.assert_nothing_left();
}

#[test]
fn a_create_that_fails_or_is_cancelled_leaves_nothing_and_one_that_is_killed_goes_on() {
    let team = Team::start();
    let ada = team.member("ada");
    team.hub.runtime.set(Work::Create, Behavior::Fail("The disk is full.".into()));
    ada.run("create shop -c team").fails_with(&["The disk is full.", "Nothing was left behind."]);
    assert_eq!(team.names("clusters"), "");

    team.hub.runtime.set(Work::Create, Behavior::Hold);
    let begin = || {
        let attempts = team.hub.runtime.attempts(Work::Create).len();
        let creating = ada.spawn("create shop -c team");
        until("the create has begun", || team.hub.runtime.attempts(Work::Create).len() > attempts);
        creating
    };
    let mut creating = begin();
    shell(&format!("kill -INT {}", creating.id()));
    assert_eq!(creating.wait().unwrap().code(), Some(130));
    assert_eq!(team.names("clusters"), "");
    ada.assert_nothing_left();

    let mut creating = begin();
    creating.kill().unwrap();
    creating.wait().unwrap();
    assert_eq!(listed(&ada, &["shop"])[0]["status"], "creating");
    team.hub.runtime.set(Work::Create, Behavior::Succeed);
    until("it is ready", || ada.status("shop") == "ready");
    assert_mentions(&ada.run("kubeconfig shop").ok(), &["https://127.0.0.1:"]);
}

#[test]
fn local_files_travel_with_the_spec_and_go_with_the_cluster() {
    let team = Team::on(Hub::start().with_garbage_collector());
    let ada = team.member("ada");
    let bundles = || team.names("configmaps -l skerry.dev/bundle");
    // The fake runtime's clusters are the hub's own API server.
    let greeting = || team.hub.kubectl("get configmap greeting -o jsonpath={.data.text}").unwrap();
    let spec = "connection: team, addons: [{name: app, manifests: [app.yaml]}, {name: db, secret: {generate: {password: password}}}]";
    for text in ["hello", "goodbye"] {
        ada.write(
            "app.yaml",
            format!(
                "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: greeting}}, data: {{text: {text}}}}}"
            ),
        );
        ada.apply("shop", spec);
        assert_eq!(greeting(), text);
    }
    // The operator would delete the reviews within a minute.
    team.hub.kubectl("delete clusterreviews --all").unwrap();
    until("only the newer files are left", || bundles().split(' ').count() == 1);
    assert_mentions(&ada.run("spec shop").ok(), &[&format!("configmap://{}", bundles())]);
    assert_eq!(Some(ada.run("secret shop db password").ok()), team.hub.secret("db", "password"));

    team.hub.kubectl("delete configmap greeting").unwrap();
    ada.run("drift shop --restore --yes").ok();
    assert_eq!(greeting(), "goodbye");

    let noise: String = std::iter::repeat_with(fastrand::alphanumeric).take(3 << 20).collect();
    ada.write("app.yaml", format!("# {noise}"));
    ada.run("plan -f spec.yaml").fails_with(&["spec.yaml:4", "KiB"]);

    ada.run("delete shop --yes").ok();
    until("no files are left", || bundles().is_empty());
}
