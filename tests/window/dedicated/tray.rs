//! The real tray menu with clusters on Docker.

use crate::support::bus::Desktop;
use crate::support::window::{Window, clipboard};
use crate::support::{Home, shell, until};

#[test]
fn a_cluster_is_created_copied_stopped_started_and_deleted_from_the_tray() {
    let home = Home::new();
    let desktop = Desktop::start();
    let window = Window::open(&home);
    desktop.await_item("Create: Three nodes (for 8h)");
    desktop.click("Create: Single node (for 8h)");
    desktop.await_item("— creating");
    desktop.click("— ready > Copy kubeconfig path");

    let cluster = home.json("list")[0].take();
    let name = cluster["name"].as_str().unwrap();
    desktop.await_told(&format!("{name} is ready"));
    until("the path", || clipboard() == cluster["kubeconfig"]);
    assert_eq!(cluster["operation"]["origin"], "tray");

    desktop.click("(8 h left) — ready > Extend by an hour");
    desktop.click("(9 h left) — ready > Keep it for good");
    until("the lifetime to go", || home.json("list")[0]["expiresAt"].is_null());

    desktop.click("— ready > Stop");
    desktop.await_told(&format!("{name} has stopped"));
    assert_eq!(home.status(name), "stopped");
    desktop.click("— stopped > Save a snapshot");
    desktop.await_told(&format!("{name} was saved as {name}-"));
    until("the offer of a copy", || {
        desktop.menu().iter().any(|(_, path)| path.starts_with("Create from a snapshot (for 8h) > "))
    });
    desktop.click("— stopped > Start");
    desktop.await_item("— starting");

    desktop.click("— ready > Delete…");
    window.click("Delete cluster");
    desktop.await_told(&format!("{name} was deleted"));
    desktop.await_item("No clusters");

    // Only the snapshot's item ends with a size.
    desktop.click(" MiB)");
    desktop.await_item("(8 h left) — ready");
    home.run(&format!("delete {} --yes", home.json("list")[0]["name"].as_str().unwrap())).ok();
    home.assert_nothing_left();
}

#[test]
fn quitting_in_mid_operation_asks_first() {
    let home = Home::new();
    let desktop = Desktop::start();
    let window = Window::open(&home);
    let process = desktop.app_process();
    desktop.click("Create: Three nodes (for 8h)");
    home.await_step("Start the control plane");
    desktop.click("Quit");
    window.see(&["Quit while work is under way?"]);
    window.click("Cancel work and quit");
    until("the app to exit", || shell(&format!("ps -o state= -p {process} | tr -d Z || true")).is_empty());
    assert_eq!(home.last_operation()["status"], "cancelled");
    home.assert_nothing_left();
}
