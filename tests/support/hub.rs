//! The hub that the tests in `cluster::hub` take turns on: a cluster of two nodes, with the chart installed by Helm.

use std::path::PathBuf;
use std::sync::LazyLock;

use super::{Home, Outcome, node_image, older_node_image, provided, shell};

pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/charts/skerry-operator");
const OPERATOR_IMAGE: &str = "skerry.local/operator:dev";

/// Each test is a process of its own, so the home is at a fixed place, and the first test to need the hub makes it.
static ADMINISTRATOR: LazyLock<Home> = LazyLock::new(|| {
    assert_eq!(provided("NEXTEST_TEST_GROUP"), "hub", "only a test in `cluster::hub` may use the hub");
    Home::at(PathBuf::from(provided("TMPDIR")).join("hub")).with("CHART", CHART)
});

/// One test's turn on the hub, whose served namespace is `default`. Whatever the test leaves there is deleted.
pub struct Hub {
    /// The user who made the cluster `hub`. Its nodes are `hub-control-plane` and `hub-work-1`.
    pub home: &'static Home,
}

impl Hub {
    pub fn take() -> Self {
        let hub = Self { home: &ADMINISTRATOR };
        if !hub.home.path("installed").exists() {
            hub.install();
        }
        // A test that was ended for taking too long has left its clusters behind.
        hub.script("clear_hub");
        hub
    }

    /// Deletes the hub, if a test has made it.
    pub fn delete() {
        if ADMINISTRATOR.state().join("clusters/hub").exists() {
            ADMINISTRATOR.run("delete hub --yes").ok();
        }
        std::fs::remove_file(ADMINISTRATOR.path("installed")).ok();
        assert_eq!(ADMINISTRATOR.resources(), [""; 0]);
    }

    fn install(&self) {
        Self::delete();
        let (image, older_image) = (node_image(), older_node_image());
        std::thread::scope(|scope| {
            scope.spawn(build_operator_image);
            self.home.run("create hub --pool name=work,count=1").ok();
        });
        self.home.run(&format!("load-image hub {OPERATOR_IMAGE} {image} {}", provided("PROBE_IMAGE"))).ok();
        // Node pods may run on the control plane too, so that a cluster's nodes can be on different nodes of the hub.
        self.script(&format!(
            r#"helm install skerry "$CHART" -n skerry-system --create-namespace --set image={OPERATOR_IMAGE} \
                 --set 'namespaces={{default}}' --set 'nodeImages={{{image},{older_image}}}' \
                 --set 'nodes.tolerations[0].key=node-role.kubernetes.io/control-plane' \
                 --set 'nodes.tolerations[0].operator=Exists'
               kubectl -n skerry-system rollout status --timeout 170s deployment/skerry-operator"#
        ));
        self.home.write("installed", "");
    }

    /// The chart allows the older node image, but it is only loaded for a test that needs it.
    pub fn load_older_image(&self) {
        self.home.run(&format!("load-image hub {}", older_node_image())).ok();
    }

    /// The path of the administrator's kubeconfig, whose context is `kind-hub`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.home.state().join("clusters/hub/kubeconfig")
    }

    /// Runs a bash script as the hub's administrator, with the functions of `helpers.sh` and `hub.sh`.
    #[track_caller]
    pub fn script(&self, script: &str) -> String {
        self.attempt(script).ok()
    }

    /// Does the same for a script that may fail.
    pub fn attempt(&self, script: &str) -> Outcome {
        let script = [include_str!("helpers.sh"), include_str!("hub.sh"), script].join("\n");
        let mut bash = self.home.command("bash");
        Outcome::of(bash.env("KUBECONFIG", self.kubeconfig()).args(["-euo", "pipefail", "-c", &script]))
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.attempt("describe_hub 2>&1").stdout);
            self.attempt("clear_hub");
        } else {
            self.script("clear_hub");
        }
    }
}

fn build_operator_image() {
    shell(&format!(
        "docker rmi {OPERATOR_IMAGE} 2>/dev/null || true; SKERRY_BINARY='{}' '{}/scripts/package' image",
        env!("CARGO_BIN_EXE_skerry"),
        env!("CARGO_MANIFEST_DIR")
    ));
}
