//! Settings and templates.

use crate::support::Home;
use crate::support::browser::Spec;

#[test]
fn the_settings_screen_marks_what_is_stored() {
    Spec::run(&Home::new(), "settings");
}

#[test]
fn settings_put_the_command_on_the_path_and_replace_nothing() {
    let home = Home::new();
    Spec::run(&home, "settings");
    home.write(".local/bin/skerry", "theirs");
    home.run("settings link-cli on").fails_with(&["exists already"]);
    home.run("settings link-cli off").ok();
    assert_eq!(home.read(".local/bin/skerry"), "theirs");
}

#[test]
fn templates_are_shared_with_the_cli_and_their_names_stay_text() {
    Spec::run(&Home::new(), "templates");
}

#[test]
fn a_template_gives_the_lifetime_that_its_form_showed() {
    Spec::run(&Home::new(), "templates");
}

#[test]
fn the_pull_through_cache_is_turned_on_and_given_registries() {
    Spec::run(&Home::new(), "settings");
}
