//! The hub as a connection of a user who has only the chart's role.

use crate::support::conformance::{Subject, conform};
use crate::support::hub::Hub;
use crate::support::{Home, assert_mentions, until};

/// Returns a user with the connection `team`, who signs in with a service account's token.
fn member(hub: &Hub) -> Home {
    let kubeconfig = hub.script(
        r#"kubectl create serviceaccount ada --dry-run=client -o yaml | kubectl apply -f - >&2
           kubectl create rolebinding ada --clusterrole skerry-user --serviceaccount default:ada \
             --dry-run=client -o yaml | kubectl apply -f - >&2
           persist kubectl auth can-i create clusters.skerry.dev --as system:serviceaccount:default:ada >&2
           kubectl config view --raw -o json | jq --arg token "$(kubectl create token ada)" '.users[0].user = {$token}'"#,
    );
    let home = Home::new();
    home.write(".kube/config", kubeconfig);
    home.run("connection add team --provider hub context=kind-hub").ok();
    home
}

#[test]
fn a_real_hub_conforms() {
    let hub = Hub::take();
    let nodes = &|home: &Home| {
        let script = r#"kubectl get nodes -l skerry.dev/pool -o json | jq -r '.items[]
            | select(any(.status.conditions[]; .type == "Ready" and .status == "True"))
            | .metadata.labels | "\(.["skerry.dev/pool"]) \(.tier)"'"#;
        home.in_cluster(crate::support::conformance::NAME, script).lines().map(String::from).collect()
    };
    conform(&Subject { home: member(&hub), connection: "team", nodes, fewest_nodes: 0, can_stop: true });
    hub.script("persist is_clear");
}

#[test]
fn workloads_links_and_add_ons_are_reached_through_the_tunnel() {
    let hub = Hub::take();
    let ada = member(&hub);
    ada.write(
        "app/greeting.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: greeting}, data: {text: hello}}",
    );
    ada.write_spec("shop", "connection: team, addons: [{name: app, manifests: [app]}, {name: db, secret: {generate: {password: password}}}]");
    ada.run("create -f spec.yaml --use").ok();
    // Her own kubeconfig works at once, with no other command of Skerry's in between.
    assert_eq!(ada.script("kubectl get configmap greeting -o 'jsonpath={.data.text}'"), "hello");
    let password = ada.script("kubectl get secret db -o 'jsonpath={.data.password}' | base64 -d");
    assert_eq!(ada.run("secret shop db password").ok(), password);
    let addons = ada.json("addons shop");
    assert_eq!([&addons[0]["state"], &addons[1]["state"]], ["healthy"; 2]);

    hub.script("load_probe shop");
    ada.in_cluster("shop", "server web; ready web; kubectl expose pod web --port 80");
    assert_eq!(ada.script("kubectl exec web -- cat /tmp/index.html"), "web");
    assert_mentions(&ada.run("workloads shop").ok(), &["web"]);
    let link = ada.run("open shop web").ok();
    assert_eq!(ada.in_cluster("shop", &format!("fetch {link}")), "web");

    // After a restart of this computer, any command brings the tunnel back at the same address.
    let keeper = ada.keeper().unwrap();
    ada.script(&format!("kill -KILL {keeper}"));
    until("the keeper has gone", || ada.keeper().is_none());
    ada.run("env shop").ok();
    assert_eq!(ada.script("kubectl get pods -o name"), "pod/web");

    ada.run("delete shop --yes").ok();
    ada.assert_nothing_left();
}
