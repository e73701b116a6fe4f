//! The real window, in WebKit.

use crate::support::bus::Desktop;
use crate::support::window::{ENTER, Window, clipboard};
use crate::support::{Home, Outcome, assert_mentions, shell, until};

#[test]
fn a_cluster_is_created_used_and_deleted() {
    let (home, desktop) = (Home::new(), Desktop::start());
    let window = Window::open(&home);
    window.see(&["No clusters yet"]);
    window.click("New cluster");
    window.fill("cluster-name", "Bad Name");
    window.see(&["is not a valid cluster name", "such as bad-name"]);
    window.click("Add node pool");
    window.fill("memory", "lots");
    window.see(&["“lots” is not a size"]);
    window.fill("memory", "1 GB");
    window.fill("cluster-name", &format!("shop{ENTER}"));
    window.see(&["Creating", "Start 1 worker", "DNS answers"]);

    window.click("Use in shell");
    until("the command", || clipboard().starts_with("export KUBECONFIG="));
    let nodes = shell(&format!("{}; kubectl get nodes -o name", clipboard()));
    assert_eq!(nodes, "node/shop-control-plane\nnode/shop-worker-1");

    window.click("shop");
    window.see(&["shop-control-plane", "shop-worker-1", "1Gi", "kind-shop"]);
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
    window.click("More for doomed");
    window.click("Dismiss");
    window.see(&["No clusters yet"]);
}

#[test]
fn templates_are_shared_with_the_cli_and_their_names_stay_text() {
    let home = Home::new();
    let window = Window::open(&home);
    window.click("Templates");
    window.click("New template");
    window.click("Add node pool");
    window.click("More nodes");
    window.fill("cluster-name", &format!("<img src=x> & co{ENTER}"));
    window.see(&["<img src=x> & co", "2 nodes in worker"]);
    assert_mentions(&home.run("template list").ok(), &["<img src=x> & co", "worker × 2"]);
    home.run("template delete three-nodes").ok();
    until("the template to go", || !window.text().contains("Three nodes"));
}

#[test]
fn without_docker_it_opens_and_says_what_to_do() {
    let home = Home::new().with("DOCKER_HOST", "unix:///absent/docker.sock");
    let window = Window::open(&home);
    window.see(&["Docker is not running", "sudo systemctl start docker"]);
    window.click("New cluster");
    until("the dialog to refuse", || {
        window.evaluate("return document.querySelector('dialog .primary').disabled") == true
    });
}

#[test]
fn the_page_can_neither_run_injected_code_nor_use_plugins() {
    let home = Home::new();
    let window = Window::open(&home);
    let violated = window.evaluate(
        "const script = Object.assign(document.createElement('script'), {textContent: 'window.ran = true'});
         const violation = new Promise((seen) => document.addEventListener('securitypolicyviolation', seen));
         document.body.append(script);
         return window.ran ?? (await violation).effectiveDirective",
    );
    assert_mentions(&violated.to_string(), &["script-src"]);
    let refusal = window
        .evaluate("return await window.__TAURI_INTERNALS__.invoke('plugin:clipboard-manager|read_text')");
    assert_mentions(&refusal.to_string(), &["not allowed"]);
}
