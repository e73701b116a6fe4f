//! A plan that one version made on review is approved by its id, perhaps with the next version.

use crate::released::{Snapshot, assert_keeps};
use crate::simulators::Simulator;
use crate::simulators::aks::Aks;
use crate::simulators::gridscale::Gridscale;
use crate::support::Home;

const SECRET: &str = "addons: [{name: keys, secret: {generate: {admin: password}}}]";

#[test]
fn a_spec_keeps_the_id_of_its_plan() {
    let gridscale = Simulator::<Gridscale>::start();
    let aks = Simulator::<Aks>::start();
    let pools =
        "{name: web, count: 2, cores: 1, memory: 1Gi, labels: {tier: web}, taints: ['only=web:NoSchedule']}";
    let cases = [
        (Home::new(), "release: '1.34'".to_owned()),
        (Home::new(), format!("release: '1.34', ttl: 2h, nodePools: [{pools}], {SECRET}")),
        (
            Home::new(),
            "release: '1.34', docker: {ports: ['18080:30080'], mounts: ['/usr/share:/share:ro']}".into(),
        ),
        (
            gridscale.user(),
            "connection: gridscale, release: '1.31', nodePools: [{name: web, count: 2}]".into(),
        ),
        (
            aks.user(),
            "connection: aks, nodePools: [{name: web, count: 2, machineType: Standard_D4s_v5}]".into(),
        ),
    ];
    let mut today = Snapshot::new();
    for (home, spec) in cases {
        home.write_spec("shop", &spec);
        today.insert(spec, [home.json("plan -f spec.yaml")["id"].as_str().unwrap().into()].into());
    }
    assert_keeps("plan-ids", &today);
}
