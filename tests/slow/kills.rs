//! SIGKILL at every step of every kind of operation, each on a fresh cluster.

use crate::cluster::dedicated::kills::{NAME, assert_deleted, assert_finished, create, kill_at, spec};
use crate::support::{Home, node_image, older_node_image};

#[test]
fn in_a_create() {
    let steps = [
        "Make keys and network",
        "Start the control plane",
        "Start 1 worker",
        "API server answers",
        "Install system pods",
        "Nodes are Ready",
        "DNS answers",
    ];
    survive_apply(None, &spec(&node_image(), 1), &steps);
}

#[test]
fn in_a_scale_up() {
    let steps = ["Start 2 workers", "Start kubelets", "Nodes are Ready", "DNS answers"];
    survive_apply(Some(&spec(&node_image(), 0)), &spec(&node_image(), 2), &steps);
}

#[test]
fn in_a_scale_down() {
    let steps = ["Drain 1 node", "Remove 1 node"];
    survive_apply(Some(&spec(&node_image(), 2)), &spec(&node_image(), 1), &steps);
}

#[test]
fn in_an_upgrade() {
    let steps = [
        "Get the node image",
        "Start the control plane",
        "Start 1 worker",
        "API server answers",
        "Start kubelets",
        "Update system pods",
        "Nodes are Ready",
        "DNS answers",
    ];
    survive_apply(Some(&spec(&older_node_image(), 1)), &spec(&node_image(), 1), &steps);
}

#[test]
fn in_a_delete() {
    let home = Home::new();
    create(&home, &spec(&node_image(), 1));
    kill_at(&home, "delete victim --yes", "Remove nodes and network");
    assert_deleted(&home);
}

/// Kills the apply of `after` at each step twice: once to finish it with another apply, and once to delete what is left.
fn survive_apply(before: Option<&str>, after: &str, steps: &[&str]) {
    let kill = |step: &str| {
        eprintln!("killing at “{step}”");
        let home = Home::new();
        if let Some(before) = before {
            create(&home, before);
        }
        home.write_spec(NAME, after);
        kill_at(&home, "apply -f spec.yaml --yes", step);
        home
    };
    for step in steps {
        let home = kill(step);
        assert_finished(&home, after, &node_image());
        if before.is_some() {
            home.in_cluster(NAME, "kubectl get configmap witness");
        }
        assert_deleted(&home);
        assert_deleted(&kill(step));
    }
}
