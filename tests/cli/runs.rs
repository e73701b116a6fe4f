//! `skerry run`.

use serde_json::json;

use crate::simulators::Simulator;
use crate::simulators::gridscale::Gridscale;
use crate::support::{Background, Home, Outcome, assert_mentions, shell, until};

fn running(home: &Home, flags: &str, script: &str) -> std::process::Command {
    let mut command = home.skerry(&format!("run {flags} -- bash -c"));
    command.arg(script);
    command
}

#[test]
fn signals_reach_the_command_and_even_a_killed_run_leaves_nothing() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    for (flags, signal, code) in
        [("-c gridscale", "TERM", Some(3)), ("-c gridscale", "KILL", None), ("--from ci", "KILL", None)]
    {
        if flags == "--from ci" {
            home.run("ready-pool save ci -c gridscale --size 0 --yes").ok();
        }
        home.write("started", "");
        let script =
            "trap 'exit 3' TERM; echo yes >started; while kill -0 $PPID 2>/dev/null; do sleep 0.1; done";
        let mut run = Background::start(running(&home, flags, script).stderr(std::process::Stdio::null()));
        until("the command", || !home.read("started").is_empty());
        assert_eq!(home.json("list")[0]["isOfRun"], true);
        shell(&format!("kill -{signal} {}", run.0.id()));
        assert_eq!(run.0.wait().unwrap().code(), code);
        until("the cluster to go", || service.names().is_empty());
        until("its record to go", || home.json("list") == json!([]));
    }
}

#[test]
fn keep_on_failure_keeps_only_after_a_failure() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    Outcome::of(&mut running(&home, "-c gridscale --keep-on-failure", "true")).ok();
    let failed = Outcome::of(&mut running(&home, "-c gridscale --keep-on-failure", "kill -KILL $$"));
    assert_eq!(failed.code, Some(137));
    until("the keeper to end", || home.keeper().is_none());
    let [kept] = service.names().try_into().unwrap();
    assert_mentions(&failed.stderr, &[&format!("skerry env {kept}")]);
    assert_eq!(home.status(&kept), "ready");
}

#[test]
fn an_interrupt_from_another_program_reaches_a_command_in_the_foreground() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    home.write("job", "trap 'exit 4' INT; kill -INT $PPID; for _ in {1..300}; do sleep 0.1; done");
    assert_eq!(
        home.script("script -qec 'skerry run -c gridscale -- bash job' /dev/null >log || echo $?"),
        "4"
    );
}
