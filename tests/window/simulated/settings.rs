//! The Settings screen.

use crate::support::window::Window;
use crate::support::{Home, assert_mentions, until};

#[test]
fn the_settings_screen_marks_what_is_stored() {
    let home = Home::new();
    let window = Window::open(&home);
    let is_marked = |meaning: &str| {
        let marks =
            "return [...document.querySelectorAll(':checked')].map((mark) => mark.parentNode.innerText)";
        window.evaluate(marks).as_array().unwrap().iter().any(|mark| mark.as_str().unwrap().trim() == meaning)
    };
    window.click("Settings");
    window.click("Add it to my kubeconfig");
    until("the mark", || is_marked("Add it to my kubeconfig"));
    assert_eq!(home.json("settings")[0]["value"], "merge");
    window.inspect("settings");
    home.run("settings new-clusters separate").ok();
    until("the command line's choice", || is_marked("Leave my kubeconfig alone"));

    home.write(".config/autostart", "a file where the folder belongs");
    window.click("From login on, in the background");
    window.see(&["The login item could not be changed"]);
    assert!(is_marked("Once I use Skerry again"));
}

#[test]
fn settings_put_the_command_on_the_path_and_replace_nothing() {
    let home = Home::new();
    let window = Window::open(&home);
    window.click("Settings");
    window.click("Put a link to it on my PATH");
    until("the link", || home.path(".local/bin/skerry").exists());
    assert_mentions(&home.script(".local/bin/skerry settings link-cli"), &["* on"]);
    window.click("Leave it where it is");
    until("the link to go", || !home.path(".local/bin/skerry").exists());
    home.write(".local/bin/skerry", "theirs");
    home.run("settings link-cli on").fails_with(&["exists already"]);
    home.run("settings link-cli off").ok();
    assert_eq!(home.read(".local/bin/skerry"), "theirs");
}
