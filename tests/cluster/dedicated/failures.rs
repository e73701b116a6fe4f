//! Creates that are cancelled, or fail, half-way.

use crate::support::{Home, Outcome, assert_mentions, derive_node_image, shell};

#[test]
fn a_cancel_in_mid_create_leaves_nothing_behind() {
    let home = Home::new();
    for (step, signal) in [("Start the control plane", "INT"), ("Start 2 workers", "TERM")] {
        let create = home.spawn("create demo --pool name=web,count=2");
        home.await_step(step);
        shell(&format!("kill -{signal} {}", create.id()));
        let outcome = Outcome::from(create.wait_with_output().unwrap())
            .fails_with(&["Cancelled", "Nothing was left behind"]);
        assert_eq!(outcome.code, Some(130));
        assert_eq!(home.last_operation()["status"], "cancelled");
        home.assert_nothing_left();
    }
}

#[test]
fn another_process_finds_it_busy_and_can_cancel_it() {
    let home = Home::new();
    let create = home.spawn("create demo");
    home.await_step("API server answers");
    home.run("delete demo --yes").fails_with(&["demo is busy", "skerry cancel demo"]);
    home.run("cancel demo").ok();
    home.assert_nothing_left();
    Outcome::from(create.wait_with_output().unwrap()).fails_with(&["Cancelled"]);
    assert_mentions(&home.run("history --id 1").ok(), &["demo-control-plane: console"]);
}

#[test]
fn a_failed_create_names_its_step_and_keeps_the_logs_that_explain_it() {
    let home = Home::new();
    derive_node_image(
        "broken:1",
        r"printf '#!/bin/sh\necho fatal: the kubelet is out of order; exit 1' >/usr/bin/kubelet",
    );
    // Long enough for a busy machine to get as far as the step that cannot end.
    let outcome = home.run("create demo --image broken:1 --timeout 50s");
    shell("docker rmi broken:1");
    outcome.fails_with(&[
        "Gave up after 50s at “API server answers”",
        "the kubelet is out of order",
        "history --id 1",
    ]);
    home.assert_nothing_left();
    assert_mentions(
        &home.run("history --id 1").ok(),
        &["kubelet and containerd", "the kubelet is out of order"],
    );
}

#[test]
fn a_component_that_refuses_a_flag_fails_the_create_in_its_own_words() {
    let home = Home::new();
    // Without a pod network, nothing else that a create waits for needs the scheduler.
    home.write_spec(
        "demo",
        "docker: {cni: none, kubeadmPatches: ['{kind: ClusterConfiguration, scheduler: {extraArgs: {colour: teal}}}']}",
    );
    let outcome = home
        .run("apply -f spec.yaml --yes")
        .fails_with(&["The scheduler on demo-control-plane keeps exiting", "unknown flag: --colour"]);
    assert!(
        !outcome.stderr.contains("Gave up") && !outcome.stderr.contains("--bootstrap"),
        "{}",
        outcome.stderr
    );
    home.assert_nothing_left();
}

#[test]
fn a_node_that_is_killed_with_a_frozen_pod_is_still_removed() {
    let home = Home::new();
    let creating = crate::support::Background(home.spawn("create frozen"));
    home.await_step("API server answers");
    drop(creating);
    // Under cgroup v2, which has no such folder, frozen processes can be killed.
    let freeze = "cd /sys/fs/cgroup/freezer || exit 0; mkdir pod; sleep 999 >/dev/null 2>&1 & echo $! >pod/tasks; echo FROZEN >pod/freezer.state";
    home.script(&format!("docker exec frozen-control-plane sh -c '{freeze}'"));
    home.run("delete frozen --yes").ok();
    home.assert_nothing_left();
}
