//! Creates on Docker, from the window and seen in it.

use crate::support::bus::Desktop;
use crate::support::window::{ENTER, Window, clipboard};
use crate::support::{Home, Outcome, shell, until};

#[test]
fn a_cluster_is_created_used_and_deleted() {
    let home = Home::new();
    let desktop = Desktop::start();
    let window = Window::open(&home);
    window.see(&["No clusters yet"]);
    window.inspect("empty");
    window.click("New cluster");
    window.fill("cluster-name", "Bad Name");
    window.see(&["is not a valid cluster name", "such as bad-name"]);
    window.click("Add node pool");
    window.fill("memory", "lots");
    window.see(&["“lots” is not a size"]);
    window.inspect("create-problems");
    window.fill("memory", "1 GB");
    window.fill("cluster-name", &format!("shop{ENTER}"));
    window.see(&["Creating", "Start 1 worker", "DNS answers"]);
    window.inspect("creating");

    window.click("Use in shell");
    until("the command", || clipboard().starts_with("export KUBECONFIG="));
    let nodes = shell(&format!("{}; kubectl get nodes -o name", clipboard()));
    assert_eq!(nodes, "node/shop-control-plane\nnode/shop-worker-1");

    window.click("shop");
    window.see(&["shop-control-plane", "shop-worker-1", "1Gi", "kind-shop"]);
    window.inspect("overview");
    let kubeconfig = home.run("kubeconfig shop").ok();
    window.click("Kubeconfig");
    window.click("Copy kubeconfig");
    until("the kubeconfig", || clipboard() == kubeconfig);
    window.click("Kubeconfig");
    window.click("Reveal kubeconfig in folder");
    desktop.await_told("clusters/shop/kubeconfig");

    window.click("Kubeconfig");
    window.click("Save kubeconfig as…");
    Window::choose_file("Save the kubeconfig", &home.path("saved"));
    until("the copy", || {
        std::fs::read_to_string(home.path("saved")).is_ok_and(|text| text.trim() == kubeconfig)
    });

    window.click("More for shop");
    window.click("Delete…");
    window.inspect("delete");
    window.click("Keep it");
    assert_eq!(home.status("shop"), "ready");
    window.click("More for shop");
    window.click("Delete…");
    window.click("Delete cluster");
    window.see(&["No clusters yet"]);
    home.assert_nothing_left();

    window.click("History");
    window.see(&["Delete shop"]);
    window.fill("Search history", "create");
    until("the search", || !window.text().contains("Delete shop"));
    window.click("Create shop");
    window.click("Log · layout");
    window.see(&["API server answers", "shop-worker-1 at 10."]);
    window.inspect("history");
}

#[test]
fn enter_alone_starts_a_cluster_and_cancel_takes_it_away() {
    let home = Home::new();
    let window = Window::open(&home);
    window.click("New cluster");
    window.see(&["One node that runs everything"]);
    window.press(ENTER);
    home.await_step("API server answers");
    window.click("Cancel");
    window.see(&["No clusters yet"]);
    home.assert_nothing_left();
}

#[test]
fn what_the_cli_does_shows_in_the_window() {
    let home = Home::new();
    let window = Window::open(&home);
    let create = home.spawn("create from-cli");
    window.see(&["from-cli", "Creating"]);
    window.click("Cancel");
    Outcome::from(create.wait_with_output().unwrap()).fails_with(&["Cancelled"]);

    home.run("create doomed --image 127.0.0.1:1/node:absent").fails_with(&["could not be downloaded"]);
    window.see(&["doomed", "Failed", "could not be downloaded", "Nothing was left behind", "Retry"]);
    window.inspect("failed");
    window.click("More for doomed");
    window.click("Dismiss");
    window.see(&["No clusters yet"]);
}
