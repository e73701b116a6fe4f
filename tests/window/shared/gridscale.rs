//! A gridscale cluster in the real window. The simulator hands out the kubeconfig of a real local cluster.

use serde_json::json;

use crate::simulators::gridscale::{Gridscale, TOKEN, USER, pool};
use crate::simulators::{Fault, Simulator};
use crate::support::window::Window;
use crate::support::{Home, until};

#[test]
fn a_cluster_on_gridscale_is_made_edited_used_and_deleted_across_a_restart() {
    let service = Simulator::<Gridscale>::start();
    let home = Home::new();
    service.state().world.kubeconfig = Some(Home::visitor().run("kubeconfig trio").ok());
    service.seed("Team staging", "1.31", json!({"pools": [pool("web", 2)]}));
    let window = Window::open(&home);
    window.click("Connections");
    window.click("Add connection");
    for (field, text) in [("userId", USER), ("token", "a-wrong-token"), ("url", &service.url)] {
        window.fill(field, text);
    }
    window.click("Test and save");
    window.see(&["does not accept the credentials"]);
    window.fill("token", TOKEN);
    window.click("Test and save");
    window.click("Other clusters");
    window.see(&["Team staging"]);
    window.inspect("connections");

    window.click("More for gridscale");
    window.click("New cluster here…");
    window.fill("cluster-name", "shop");
    window.see(&["Deleting shop on time needs this computer awake"]);
    window.fill("ttl", "");
    window.click("Add node pool");
    window.fill("storage", "10Gi");
    window.see(&["Choose from 30Gi to 1024Gi"]);
    window.fill("storage", "40Gi");
    window.see(&["gridscale bills 1 node, with 2 cores, 4 GiB of memory and 40 GiB of storage"]);
    window.inspect("create-remote");
    service.state().world.clockwork.is_held = true;
    window.click("Create");
    until("the create", || !service.service("shop").is_null());
    Window::close();
    until("the app to end", || home.status("shop") == "interrupted");
    drop(window);

    let window = Window::open(&home);
    window.see(&["Creating", "billed"]);
    service.state().world.clockwork.is_held = false;
    window.see(&["Ready"]);
    assert_eq!(service.requests("POST").len(), 1);

    window.click("shop");
    window.inspect("remote-overview");
    window.click("Node pools");
    window.fill("count", "3");
    window.fill("cores", "4");
    window.see(&[
        "Resize worker",
        "Add 2 nodes to worker",
        "bills 3 nodes, with 12 cores",
        "Until now: 1 node",
    ]);
    window.inspect("remote-pools");
    window.click("Apply 2 changes");
    window.see(&["The cluster matches its spec"]);
    window.click("Access");
    window.click("Let tools renew it themselves, by running skerry");
    window.see(&["now renews itself"]);
    window.click("Switch kubectl to it");
    window.see(&["kubectl points at gridscale-shop"]);
    window.inspect("remote-access");
    assert_eq!(home.script("grep -c exec: .kube/config; kubectl get nodes -o name | wc -l"), "1\n3");

    window.click("Connections");
    window.click("Other clusters");
    window.click("Adopt Team staging");
    window.click("Adopt");
    window.see(&["gridscale", "team-staging"]);
    until("the adoption", || home.status("team-staging") == "ready");
    window.click("More for shop");
    window.click("Delete…");
    window.click("Delete cluster");
    until("the deletion", || home.run("show shop").code == Some(1));
    drop(window);

    service.state().outage = Some(Fault::Hang);
    let window = Window::open(&home);
    window.see(&["team-staging", "Unreachable", "Ready just now"]);
    window.inspect("remote-outage");
}
