//! Ready pools, claims and runs on a hub.

use skerry_crds::claim::ClusterClaim;
use skerry_fake_hub::{Behavior, Hub, Work};

use super::{listed, seconds_until};
use crate::support::team::Team;
use crate::support::{assert_mentions, shell, until};

#[test]
fn a_pool_is_saved_claimed_from_and_deleted() {
    let team = Team::on(Hub::start().with_garbage_collector());
    let [ada, bob] = ["ada", "bob"].map(|name| team.member(name));
    ada.run("ready-pool save ci -c team --release 1.20 --yes").fails_with(&["1.20"]);
    ada.run("ready-pool save ci -c team --size 1 --ttl 1h --yes").ok();
    assert_eq!(ada.json("ready-pool save ci --yes")["actions"], serde_json::json!([]));
    until("it is full", || ada.json("ready-pool")[0]["ready"] == 1);
    listed(&ada, &[]);
    assert_eq!(ada.keeper(), None);

    let claimed = bob.json("claim ci");
    let name = claimed["name"].as_str().unwrap();
    assert!(seconds_until(&claimed["expiresAt"]) > 3000);
    let seen = &listed(&ada, &[name])[0];
    assert_eq!([&seen["createdBy"], &seen["claimedFrom"]], ["bob", "ci"]);
    bob.run(&format!("extend {name} 1h")).fails_with(&["for 1h from its claim, at most"]);
    bob.run(&format!("keep {name}")).fails_with(&["at most"]);
    let end = bob.json(&format!("extend {name} 20m --from-now"))["expiresAt"].clone();
    assert_eq!(
        serde_json::json!(team.hub.list::<ClusterClaim>("")[0].status.clone().unwrap().expires_at),
        end
    );

    ada.run("delete ci --ready-pool --yes").ok();
    assert_eq!(team.names("readypools,clusters"), name);
    bob.run(&format!("delete {name} --yes")).ok();
    until("the claim has gone too", || team.names("clusters,clusterclaims").is_empty());
}

#[test]
fn a_run_has_a_lifetime_and_leaves_no_claim_however_it_ends() {
    let team = Team::on(Hub::start().with_garbage_collector());
    let ada = team.member("ada");
    let has_no_claim = || team.names("clusterclaims").is_empty();
    team.hub.runtime.set(Work::Create, Behavior::Hold);
    ada.run("ready-pool save ci -c team --yes").ok();
    ada.run("claim ci --timeout 0").fails_with(&["had no cluster ready"]);
    until("the claim is withdrawn", has_no_claim);
    let mut waiting = ada.spawn("claim ci");
    until("it waits", || !has_no_claim());
    shell(&format!("kill -INT {}", waiting.id()));
    assert_eq!(waiting.wait().unwrap().code(), Some(130));
    until("the claim is withdrawn", has_no_claim);
    team.hub.runtime.set(Work::Create, Behavior::Succeed);

    let on_hub = "kubectl --kubeconfig ~/.kube/config get -o 'jsonpath={.items[*].spec.ttl}'";
    let run =
        |flags: &str, kind: &str| ada.script(&format!(r#"skerry run {flags} -- sh -c "{on_hub} {kind}""#));
    assert_eq!(run("--from ci", "clusterclaims"), "6h");
    until("the claim has gone", has_no_claim);
    assert_mentions(&run("-c team", "clusters"), &["6h"]);
    listed(&ada, &[]);

    // The keeper deletes what a killed run leaves.
    ada.script("skerry run --from ci -- sh -c 'kill -KILL $PPID' || true");
    until("the claim has gone", has_no_claim);
    listed(&ada, &[]);
}
