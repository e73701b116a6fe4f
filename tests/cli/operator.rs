//! `skerry operator` as a process: its Lease, probes and signals, on an API server that has no nodes.

use std::fs::File;
use std::path::Path;

use k8s_openapi::api::coordination::v1::Lease;
use serde_json::json;
use skerry_crds::names::OPERATOR;
use skerry_crds::settings::PROTOCOL;
use skerry_fake_hub::Hub;

use crate::support::{Background, Home, assert_mentions, eventually, shell, until};

struct Replica {
    process: Background,
    home: Home,
}

impl Replica {
    fn start(kubeconfig: &Path, identity: &str) -> Self {
        let home = Home::new().with("KUBECONFIG", kubeconfig.to_str().unwrap());
        let settings =
            json!({"protocol": PROTOCOL, "operatorNamespace": "default", "namespaces": ["default"]});
        home.write("settings.json", settings.to_string());
        let mut command = home
            .skerry(&format!("operator --settings settings.json --listen 127.0.0.1:0 --identity {identity}"));
        command.env_remove("SKERRY_LOG").stderr(File::create(home.path("log")).unwrap());
        Self { process: Background::start(&mut command), home }
    }

    fn log(&self) -> String {
        self.home.read("log")
    }

    /// Returns the body of the answer, and its status.
    fn ask(&self, path: &str) -> String {
        let address = eventually("the operator to listen", || {
            Some(self.log().split_once("metrics on ")?.1.split_once('\n')?.0.to_owned())
        });
        shell(&format!("curl -sS --noproxy '*' -w '%{{http_code}}' http://{address}{path}"))
    }

    fn leads(&self) -> bool {
        self.ask("/metrics").contains("\nskerry_leader 1\n")
    }

    fn await_lead(&self) {
        until("the replica to lead", || self.leads());
    }

    fn await_standby(&self) {
        until("the replica to be ready", || self.ask("/readyz") == "ok\n200");
        assert!(!self.leads());
        assert_mentions(&self.log(), &["standing by"]);
    }

    fn exit_code(&mut self) -> Option<i32> {
        eventually("the operator to end", || self.process.0.try_wait().unwrap()).code()
    }

    fn terminate(&mut self) {
        shell(&format!("kill -TERM {}", self.process.0.id()));
        assert_eq!(self.exit_code(), Some(0), "{}", self.log());
        assert!(!self.log().contains("panicked"), "{}", self.log());
    }
}

fn holder(hub: &Hub) -> Option<String> {
    hub.get::<Lease>(OPERATOR)?.spec?.holder_identity
}

#[test]
fn one_replica_works_at_a_time_and_another_takes_over() {
    let hub = Hub::start();
    let mut first = Replica::start(&hub.kubeconfig(), "first");
    first.await_lead();
    // The hub logs the requests of this user only.
    let second = Replica::start(&hub.folder().join(format!("{OPERATOR}.kubeconfig")), "second");
    second.await_standby();
    let requests = hub.requests();
    assert!(!requests.is_empty());
    assert!(requests.iter().all(|it| it.verb == "get" && it.resource == "leases"), "{requests:?}");

    first.terminate();
    assert_ne!(holder(&hub).as_deref(), Some("first"), "it has not freed the Lease");
    assert!(!first.home.state().exists(), "it has made a home");
    second.await_lead();

    drop(second);
    let restarted = Replica::start(&hub.kubeconfig(), "second");
    restarted.await_lead();
    assert!(!restarted.log().contains("standing by"));

    let third = Replica::start(&hub.kubeconfig(), "third");
    third.await_standby();
    drop(restarted);
    third.await_lead();
    assert_eq!(holder(&hub).unwrap(), "third");
}

#[test]
fn a_replica_that_cannot_be_sure_of_the_lease_ends() {
    let hub = Hub::start();
    let mut ousted = Replica::start(&hub.kubeconfig(), "first");
    ousted.await_lead();
    hub.patch::<Lease>(OPERATOR, json!({"spec": {"holderIdentity": "second"}}));
    assert_eq!(ousted.exit_code(), Some(1));
    assert_mentions(&ousted.log(), &["lost the Lease", "someone else"]);
    assert_eq!(holder(&hub).unwrap(), "second");

    let mut cut_off = Replica::start(&hub.kubeconfig(), "second");
    cut_off.await_lead();
    drop(hub);
    assert_eq!(cut_off.exit_code(), Some(1));
    assert_mentions(&cut_off.log(), &["lost the Lease", "could not be renewed"]);
}

#[test]
fn an_operator_that_cannot_work_says_why() {
    let hub = Hub::start();
    let mut refused = Replica::start(&hub.kubeconfig_for("stranger"), "first");
    until("the refusal to be logged", || refused.log().contains("forbidden"));
    assert_eq!(refused.ask("/healthz"), "ok\n200");
    assert!(refused.ask("/readyz").ends_with("503"));
    refused.terminate();

    let home = Home::new();
    let start = "operator --settings settings.json";
    home.run(start).fails_with(&["settings.json"]);
    home.write("settings.json", r#"{"namespaces": "default"}"#);
    home.run(start).fails_with(&["does not hold a hub's settings"]);
    home.write("settings.json", json!({"protocol": PROTOCOL + 1}).to_string());
    home.run(start).fails_with(&["the chart and the image of the same version"]);
}
