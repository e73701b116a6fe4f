//! What every provider must do. It knows a provider only by the lines that its specs need, and by a way to see
//! its nodes that does not pass through Skerry.

use serde_json::{Value, json};

use crate::simulators::Simulator;
use crate::simulators::aks::Aks;
use crate::simulators::gridscale::Gridscale;
use crate::support::Home;

struct Subject<'a> {
    home: Home,
    connection: &'static str,
    /// The pool and the tier of each node that is ready.
    nodes: &'a dyn Fn(&Home) -> Vec<String>,
    fewest_nodes: u32,
    can_stop: bool,
}

#[test]
fn docker_conforms() {
    let script = "kubectl get nodes -l skerry.dev/pool -L skerry.dev/pool,tier --no-headers | awk '$2 == \"Ready\" {print $6, $7}'";
    let nodes = &|home: &Home| home.in_cluster(NAME, script).lines().map(String::from).collect();
    conform(&Subject { home: Home::new(), connection: "docker", nodes, fewest_nodes: 0, can_stop: true });
}

#[test]
fn gridscale_conforms() {
    let service = Simulator::<Gridscale>::start();
    let of_pool = |pool: &Value| {
        let label = |key| {
            pool["labels"].as_array().unwrap().iter().find(|it| it["key"] == key).unwrap()["value"].clone()
        };
        nodes_of(pool, [&label("skerry.dev/pool"), &label("tier")])
    };
    let nodes = &|_: &Home| {
        service.service(NAME)["parameters"]["pools"].as_array().unwrap().iter().flat_map(of_pool).collect()
    };
    conform(&Subject {
        home: service.user(),
        connection: "gridscale",
        nodes,
        fewest_nodes: 1,
        can_stop: false,
    });
    assert!(service.state().world.services.is_empty());
}

#[test]
fn aks_conforms() {
    let service = Simulator::<Aks>::start();
    let of_pool =
        |pool: &Value| nodes_of(pool, ["skerry.dev/pool", "tier"].map(|key| &pool["nodeLabels"][key]));
    let nodes = &|_: &Home| service.pools(NAME).iter().flat_map(of_pool).collect();
    conform(&Subject { home: service.user(), connection: "aks", nodes, fewest_nodes: 0, can_stop: true });
    assert!(service.state().world.clusters.is_empty());
}

fn nodes_of(pool: &Value, labels: [&Value; 2]) -> Vec<String> {
    vec![labels.map(|label| label.as_str().unwrap()).join(" "); pool["count"].as_u64().unwrap() as usize]
}

const NAME: &str = "conform";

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
