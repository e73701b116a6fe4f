//! kind's configs and kind's own clusters, in the window.

use crate::support::window::Window;
use crate::support::{Home, KindCluster, assert_mentions, free_port, node_image, provided, shell, until};

#[test]
fn the_window_opens_a_kind_config_and_runs_the_loop() {
    let home = Home::new();
    let [first, second] = [(); 2].map(|()| free_port());
    home.write("data/file", "");
    home.write(
        "kind.yaml",
        format!(
            "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nname: shop\nnodes:\n- extraPortMappings: [{{containerPort: 80, hostPort: {first}}}]\n  \
             extraMounts: [{{hostPath: ./data, containerPath: /data}}]\n"
        ),
    );
    let window = Window::open(&home);
    window.click("Open spec…");
    Window::choose_file("Open a spec", &home.path("kind.yaml"));
    window.see(&["to this computer only", "./data is taken as", "no fixed addresses"]);
    window.inspect("import");
    window.click("Create");
    window.see(&["Use in shell"]);

    window.click("More for shop");
    window.click("Load images…");
    window.click(&provided("PROBE_IMAGE"));
    window.inspect("load");
    window.click("Load");
    until("the load", || home.json("history")[0]["kind"] == "load" && home.status("shop") == "ready");
    assert_mentions(
        &shell("docker exec shop-control-plane sh -c 'ls /data; ctr -n k8s.io images list -q'"),
        &["file", "probe:1"],
    );

    window.click("shop");
    window.click("Ports and more");
    window.fill("ports", &format!("{second}:30080"));
    window.see(&[&format!("+ port {second}:30080")]);
    window.inspect("ports");
    window.click("Apply 1 change");
    window.see(&[
        &format!("http://127.0.0.1:{first}"),
        &format!("http://127.0.0.1:{second}"),
        "matches its spec",
    ]);

    window.click("More for shop");
    window.click("Save logs…");
    Window::choose_file("Save the logs", &home.path("logs.tar.gz"));
    window.see(&["Secrets are masked"]);
    assert_mentions(
        &home.script("tar -tzf logs.tar.gz"),
        &["shop-logs/nodes/shop-control-plane/journal.log"],
    );
}

#[test]
fn kinds_own_cluster_is_listed_exported_and_deleted_on_request() {
    let home = Home::new();
    let _theirs = KindCluster("theirs");
    home.script(&format!("kind create cluster --name theirs --image {}", node_image()));
    let own = home.read(".kube/config");
    assert_eq!(home.in_cluster("theirs", "kubectl get nodes -o name"), "node/theirs-control-plane");
    until("its status", || home.status("theirs") == "ready");
    assert_eq!(home.json("list")[0]["madeBy"], "kind");
    home.run("create theirs").fails_with(&["kind already has a cluster called theirs"]);
    for command in [
        "stop theirs",
        "extend theirs 1h --from-now",
        &format!("load-image theirs {}", provided("PROBE_IMAGE")),
    ] {
        home.run(command).fails_with(&["theirs was made by kind"]);
    }
    home.run("kubeconfig theirs --to vscode --no-open").ok();
    home.run("kubeconfig theirs --use").ok();
    assert_eq!(home.script("kubectl get nodes -o name"), "node/theirs-control-plane");

    let window = Window::open(&home);
    window.see(&["Made by kind", "Ready"]);
    window.inspect("made-by-kind");
    window.click("More for theirs");
    window.click("Delete…");
    window.see(&["made by kind, not by Skerry"]);
    window.click("Delete cluster");
    window.see(&["No clusters yet"]);
    assert!(!home.script("kind get clusters 2>&1").contains("theirs"));
    assert_eq!([home.read(".kube/config"), home.read(".vscode/settings.json")], [own, String::new()]);
    home.assert_nothing_left();
}
