//! A hub as a connection, whose operator has a fake runtime.

use crate::support::browser::Spec;
use crate::support::team::Team;

#[test]
fn a_hub_is_connected_and_shared_with_a_teammate() {
    let team = Team::start();
    let bob = team.member("bob");
    bob.run("create payments -c team --pool name=web,count=2").ok();
    bob.run("ready-pool save ci -c team --ttl 1h --yes").ok();
    let ada = team.stranger("ada");
    let mut spec = Spec::start(&ada, "hub");
    spec.at("she gets the role", || team.admit("ada"));
    spec.at("bob deletes his cluster", || bob.run("delete payments --yes").ok());
    spec.finish();
}
