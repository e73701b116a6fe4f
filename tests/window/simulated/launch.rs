//! A launch from the desktop, which has no terminal and lacks what the user's shell profile sets.

use std::process::Command;

use crate::support::{Background, Home, until};

fn from_the_desktop(home: &Home) -> Command {
    let mut app = home.command(env!("CARGO_BIN_EXE_skerry-desktop"));
    app.env_remove("TERM");
    app
}

#[test]
fn the_app_uses_the_home_that_the_profile_names() {
    let home = Home::new();
    home.write(".bash_profile", "export SKERRY_HOME=~/elsewhere");
    let _app = Background::start(from_the_desktop(&home).env_remove("SKERRY_HOME"));
    until("the database", || home.path("elsewhere/skerry.db").exists());
}

#[test]
fn a_login_shell_that_cannot_be_run_is_logged() {
    let home = Home::new();
    let _app = Background::start(from_the_desktop(&home).env("SHELL", "/absent"));
    until("the warning", || home.files_with("login shell's environment failed") == ["skerry.log"]);
}
