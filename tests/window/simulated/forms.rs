//! What the window's forms and questions say is what happens. Its clusters are simulated.

use crate::simulators::Simulator;
use crate::simulators::gridscale::{Gridscale, USER};
use crate::support::bus::Desktop;
use crate::support::window::{ENTER, Window};
use crate::support::{Home, until};

#[test]
fn a_template_gives_the_lifetime_that_its_form_showed() {
    let home = Home::new();
    let desktop = Desktop::start();
    let window = Window::open(&home);
    let await_lifetime =
        |ttl: &str| window.await_that(&format!("document.querySelector('[name=ttl]').value === '{ttl}'"));
    for opener in ["New cluster", "Single node"] {
        window.click(opener);
        await_lifetime("8h");
        window.click("Cancel");
    }

    window.click("Templates");
    window.click("More for Single node");
    window.click("Edit…");
    await_lifetime("8h");
    window.fill("ttl", ENTER);
    desktop.await_item("Create: Single node (kept)");
    desktop.await_item("Create: Three nodes (for 8h)");
    window.see(&["runs everything · kept", "deleted after 8h"]);
}

#[test]
fn a_new_addon_asks_for_input_and_its_chart_can_be_chosen() {
    let home = Home::new();
    let desktop = Desktop::start();
    home.write("till/Chart.yaml", "{apiVersion: v2, name: till, version: 1.0.0}");
    let window = Window::open(&home);
    window.click("New cluster");
    window.click("Add add-on");
    window.see(&["Give the new add-on a name.", "It cannot be created yet"]);
    window.await_that("document.querySelector('dialog [role=alert], dialog [aria-invalid=true]') === null");
    window.fill("addon-name", "Till!");
    window.await_that("document.querySelector('[name=addon-name]').ariaInvalid === 'true'");
    window.inspect("create-addon-problem");

    window.point_and_click("[name=addon-name]");
    window.strike("Tab Down Down");
    window.click("Choose folder…");
    Window::choose_file("Choose a folder", &home.path("till"));
    window.await_that("document.querySelector('[name=addon-chart]').value.endsWith('/till')");

    // Closing the window only hides it, with all that is in it.
    Window::close();
    until("the window to go", || !Window::is_visible());
    desktop.click("New cluster…");
    until("the window to return", Window::is_visible);
    window.await_that("document.querySelector('[name=addon-name]').value === 'Till!'");
}

#[test]
fn a_cluster_that_takes_the_name_while_the_question_is_open_is_not_deleted() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    home.run("create shop -c gridscale").ok();
    let window = Window::open(&home);
    window.click("More for shop");
    window.click("Delete…");
    window.see(&["in the account of the connection gridscale", USER]);
    window.await_that("!document.querySelector('dialog .danger').disabled");
    window.inspect("delete-remote");
    home.script("skerry delete shop --yes; skerry create shop -c gridscale");
    window.click("Delete cluster");
    window.see(&["has changed or been replaced", "Nothing was deleted"]);
    assert_eq!(service.names(), ["shop"]);

    window.click("Keep it");
    window.click("History");
    window.await_that("document.querySelector('[aria-label=Operations] strong').textContent === 'shop'");
}

#[test]
fn a_change_that_was_cut_short_is_resumed_and_a_ready_pool_shows_its_progress() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    home.run("create shop -c gridscale --pool name=web").ok();
    service.state().world.clockwork.is_held = true;
    let mut scale = home.spawn("scale shop web 3 --yes");
    until("the request", || !service.requests("PATCH").is_empty());
    scale.kill().and(scale.wait()).unwrap();
    // The app would finish a younger one by itself.
    home.sql(&["UPDATE operations SET started_at = '2020-01-01T00:00:00Z'"]);

    let window = Window::open(&home);
    window.see(&["Interrupted", "Finish it…"]);
    assert!(!window.text().contains("skerry resume"));
    window.click("Resume…");
    window.see(&["What is left to do on shop"]);
    window.inspect("resume");
    window.click("Resume");
    window.see(&["Updating"]);

    home.run("ready-pool save ci -c gridscale --yes").ok();
    window.see(&["1 building", "Create on gridscale (step 1 of"]);
    window.inspect("building");
    service.state().world.clockwork.is_held = false;
    window.see(&["1 ready"]);
    until("the change", || home.status("shop") == "ready");
}

#[test]
fn the_form_fits_a_template_to_gridscale_and_offers_its_own_fields() {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    let window = Window::open(&home);
    window.click("Connections");
    window.click("More for gridscale");
    window.click("New cluster here…");
    window.click("Three nodes");
    window.fill("cluster-name", "shop");
    window.fill("ttl", "");
    window.see(&["gridscale bills 3 nodes"]);
    window.fill("minNodes", "2");
    window.fill("maxNodes", "5");
    window.click("More options");
    window.see(&["Spare node in upgrades", "up to 5 nodes", "deploy gridscale's cluster autoscaler"]);
    window.inspect("create-autoscaled");
    window.click("Create");
    window.see(&["Ready"]);
    window.click("shop");
    window.see(&["autoscaled, 2 to 5"]);
}
