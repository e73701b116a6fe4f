//! SIGKILL in mid-operation, at one step of the commonest operations. `slow::kills` tries every step of each.

use crate::support::{Home, node_image};

pub const NAME: &str = "victim";

#[test]
fn a_create_a_scale_and_a_delete_are_each_finished_after_a_kill() {
    let home = Home::new();
    let survive = |workers: usize, step: &str| {
        home.write_spec(NAME, &spec(&node_image(), workers));
        kill_at(&home, "apply -f spec.yaml --yes", step);
        assert_finished(&home, &spec(&node_image(), workers), &node_image());
    };
    survive(0, "API server answers");
    home.in_cluster(NAME, "kubectl create configmap witness");
    survive(1, "Start 1 worker");
    home.in_cluster(NAME, "kubectl get configmap witness");
    kill_at(&home, "delete victim --yes", "Remove nodes and network");
    assert_deleted(&home);
}

pub fn spec(image: &str, workers: usize) -> String {
    format!("docker: {{image: '{image}'}}, nodePools: [{{name: web, count: {workers}}}]")
}

/// Creates the cluster with an object in it, which shows later that it was not made anew.
pub fn create(home: &Home, spec: &str) {
    home.apply(NAME, spec);
    home.in_cluster(NAME, "kubectl create configmap witness");
}

pub fn kill_at(home: &Home, words: &str, step: &str) {
    let mut victim = home.spawn(words);
    home.await_step(step);
    victim.kill().and(victim.wait()).unwrap();
    assert_eq!(home.last_operation()["status"], "interrupted");
    assert_eq!(home.status(NAME), "interrupted");
}

/// Applies the spec again, and expects a usable cluster of that image with nothing left over.
pub fn assert_finished(home: &Home, spec: &str, image: &str) {
    home.apply(NAME, spec);
    let cluster = home.json("show victim");
    let nodes = cluster["nodeCount"].as_u64().unwrap() as usize;
    assert_eq!(cluster["status"], "ready");
    assert_eq!(home.resources().len(), 2 * nodes + 1, "{:?}", home.resources());
    let version = image.rsplit(':').next().unwrap();
    let listed = home.in_cluster(NAME, "kubectl get nodes --no-headers | awk '{print $2, $5}'");
    assert_eq!(listed, vec![format!("Ready {version}"); nodes].join("\n"));
    home.assert_usable(NAME, nodes);
}

pub fn assert_deleted(home: &Home) {
    home.run("delete victim --yes").ok();
    home.assert_nothing_left();
}
