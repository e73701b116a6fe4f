//! A cluster with a stack in it is saved, copied and restored. `slow::snapshots` has the rarer ways.

use super::kills;
use crate::support::{Home, Outcome, assert_mentions};

/// The containers of all pods, which are others after any restart.
pub const CONTAINERS: &str = "kubectl get pods -A -o 'jsonpath={..containerID}'";

/// Runs a script that may use `stack.sh`.
#[track_caller]
pub fn in_stack(home: &Home, cluster: &str, script: &str) -> String {
    home.in_cluster(cluster, &format!("{}\n{script}", include_str!("stack.sh")))
}

/// Runs a script in the folder of the home's snapshots.
#[track_caller]
pub fn among_snapshots(home: &Home, script: &str) -> String {
    let folder = home.state().join("snapshots");
    Outcome::of(home.command("bash").current_dir(folder).args(["-euo", "pipefail", "-c", script])).ok()
}

/// Creates a cluster with one worker and the stack, whose marks are `saved`.
pub fn create_stack(home: &Home, cluster: &str, docker: &str) {
    home.apply(cluster, &format!("nodePools: [{{name: web, count: 1}}], docker: {{{docker}}}"));
    home.run(&format!("load-image {cluster} {}", std::env::var("PROBE_IMAGE").unwrap())).ok();
    in_stack(home, cluster, &format!("install_stack {cluster}-web-1; write_marks saved"));
}

/// Checks that all four marks are there and alike, and returns their word.
#[track_caller]
pub fn mark(home: &Home, cluster: &str) -> String {
    let marks = in_stack(home, cluster, "read_marks");
    marks.trim().strip_prefix("4 ").filter(|word| !word.contains(' ')).expect(&marks).into()
}

#[test]
fn a_stack_is_saved_copied_beside_its_source_and_restored_through_a_kill() {
    let home = Home::new();
    let source = kills::NAME;
    home.write("project/private", "only-on-the-host");
    let mount = format!("{}:/mnt/project", home.path("project").display());
    create_stack(&home, source, &format!("ports: ['18080:30080'], mounts: ['{mount}']"));
    let containers = home.in_cluster(source, CONTAINERS);
    let kubeconfig = home.run("kubeconfig victim").ok();
    let token = in_stack(&home, source, "persist lasting_token");

    home.run("snapshot save victim first").ok();
    assert_eq!((home.status(source), home.in_cluster(source, CONTAINERS)), ("ready".into(), containers));
    let listing = among_snapshots(&home, "cat first/*.tar | tar -tv --ignore-zeros | tee ~/listing");
    assert_mentions(&listing, &["./mnt/disk/mark", "./var/lib/etcd/member/snap/db"]);
    for absent in [
        "/mnt/project",
        "./etc/",
        "projected/kube-api-access-[^/]*/.",
        "^-.*/fs/.*kube-apiserver$",
        "/var/lib/dpkg/status",
    ] {
        assert_eq!(among_snapshots(&home, &format!("grep -e '{absent}' ~/listing || true")), "", "{absent}");
    }
    in_stack(&home, source, "write_marks later");

    home.run("snapshot export first stack.snapshot").ok();
    home.run("snapshot import stack.snapshot --as second").ok();
    home.run("create copy --snapshot second --yes").ok();
    assert_eq!([mark(&home, "copy"), mark(&home, source)], ["saved", "later"]);
    let nodes = home.in_cluster("copy", "kubectl get nodes --no-headers | awk '{print $1, $2}'");
    assert_eq!(nodes, "copy-control-plane Ready\ncopy-web-1 Ready");
    let link = home.json("show copy")["links"][0]["url"].as_str().unwrap().to_owned();
    assert!(!link.contains("18080"), "{link}");
    assert_eq!(
        home.in_cluster("copy", &format!("fetch {link}; kubectl exec claimed -- wget -qO- web")),
        "web\nweb"
    );
    home.run("drift copy --exit-code").ok();

    let tokens = format!("opens_with {token}; opens_with $(persist lasting_token)");
    assert_eq!(in_stack(&home, "copy", &tokens), "401\n200");
    home.write("source.yaml", &kubeconfig);
    let server = home.in_cluster("copy", "kubectl config view -o 'jsonpath={.clusters[0].cluster.server}'");
    let intruding =
        format!("kubectl --kubeconfig source.yaml --insecure-skip-tls-verify -s {server} get nodes");
    Outcome::of(home.command("bash").args(["-c", &intruding])).fails_with(&["must be logged in"]);
    home.run("delete copy --yes").ok();

    home.run("snapshot restore victim first --yes").fails_with(&["--allow-data-loss"]);
    kills::kill_at(&home, "snapshot restore victim first --yes --allow-data-loss", "Start 1 worker");
    home.run("start victim").ok();
    assert_eq!((mark(&home, source), home.run("kubeconfig victim").ok()), ("saved".into(), kubeconfig));
    assert_eq!(in_stack(&home, source, &format!("fetch 127.0.0.1:18080; opens_with {token}")), "web\n200");
    assert_eq!((home.planned(), home.read("project/private")), (vec![], "only-on-the-host".into()));
    kills::assert_deleted(&home);
    assert_eq!(home.json("snapshot list").as_array().unwrap().len(), 2);
}
