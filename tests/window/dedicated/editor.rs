//! The node pool editor and the YAML tab, in the real window.

use crate::support::window::Window;
use crate::support::{Home, assert_mentions, until};

#[test]
fn pools_are_edited_with_a_live_plan_in_the_form_and_as_yaml() {
    let home = Home::new();
    home.apply("shop", "nodePools: [{name: web}]");
    let window = Window::open(&home);
    window.click("shop");
    window.click("Node pools");
    window.see(&["web-1", "2 pods", "matches its spec"]);

    window.fill("memory", "900Ti");
    window.see(&["A node here cannot have"]);
    window.fill("memory", "1Gi");
    window.click("More nodes");
    window.see(&["Add 1 node to web", "Resize web", "Nodes, was 1"]);
    window.inspect("node-pools");
    assert_eq!(home.planned(), [""; 0], "nothing changes until it is applied");

    window.click("YAML");
    window.see(&["count: 2", "memory: 1Gi"]);
    window.type_at_end("      lables: {tier: web}");
    window.see(&["Line 11", "Did you mean labels?"]);
    window.inspect("yaml");
    window.erase("lables: {tier: web}".len());
    window.type_at_end("labels: {tier: web}");
    window.see(&["+ label tier=web"]);
    window.click("Node pools");
    until("the label in the form", || {
        window.evaluate("return document.querySelector('[name=labels]')?.value") == "tier=web"
    });

    window.click("Apply 3 changes");
    window.see(&["web-2", "matches its spec"]);
    let nodes = home.in_cluster(
        "shop",
        "kubectl get nodes -l tier=web -o jsonpath='{.items[*].status.allocatable.memory}'",
    );
    assert_eq!(nodes, "1Gi 1Gi");

    window.click("YAML");
    window.click("Save…");
    Window::choose_file("Save the spec", &home.path("saved.yaml"));
    until("the file", || home.path("saved.yaml").exists());
    assert_mentions(&home.run("plan -f saved.yaml").ok(), &["nothing to do"]);

    home.load_probe("shop");
    home.in_cluster("shop", "local_volume db shop-web-1 /var/db");
    home.write_spec("shop", "");
    window.click("Clusters /");
    window.click("Open spec…");
    Window::choose_file("Open a spec", &home.path("spec.yaml"));
    window.see(&["Remove pool web", "the claim default/db"]);
    window.inspect("data-loss");
    assert_eq!(window.evaluate("return document.querySelector('[data-apply]').disabled"), true);
    window.click("I accept that this data is lost");
    window.click("Apply 2 changes");
    window.see(&["matches its spec"]);
    assert_eq!(home.in_cluster("shop", "kubectl get nodes -o name"), "node/shop-control-plane");
}
