//! The conformance suite, on each simulated service.

use serde_json::Value;

use crate::simulators::Simulator;
use crate::simulators::aks::Aks;
use crate::simulators::gridscale::Gridscale;
use crate::support::Home;
use crate::support::conformance::{NAME, Subject, conform};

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
