//! Snapshots through kills at every step, and of clusters that are stopped, older or made by kubeadm.

use crate::cluster::dedicated::kills::{NAME, assert_deleted, kill_at};
use crate::cluster::dedicated::snapshots::{CONTAINERS, among_snapshots, create_stack, in_stack, mark};
use crate::support::{Home, assert_mentions, older_node_image, shell};

const RESTORE: &str = "snapshot restore victim first --yes --allow-data-loss";

#[test]
fn a_restore_that_is_killed_or_fails_leaves_one_moment_or_the_other() {
    let home = Home::new();
    create_stack(&home, NAME, "");
    home.run("snapshot save victim first").ok();
    let steps = [
        ("Check the snapshot", "later"),
        ("Remove the old nodes", "saved"),
        ("Start the control plane", "saved"),
        ("API server answers", "saved"),
        ("Start kubelets", "saved"),
        ("DNS answers", "saved"),
    ];
    for (step, expected) in steps {
        in_stack(&home, NAME, "write_marks later");
        kill_at(&home, RESTORE, step);
        home.run("apply -f spec.yaml --yes").ok();
        home.in_cluster(NAME, "ready claimed outside");
        assert_eq!(mark(&home, NAME), expected, "{step}");
        assert_eq!(home.resources().len(), 5, "{step}: {:?}", home.resources());
    }

    in_stack(&home, NAME, "write_marks later");
    among_snapshots(&home, "printf damage | dd of=first/node-1.tar bs=1 seek=100000 conv=notrunc");
    home.run(RESTORE).fails_with(&["The snapshot first is damaged"]);
    home.run("create copy --snapshot first").fails_with(&["The snapshot first is damaged"]);
    assert_eq!(mark(&home, NAME), "later");
    assert_deleted(&home);
}

#[test]
fn a_cluster_thaws_when_its_save_is_killed_and_can_be_saved_while_stopped() {
    let home = Home::new();
    create_stack(&home, NAME, "");
    home.in_cluster(NAME, "kubectl exec claimed -- dd if=/dev/zero of=/data/bulk bs=1M count=1500");
    let containers = home.in_cluster(NAME, CONTAINERS);
    let mut saving = home.spawn("snapshot save victim first");
    home.await_step("Freeze the cluster");
    home.in_cluster(NAME, "while kubectl get --raw /readyz --request-timeout 300ms; do :; done");
    saving.kill().and(saving.wait()).unwrap();
    home.in_cluster(NAME, "kubectl exec --request-timeout 15s claimed -- rm /data/bulk");
    assert_eq!(home.in_cluster(NAME, CONTAINERS), containers);
    assert_eq!(home.json("snapshot list"), serde_json::json!([]));

    home.run("stop victim --yes").ok();
    assert_mentions(&home.run("snapshot save victim first --dry-run").ok(), &["It takes about"]);
    home.run("snapshot save victim first").ok();
    assert_eq!(home.status(NAME), "stopped");
    assert_eq!(among_snapshots(&home, "ls -A | grep -v lock"), "first");
    home.run("start victim").ok();
    assert_deleted(&home);

    shell("docker volume ls -q --filter label=skerry.dev/cache-of | xargs docker volume rm");
    home.write_spec("copy", "docker: {snapshot: first}, nodePools: [{name: web, count: 2}]");
    home.run("apply -f spec.yaml --yes").ok();
    assert_eq!((mark(&home, "copy"), home.planned()), ("saved".into(), vec![]));
    let images = shell("docker exec copy-web-2 ctr -n k8s.io images list -q");
    assert!(images.contains(&std::env::var("PROBE_IMAGE").unwrap()), "{images}");

    in_stack(&home, "copy", "write_marks later");
    home.run("snapshot restore copy first --yes --allow-data-loss").ok();
    assert_eq!((mark(&home, "copy"), &home.json("show copy")["nodeCount"]), ("saved".into(), &2.into()));
    home.run("delete copy --yes").ok();
    home.assert_nothing_left();
}

#[test]
fn an_older_cluster_that_kubeadm_made_on_a_shared_network_is_copied() {
    let home = Home::new();
    create_stack(&home, NAME, &format!("image: '{}', bootstrap: kubeadm, network: team", older_node_image()));
    home.run("snapshot save victim first").ok();
    assert_deleted(&home);
    shell("docker network rm team");
    home.run("create copy --snapshot first").ok();
    assert_eq!(mark(&home, "copy"), "saved");
    assert_eq!(home.in_cluster("copy", "kubectl exec claimed -- wget -qO- web"), "web");
    home.run("stop copy --yes").ok();
    home.run("start copy").ok();
    home.run("delete copy --yes").ok();
    home.assert_nothing_left();
}
