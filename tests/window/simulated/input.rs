//! The window at its smallest, under a real pointer, wheel and keyboard. Its clusters are simulated.

use crate::simulators::Simulator;
use crate::simulators::gridscale::{Gridscale, TOKEN, USER};
use crate::support::input::SMALLEST;
use crate::support::window::Window;
use crate::support::{Home, OWN_KUBECONFIG};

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
fn forms_work_by_keyboard_and_escape_asks_before_it_discards() {
    let home = Home::new();
    let window = Window::open(&home);
    window.resize(SMALLEST);
    let forms = [
        (1, "New cluster", "cluster-name"),
        (2, "New ready pool", "cluster-name"),
        (3, "New template", "cluster-name"),
        (4, "Add connection", "connection-name"),
    ];
    for (screen, opener, first) in forms {
        let open = || {
            window.strike(&format!("ctrl+{screen}"));
            window.see(&[opener]);
            window.point_and_click(".screen-head .primary");
            window.await_that(&format!("{FOCUS}.name === '{first}'"));
        };
        open();
        window.strike("Escape");
        window.await_that(&format!("{DIALOGS} === 0"));

        open();
        window.paste("pasted");
        window.await_that(&format!("{FOCUS}.value === 'pasted'"));
        window.strike("Escape");
        window.see(&["Discard what you have entered?"]);
        window.strike("Escape");
        window.await_that(&format!("{DIALOGS} === 1 && {FOCUS}.value === 'pasted'"));

        // Tab leads to the buttons, and whatever it passes is scrolled into sight.
        for stop in 0.. {
            assert!(stop < 40, "Tab does not reach Cancel in {opener}");
            window.evaluate(&format!("window.left = {FOCUS}"));
            window.strike("Tab");
            window.await_that(&format!("{FOCUS} !== window.left && middleOf(':focus') !== null"));
            if window.evaluate(&format!("return {FOCUS}.textContent")) == "Cancel" {
                break;
            }
        }
        window.strike("Escape");
        window.await_that(&format!("{FOCUS}.textContent === 'Keep editing'"));
        window.strike("Tab Return");
        window.await_that(&format!("{DIALOGS} === 0 && {FOCUS}.textContent === '{opener}'"));
    }
}

#[test]
fn nothing_moves_while_a_cluster_is_edited_and_an_old_plan_is_marked() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    home.run("create shop -c gridscale --pool name=web --pool name=db").ok();
    let window = Window::open(&home);
    window.resize(SMALLEST);
    window.click("shop");
    window.click("Node pools");
    window.see(&["matches its spec", "Storage each"]);
    let field = "[aria-label='Pool db'] [name=count]";
    let place = window.place_of(field);

    window.point_and_click("[aria-label='Pool web'] [name=memory]");
    window.paste("plenty");
    window.see(&["Pool web: “plenty” is not a size"]);
    assert_eq!(window.place_of(field), place);
    window.paste("8Gi");
    window.see(&["Resize web", "Nothing changes until you apply it"]);
    {
        // The service cannot answer while its state is held.
        let _held = service.state();
        window.paste("16Gi");
        window.see(&["Out of date. Planning again", "out of date"]);
        window.await_that("document.querySelector('[data-apply]').disabled");
    }

    window.strike("ctrl+1");
    window.see(&["Discard your changes to shop?"]);
    window.strike("Escape");
    service.state().world.clockwork.is_held = true;
    window.point_and_click("[data-apply]");
    window.see(&["A change is under way"]);
    assert_eq!(window.place_of(field), place);
    window.inspect("progress");
    // What has been applied is no reason to stay.
    window.strike("ctrl+1");
    window.see(&["New cluster", "Updating"]);
    service.state().world.clockwork.is_held = false;
    window.see(&["Ready"]);

    window.click("shop");
    window.click("YAML");
    window.see(&["memory: 16Gi"]);
    window.point_and_click(".cm-line:first-child");
    window.paste(&home.run("spec shop").ok().replace("16Gi", "32Gi"));
    window.see(&["memory: 32Gi", "Resize web"]);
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
