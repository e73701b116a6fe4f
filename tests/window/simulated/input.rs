//! The window at its smallest, under a real pointer, wheel and keyboard. Its clusters are simulated.

use crate::simulators::Simulator;
use crate::simulators::gridscale::{Gridscale, TOKEN, USER};
use crate::support::bus::Desktop;
use crate::support::input::SMALLEST;
use crate::support::window::{ENTER, Window};
use crate::support::{Home, OWN_KUBECONFIG, until};

const FOCUS: &str = "document.activeElement";
const DIALOGS: &str = "document.querySelectorAll('dialog[open]').length";

/// A user with enough of everything to overflow each screen.
fn crowded(service: &Simulator<Gridscale>) -> Home {
    let home = service.regular();
    home.script(&format!(
        "skerry create a-shop -c gridscale $(for pool in a b c d; do echo --pool name=$pool; done)
         for number in {{1..12}}; do skerry create c$number -c gridscale; skerry template save t$number; done
         for number in {{1..6}}; do
           echo {TOKEN} | skerry connection add account$number --provider gridscale userId={USER} url={}
           skerry ready-pool save pool$number -c gridscale --size 0 --yes
         done",
        service.url
    ));
    let context = |number| format!("- {{name: context{number}, context: {{cluster: prod, user: me}}}}\n");
    home.write(".kube/config", OWN_KUBECONFIG.to_owned() + &(1..12).map(context).collect::<String>());
    home
}

#[test]
fn the_wheel_reaches_the_end_of_every_screen_dialog_and_menu() {
    let service = Simulator::<Gridscale>::start();
    let home = crowded(&service);
    let window = Window::open(&home);
    window.resize(SMALLEST);
    let screens = ["c12", "pool6", "t12", "account6", "Create a-shop", "Check again", "context11"];
    for (index, text) in screens.into_iter().enumerate() {
        window.strike(&format!("ctrl+{}", index + 1));
        window.see(&[text]);
        window.await_that("scroller().scrollTop === 0");
        // How long the doctor's findings are depends on the machine.
        assert!(window.wheel_to_end() || text == "Check again", "{text}");
    }

    for (screen, opener) in [(1, "New cluster"), (2, "New ready pool"), (3, "New template")] {
        window.strike(&format!("ctrl+{screen}"));
        window.click(opener);
        (0..3).for_each(|_| window.click("Add node pool"));
        assert!(window.wheel_to_end(), "{opener}");
        window.click("Cancel");
    }
    window.strike("ctrl+k");
    window.see(&["Go to History"]);
    assert!(window.wheel_to_end());
    window.strike("Escape");
    window.point_and_click("aside .context");
    window.see(&["Switch the current context"]);
    assert!(window.wheel_to_end());
    window.point_and_click("[aria-label='Switch to context11']");
    window.await_that(&format!("{DIALOGS} === 0"));
    assert_eq!(home.script("kubectl config current-context"), "context11");

    window.strike("ctrl+1");
    window.point_and_click("[aria-label='More for c11']");
    window.see(&["Disown…"]);
    assert!(window.wheel_to_end());
    window.strike("Escape");

    home.write_spec("typos", &(1..40).map(|number| format!("field{number}: 1, ")).collect::<String>());
    window.strike("ctrl+o");
    Window::choose_file("Open a spec", &home.path("spec.yaml"));
    window.see(&["This spec cannot be read"]);
    window.wheel_to_end();
    window.click("Close");

    window.click("a-shop");
    for (tab, text) in [
        ("Overview", "Storage type"),
        ("Node pools", "Add node pool"),
        ("Access", "Tools"),
        ("YAML", "nodePools"),
    ] {
        window.click(tab);
        window.see(&[text]);
        assert!(window.wheel_to_end() || tab == "Overview", "{tab}");
    }
    window.resize((1300, 850));
    window.await_that("fitsWindow()");
}

#[test]
fn a_form_keeps_what_was_pasted_through_escape_and_a_closed_window() {
    let home = Home::new();
    let desktop = Desktop::start();
    home.write("till/Chart.yaml", "{apiVersion: v2, name: till, version: 1.0.0}");
    let window = Window::open(&home);
    window.click("New cluster");
    window.await_that(&format!("{FOCUS}.name === 'cluster-name'"));
    window.paste("pasted");
    window.await_that(&format!("{FOCUS}.value === 'pasted'"));
    // WebKit lets only one cancel in a row be refused.
    for _ in 0..2 {
        window.strike("Escape");
        window.see(&["Discard what you have entered?"]);
        window.strike("Escape");
        window.await_that(&format!("{DIALOGS} === 1 && {FOCUS}.value === 'pasted'"));
    }

    window.click("Add add-on");
    window.fill("addon-name", "till");
    window.strike("Tab Down Down Down");
    window.click("Choose folder…");
    Window::choose_file("Choose a folder", &home.path("till"));
    window.await_that("document.querySelector('[name=addon-chart]').value.endsWith('/till')");

    // Closing the window only hides it, with all that is in it.
    Window::close();
    until("the window to go", || !Window::is_visible());
    desktop.click("New cluster…");
    until("the window to return", Window::is_visible);
    window.await_that("document.querySelector('[name=cluster-name]').value === 'pasted'");

    window.click("Cancel");
    window.click("Templates");
    window.click("More for Single node");
    window.click("Edit…");
    window.fill("ttl", ENTER);
    desktop.await_item("Create: Single node (kept)");
    desktop.await_item("Create: Three nodes (for 8h)");
}

#[test]
fn a_menu_that_moves_beneath_the_pointer_runs_nothing_and_stays_open() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    home.script("skerry create above -c gridscale; skerry create shop -c gridscale");
    let window = Window::open(&home);

    // The menu opens as the button goes down, and moves up with its row.
    window.click_slowly("[aria-label='More for shop']", |(x, y)| {
        home.run("delete above --yes").ok();
        window.await_that(&format!(
            "!document.querySelector('[data-cluster=above]')
             && document.elementFromPoint({x}, {y}).matches('[role=menuitem]')"
        ));
    });

    window.point_and_click("[role=menuitem].bad");
    window.see(&["Delete shop?"]);
    assert_eq!(home.json("exports"), serde_json::json!([]));
}
