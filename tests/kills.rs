//! SIGKILL in mid-operation. `scripts/stress` runs every step; otherwise one of each job is enough.

use crate::support::{Home, node_image, older_node_image};

const NAME: &str = "victim";

struct Job {
    /// The spec that the cluster has first, if it exists.
    before: Option<String>,
    /// The spec that is being applied. Absent: the cluster is being deleted.
    after: Option<String>,
    steps: &'static [&'static str],
    sample: &'static str,
}

fn spec(image: &str, workers: usize) -> Option<String> {
    Some(format!("docker: {{image: '{image}'}}, nodePools: [{{name: web, count: {workers}}}]"))
}

#[test]
fn create() {
    let steps = &[
        "Make keys and network",
        "Start the control plane",
        "Start 1 worker",
        "API server answers",
        "Install system pods",
        "Nodes are Ready",
        "DNS answers",
    ];
    survive(&Job { before: None, after: spec(&node_image(), 1), steps, sample: "Start 1 worker" });
}

#[test]
fn scale_up() {
    let steps = &["Start 2 workers", "Start kubelets", "Nodes are Ready", "DNS answers"];
    survive(&Job {
        before: spec(&node_image(), 0),
        after: spec(&node_image(), 2),
        steps,
        sample: "Start 2 workers",
    });
}

#[test]
fn scale_down() {
    let steps = &["Drain 1 node", "Remove 1 node"];
    survive(&Job {
        before: spec(&node_image(), 2),
        after: spec(&node_image(), 1),
        steps,
        sample: "Remove 1 node",
    });
}

#[test]
fn upgrade() {
    let steps = &[
        "Get the node image",
        "Start the control plane",
        "Start 1 worker",
        "API server answers",
        "Start kubelets",
        "Update system pods",
        "Nodes are Ready",
        "DNS answers",
    ];
    survive(&Job {
        before: spec(&older_node_image(), 1),
        after: spec(&node_image(), 1),
        steps,
        sample: "Start 1 worker",
    });
}

#[test]
fn delete() {
    let steps = &["Remove nodes and network"];
    survive(&Job { before: spec(&node_image(), 1), after: None, steps, sample: "Remove nodes and network" });
}

fn survive(job: &Job) {
    if std::env::var("SKERRY_KILL_MATRIX").as_deref() != Ok("full") {
        return finish(job, &kill_at(job, job.sample), job.after.is_some());
    }
    for step in job.steps {
        for applies in [true, false].into_iter().filter(|applies| job.after.is_some() || !applies) {
            eprintln!("killing at “{step}”, finishing with {}", if applies { "apply" } else { "delete" });
            finish(job, &kill_at(job, step), applies);
        }
    }
}

fn kill_at(job: &Job, step: &str) -> Home {
    let home = Home::new();
    if let Some(before) = &job.before {
        home.apply(NAME, before);
        home.in_cluster(NAME, "kubectl create configmap witness");
    }
    job.after.iter().for_each(|after| home.write_spec(NAME, after));
    let mut victim =
        home.spawn(if job.after.is_some() { "apply -f spec.yaml --yes" } else { "delete victim --yes" });
    home.await_step(step);
    victim.kill().and(victim.wait()).unwrap();
    assert_eq!(home.last_operation()["status"], "interrupted");
    assert_eq!(home.status(NAME), "interrupted");
    home
}

fn finish(job: &Job, home: &Home, applies: bool) {
    if let Some(after) = job.after.as_ref().filter(|_| applies) {
        home.apply(NAME, after);
        let cluster = home.json("show victim");
        let nodes = cluster["nodeCount"].as_u64().unwrap() as usize;
        assert_eq!(cluster["status"], "ready");
        assert_eq!(home.resources().len(), 2 * nodes + 1, "{:?}", home.resources());
        let version = node_image().rsplit(':').next().unwrap().to_owned();
        let listed = home.in_cluster(NAME, "kubectl get nodes --no-headers | awk '{print $2, $5}'");
        assert_eq!(listed, vec![format!("Ready {version}"); nodes].join("\n"));
        home.assert_usable(NAME, nodes);
        if job.before.is_some() {
            home.in_cluster(NAME, "kubectl get configmap witness");
        }
    }
    home.run("delete victim --yes").ok();
    home.assert_nothing_left();
}
