//! The real tray menu, clicked over D-Bus, and the life of the app around it.

use std::process::Stdio;

use crate::support::bus::Desktop;
use crate::support::window::Window;
use crate::support::{Background, Home, eventually, shell, until};

fn launch(home: &Home) -> Background {
    Background::start(home.command(env!("CARGO_BIN_EXE_skerry-desktop")).stderr(Stdio::null()))
}

#[track_caller]
fn assert_exits(app: &mut Background) {
    assert!(eventually("the app to exit", || app.0.try_wait().unwrap()).success());
}

#[test]
fn closing_hides_the_window_and_a_second_launch_raises_the_first() {
    let home = Home::new().with("SKERRY_NODE_IMAGE", "127.0.0.1:1/node:absent");
    let desktop = Desktop::start();
    let mut first = launch(&home);
    desktop.await_item("No clusters");
    Window::close();
    until("the window to go", || !Window::is_visible());
    assert_exits(&mut launch(&home));
    until("the window to return", Window::is_visible);
    assert_eq!(desktop.app_process(), first.0.id());

    // A hidden window still gets what the tray asks of it.
    Window::close();
    until("the window to go", || !Window::is_visible());
    desktop.click("New cluster…");
    let window = eventually("the window", Window::x11_id);
    until("Enter to submit the dialog", || {
        shell(&format!("xdotool windowfocus {window} sleep 1 key Return"));
        home.last_operation()["kind"] == "create"
    });

    let mut of_another_home = launch(&Home::new());
    until("a second instance", || desktop.app_process() == of_another_home.0.id());
    desktop.click("Quit");
    assert_exits(&mut of_another_home);
    assert_eq!(first.0.try_wait().unwrap(), None);
}

#[test]
fn closing_quits_where_there_is_no_tray() {
    let home = Home::new();
    let mut app = launch(&home);
    Window::close();
    assert_exits(&mut app);
}
