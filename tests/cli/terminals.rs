//! How commands get on with the shell and the terminal around them.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use serde_json::json;

use crate::simulators::Simulator;
use crate::simulators::gridscale::Gridscale;
use crate::support::{Home, Outcome, assert_mentions, until};

fn start() -> (Simulator<Gridscale>, Home) {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    (service, home)
}

#[test]
fn the_keeper_holds_no_lock_or_pipe_of_the_command_that_started_it() {
    let (_service, home) = start();
    home.script(
        "{ exec 3>&1; flock job.lock skerry create shop -c gridscale --ttl 1h; } | timeout 200 cat
         flock --nonblock job.lock true",
    );
    assert!(home.keeper().is_some());
    assert_eq!(
        home.script("skerry run -c gridscale -- sh -c 'echo passed on >&3' 3>&1 >/dev/null"),
        "passed on"
    );
}

#[test]
fn a_hangup_cancels_a_create_unless_it_is_ignored() {
    let (service, home) = start();
    for (setup, status, left) in
        [("--default-signal=HUP", "cancelled", 0), ("--ignore-signal=HUP", "succeeded", 1)]
    {
        service.state().world.clockwork.is_held = true;
        let mut command = home.command("env");
        command.args([setup, "skerry", "create", "shop", "-c", "gridscale"]).stdout(Stdio::null());
        let mut create = command.stderr(Stdio::null()).spawn().unwrap();
        until("the create to arrive", || service.names().len() == 1);
        // The shell passes it on, and the system sends it again when the shell has ended.
        home.script(&format!("kill -HUP {}", create.id()));
        until("the cancel", || left == 1 || home.last_operation()["cancellable"] == false);
        home.script(&format!("kill -HUP {}", create.id()));
        if left == 0 {
            home.await_step("Delete");
        }
        service.state().world.clockwork.is_held = false;
        create.wait().unwrap();
        assert_eq!((&home.last_operation()["status"], service.names().len()), (&json!(status), left));
    }
}

#[test]
fn every_long_command_takes_a_timeout() {
    let (service, home) = start();
    for words in [
        "apply -f spec.yaml",
        "scale shop worker 2",
        "start shop",
        "stop shop",
        "delete shop",
        "resume shop",
        "approve shop",
        "drift shop --restore",
        "load-image shop shop:dev",
        "adopt gridscale shop",
        "disown shop",
    ] {
        let refused = home.run(&format!("{words} --timeout soon")).fails_with(&["not a length of time"]);
        assert_eq!(refused.code, Some(2));
    }
    home.run("create shop -c gridscale").ok();
    service.state().world.clockwork.is_held = true;
    home.run("scale shop worker 2 --yes --timeout 1s").fails_with(&["Gave up after 1s"]);
}

#[test]
fn a_confirmed_delete_spares_a_cluster_that_has_taken_the_name_since() {
    let (service, home) = start();
    home.run("create shop -c gridscale").ok();
    let mut terminal = home.command("script");
    terminal.args(["-qec", "skerry delete shop", "/dev/null"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut terminal = terminal.spawn().unwrap();
    let mut shown = Vec::new();
    while !shown.ends_with(b"[y/N] ") {
        let mut byte = [0];
        terminal.stdout.as_mut().unwrap().read_exact(&mut byte).unwrap();
        shown.extend(byte);
    }
    assert_mentions(&String::from_utf8_lossy(&shown), &["the connection gridscale"]);
    home.script("skerry delete shop --yes; skerry create shop -c gridscale");
    terminal.stdin.as_mut().unwrap().write_all(b"y\n").unwrap();
    let outcome = Outcome::from(terminal.wait_with_output().unwrap());
    assert_mentions(&outcome.stdout, &["made anew", "Nothing was deleted"]);
    assert_eq!((outcome.code, service.names()), (Some(1), vec!["shop".into()]));
}

#[test]
fn a_path_that_is_not_utf_8_is_refused_without_a_panic() {
    let (_service, home) = start();
    home.apply("shop", "connection: gridscale");
    let folder = home.path("").join(OsStr::from_bytes(b"caf\xe9"));
    std::fs::create_dir(&folder).unwrap();
    std::fs::copy(home.path("spec.yaml"), folder.join("spec.yaml")).unwrap();
    Outcome::of(home.skerry("follow shop -f spec.yaml").current_dir(&folder))
        .fails_with(&["not valid UTF-8"]);
    Outcome::of(home.skerry("kubeconfig shop --merge").env("KUBECONFIG", folder.join("config")))
        .fails_with(&["UTF-8"]);
    assert!(home.json("show shop")["following"].is_null());
}

#[test]
fn a_load_lets_a_plan_through_and_has_an_apply_wait() {
    let (_service, home) = start();
    home.apply("shop", "connection: gridscale");
    let load = std::fs::File::create(home.state().join("locks/shop.lock")).unwrap();
    load.lock().unwrap();
    home.sql(&["UPDATE operations SET kind = 'load', status = 'running'"]);
    home.write_spec("shop", "connection: gridscale, ttl: 1h");
    assert_eq!(home.planned(), ["Update the spec (in-place)"]);

    let mut apply = home.spawn("apply -f spec.yaml --yes");
    home.run("apply -f spec.yaml --yes --timeout 2s").fails_with(&["another load is under way"]);
    assert!(apply.try_wait().unwrap().is_none());
    drop(load);
    Outcome::from(apply.wait_with_output().unwrap()).ok();
}
