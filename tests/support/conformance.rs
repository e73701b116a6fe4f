//! What every provider must do. It knows a provider only by the lines that its specs need, and by a way to see
//! its nodes that does not pass through Skerry.

use serde_json::json;

use crate::support::Home;

pub struct Subject<'a> {
    pub home: Home,
    pub connection: &'static str,
    /// The pool and the tier of each node that is ready.
    pub nodes: &'a dyn Fn(&Home) -> Vec<String>,
    pub fewest_nodes: u32,
    pub can_stop: bool,
}

pub const NAME: &str = "conform";

impl Subject<'_> {
    fn spec(&self, pools: &[(&str, u32, &str)]) -> String {
        let pool = |(name, count, tier): &(&str, u32, &str)| {
            format!("{{name: {name}, count: {count}, labels: {{tier: {tier}}}}}")
        };
        format!(
            "connection: {}, nodePools: [{}]",
            self.connection,
            pools.iter().map(pool).collect::<Vec<_>>().join(", ")
        )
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
        let expected =
            pools.iter().flat_map(|(name, count, tier)| vec![format!("{name} {tier}"); *count as usize]);
        let mut nodes = (self.nodes)(&self.home);
        nodes.sort();
        assert_eq!(nodes, expected.collect::<Vec<_>>());
    }

    fn plan_id(&self) -> String {
        self.home.json("plan -f spec.yaml")["id"].as_str().unwrap().into()
    }
}

pub fn conform(subject: &Subject) {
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
    subject.reach(&[("a", subject.fewest_nodes, "z"), ("b", 1, "z")]);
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
    } else {
        home.run(&format!("stop {NAME}")).fails_with(&["cannot stop"]);
    }
    assert_eq!(home.run(&format!("kubeconfig {NAME}")).ok(), kubeconfig);

    home.run(&format!("delete {NAME} --yes")).ok();
    home.write_spec(NAME, &subject.spec(&[("a", 1, "x")]));
    home.run(&format!("apply -f spec.yaml --plan {creation}")).fails_with(&["is stale"]);
    home.assert_nothing_left();
}
