//! What every provider must do. It knows a provider only by the lines that its specs need, and
//! judges it through the CLI and kubectl alone.

use serde_json::json;

use crate::support::Home;

struct Subject {
    home: Home,
    /// Fields that every spec gets, each followed by a comma.
    spec: &'static str,
    /// The same, for every pool.
    pool: &'static str,
    can_stop: bool,
}

#[test]
fn docker_conforms() {
    conform(&Subject { home: Home::new(), spec: "connection: docker,", pool: "", can_stop: true });
}

const NAME: &str = "conform";

impl Subject {
    fn spec(&self, pools: &[(&str, u32, &str)]) -> String {
        let pool = |(name, count, tier): &(&str, u32, &str)| {
            format!("{{{} name: {name}, count: {count}, labels: {{tier: {tier}}}}}", self.pool)
        };
        format!("{} nodePools: [{}]", self.spec, pools.iter().map(pool).collect::<Vec<_>>().join(", "))
    }

    /// Applies the pools, and expects exactly their nodes, all Ready.
    #[track_caller]
    fn reach(&self, pools: &[(&str, u32, &str)]) {
        self.home.apply(NAME, &self.spec(pools));
        self.expect(pools);
    }

    #[track_caller]
    fn expect(&self, pools: &[(&str, u32, &str)]) {
        assert_eq!(self.home.status(NAME), "ready");
        let script = "kubectl get nodes -l skerry.dev/pool -L skerry.dev/pool,tier --no-headers | awk '{print $6, $7, $2}' | sort";
        let expected = pools
            .iter()
            .flat_map(|(name, count, tier)| vec![format!("{name} {tier} Ready"); *count as usize]);
        assert_eq!(self.home.in_cluster(NAME, script), expected.collect::<Vec<_>>().join("\n"));
    }

    fn plan_id(&self) -> String {
        self.home.json("plan -f spec.yaml")["id"].as_str().unwrap().into()
    }
}

fn conform(subject: &Subject) {
    let home = &subject.home;

    // Planning changes nothing, and nothing happens without an approval.
    home.write_spec(NAME, &subject.spec(&[("a", 1, "x")]));
    let creation = subject.plan_id();
    assert_eq!(subject.plan_id(), creation);
    home.run("apply -f spec.yaml").fails_with(&["--yes or --plan", &creation]);
    home.assert_nothing_left();
    home.run(&format!("apply -f spec.yaml --plan {creation}")).ok();
    subject.expect(&[("a", 1, "x")]);
    let kubeconfig = home.run(&format!("kubeconfig {NAME}")).ok();

    // A second apply does nothing, and an approval is good once.
    assert_eq!(home.json("apply -f spec.yaml --yes")["actions"], json!([]));
    home.run(&format!("apply -f spec.yaml --plan {creation}")).fails_with(&["is stale"]);
    assert_eq!(home.json("history").as_array().unwrap().len(), 1);

    // An approval does not outlive a change of the cluster, even one that was undone.
    home.write_spec(NAME, &subject.spec(&[("a", 2, "x")]));
    let growth = subject.plan_id();
    subject.reach(&[("a", 1, "y")]);
    subject.reach(&[("a", 1, "x")]);
    home.write_spec(NAME, &subject.spec(&[("a", 2, "x")]));
    home.run(&format!("apply -f spec.yaml --plan {growth}")).fails_with(&["is stale"]);

    // Pools are added, grown, emptied, refilled and removed, several in one plan.
    subject.reach(&[("a", 2, "x"), ("b", 1, "y")]);
    subject.reach(&[("a", 0, "z"), ("b", 1, "z")]);
    home.run(&format!("scale {NAME} a 1 --yes")).ok();
    subject.expect(&[("a", 1, "z"), ("b", 1, "z")]);
    subject.reach(&[("c", 1, "x")]);

    if subject.can_stop {
        for (command, status) in
            [("stop", "stopped"), ("stop", "stopped"), ("start", "ready"), ("start", "ready")]
        {
            home.run(&format!("{command} {NAME}")).ok();
            assert_eq!(home.status(NAME), status);
        }
        subject.expect(&[("c", 1, "x")]);
    }
    assert_eq!(home.run(&format!("kubeconfig {NAME}")).ok(), kubeconfig);

    home.run(&format!("delete {NAME} --yes")).ok();
    home.write_spec(NAME, &subject.spec(&[("a", 1, "x")]));
    home.run(&format!("apply -f spec.yaml --plan {creation}")).fails_with(&["is stale"]);
    home.assert_nothing_left();
}
