//! A service never refuses what a plan has let through: seeded walks of edits, valid and not, on each simulator.

use fastrand::Rng;

use crate::simulators::aks::Aks;
use crate::simulators::gridscale::Gridscale;
use crate::simulators::{Simulator, World};
use crate::support::Home;

/// For each field, the values that are usually fine and those that often are not. An empty one leaves it out.
type Choices = &'static [(&'static str, &'static [&'static str], &'static [&'static str])];

const EDITS: usize = 50;

fn fields(random: &mut Rng, choices: Choices) -> Vec<String> {
    let field = |(key, usual, odd): &(&str, &[&str], &[&str])| {
        let values = if random.u8(..14) == 0 { odd } else { usual };
        random.choice(values.iter()).filter(|value| !value.is_empty()).map(|value| format!("{key}: {value}"))
    };
    choices.iter().filter_map(field).collect()
}

fn walk<W: World>(service: &Simulator<W>, home: &Home, of_cluster: Choices, of_pool: Choices) {
    let seed: u64 = std::env::var("WALK_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = Rng::with_seed(seed);
    let mut applied = 0;
    for _ in 0..EDITS {
        let mut names = ["a", "b", "c", "d", "e", "pool-with-long-name"];
        random.shuffle(&mut names[..if seed.is_multiple_of(2) { 6 } else { 4 }]);
        let pools: Vec<_> = names[..random.usize(..=3)]
            .iter()
            .map(|name| format!("{{name: {name}, {}}}", fields(&mut random, of_pool).join(", ")))
            .collect();
        let spec =
            format!("{}, nodePools: [{}]", fields(&mut random, of_cluster).join(", "), pools.join(", "));
        home.write_spec("walk", &spec);
        match home.run("plan -f spec.yaml") {
            refused if refused.code == Some(2) => continue,
            planned => drop(planned.ok()),
        }
        let outcome = home.run("apply -f spec.yaml --yes --allow-data-loss");
        assert_eq!((outcome.code, service.answered(400)), (Some(0), vec![]), "{spec}\n{}", outcome.stderr);
        assert_eq!(home.planned(), [""; 0], "{spec}");
        applied += 1;
    }
    assert!((EDITS / 5..EDITS).contains(&applied), "{applied} plans were clean");
}

#[test]
fn gridscale_takes_every_clean_plan() {
    let service = Simulator::<Gridscale>::start();
    let of_cluster: Choices = &[
        ("connection", &["gridscale"], &["gridscale"]),
        ("release", &["", "", "", "1.30", "1.31", "1.32"], &["1.29", "1.33"]),
        (
            "gridscale",
            &["", "", "{surgeNode: false}", "{surgeNode: true}"],
            &["{clusterCidr: 10.1.0.0/16}", "{clusterCidr: 10.1.2.0/16}", "{clusterCidr: 10.0.0.0/8}"],
        ),
    ];
    let of_pool: Choices = &[
        ("count", &["", "2", "30"], &["0", "31"]),
        ("cores", &["", "1", "16"], &["0.5", "17", "25", "32", "33"]),
        ("memory", &["", "2Gi", "192Gi"], &["1Gi", "2.5Gi", "193Gi"]),
        ("storage", &["", "", "40Gi"], &["29Gi", "30Gi", "1Ti", "1025Gi"]),
        ("storageType", &[""], &["storage_insane", "ssd"]),
        ("labels", &[""], &["{a: b}"]),
        ("taints", &[""], &["['a:NoSchedule']"]),
    ];
    walk(&service, &service.user(), of_cluster, of_pool);
}

#[test]
fn aks_takes_every_clean_plan() {
    let service = Simulator::<Aks>::start();
    let of_cluster: Choices = &[
        ("connection", &["aks"], &["aks"]),
        ("release", &["", "", "", "1.33", "1.34", "1.35"], &["1.32", "1.36"]),
        ("aks", &[""], &["{location: northeurope}", "{resourceGroup: SKERRY}", "{resourceGroup: other}"]),
    ];
    let of_pool: Choices = &[
        ("count", &["", "0", "2", "1000"], &["1001"]),
        ("machineType", &[""], &["Standard_B2s", "Standard_D4s_v5", "huge"]),
        ("cores", &["", "2"], &["6", "999"]),
        ("storage", &[""], &["29Gi", "64Gi"]),
        ("labels", &["", "{a: b}"], &["{kubernetes.azure.com/a: b}"]),
        (
            "taints",
            &["", "", "['a=b:NoSchedule']"],
            &["['a:NoSchedule']", "['CriticalAddonsOnly=true:NoSchedule']"],
        ),
        (
            "aks",
            &[
                "",
                "",
                "",
                "{mode: system}",
                "{mode: user}",
                "{minCount: 0, maxCount: 3}",
                "{minCount: 5, maxCount: 9}",
            ],
            &["{minCount: 2}", "{minCount: 3, maxCount: 2}", "{mode: system, minCount: 0, maxCount: 1}"],
        ),
    ];
    walk(&service, &service.user(), of_cluster, of_pool);
}
