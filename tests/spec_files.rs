//! Spec files and approvals on the command line.

use std::process::Stdio;

use serde_json::json;

use crate::support::home::SHARED;
use crate::support::{Home, Outcome, assert_mentions};

#[test]
fn a_printed_spec_plans_nothing_however_it_is_saved() {
    let text = SHARED.run("spec trio").ok();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let files = [
        text.clone().into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.replace('"', "").replace("2Gi", "2 GB").into_bytes(),
        SHARED.run("spec trio -o json").ok().into_bytes(),
    ];
    for bytes in files {
        std::fs::write(SHARED.path("spec.yaml"), bytes).unwrap();
        assert_eq!(SHARED.planned(), [""; 0]);
    }
    let mut from_stdin = SHARED.skerry("apply -f -");
    from_stdin.stdin(std::fs::File::open(SHARED.path("spec.yaml")).unwrap());
    assert_mentions(&Outcome::of(&mut from_stdin).ok(), &["There is nothing to do"]);
}

#[test]
fn errors_point_at_their_lines_all_at_once() {
    let home = Home::new();
    let text = "apiVersion: skerry.dev/v1\nkind: Cluster\nmetadata:\n  name: shop\nspec:\n  nodePools:
    - name: web\n      memroy: 2Gi\n      cores: 9000\n";
    std::fs::write(home.path("shop.yaml"), text).unwrap();
    for command in ["plan", "apply --yes", "create"] {
        home.run(&format!("{command} -f shop.yaml")).fails_with(&[
            "shop.yaml:8: There is no field “memroy” here. Did you mean memory?",
            "8 |       memroy: 2Gi",
            "shop.yaml:9: A node here cannot have 9000 cores.",
        ]);
    }
    home.run("plan -f absent.yaml").fails_with(&["Could not read absent.yaml"]);
    let mut endless = home.skerry("plan -f -");
    Outcome::of(endless.stdin(Stdio::from(std::fs::File::open("/dev/zero").unwrap())))
        .fails_with(&["larger than 1 MiB"]);
    home.assert_nothing_left();
}

#[test]
fn overcommitting_the_host_is_a_warning() {
    let home = Home::new();
    let host = home.json("releases")["host"]["size"]["memory"].take();
    home.write_spec("greedy", &format!("nodePools: [{{name: web, count: 2, memory: {host}}}]"));
    let plan = home.json("plan -f spec.yaml");
    assert_eq!(plan["actions"][0]["summary"], "Create greedy");
    assert_mentions(&plan["warnings"].to_string(), &["Pods may be killed under load"]);
    assert_eq!(home.json("history"), json!([]));
}
