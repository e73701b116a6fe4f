//! Ready pools. Their rules are tried on gridscale's simulator, where a member costs no time.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::simulators::gridscale::{Gridscale, TOKEN, USER};
use crate::simulators::{Fault, Simulator};
use crate::support::keeper::ClockedKeeper;
use crate::support::ready_pools::{members, states};
use crate::support::{Home, Outcome, assert_mentions, until};

fn apply(home: &Home, spec: &str) {
    home.write(
        "spec.yaml",
        format!("apiVersion: skerry.dev/v1\nkind: ReadyPool\nmetadata: {{name: ci}}\nspec: {{{spec}}}"),
    );
    home.run("apply -f spec.yaml --yes").ok();
    assert_eq!(home.planned(), [""; 0]);
}

fn claimed(claim: std::process::Child) -> String {
    let result: Value = serde_json::from_str(&Outcome::from(claim.wait_with_output().unwrap()).ok()).unwrap();
    result["name"].as_str().unwrap().into()
}

#[test]
fn a_pool_fills_one_at_a_time_and_replaces_its_members_one_by_one() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    let mut keeper = ClockedKeeper::of(&home);
    let mut steps = |count| (0..count).map(|_| (keeper.after(0), states(&home)).1).collect::<Vec<_>>();
    apply(&home, "size: 2, maxSize: 3, cluster: {connection: gridscale, ttl: 1h}");
    assert_eq!(steps(3), ["ready", "ready ready", "ready ready"]);
    assert_eq!(home.json("list"), json!([]));
    home.run(&format!("kubeconfig {}", members(&home)[0].1))
        .fails_with(&["unclaimed member", "skerry claim ci"]);

    apply(&home, "size: 2, maxSize: 3, cluster: {connection: gridscale, ttl: 1h, release: 1.31}");
    home.run("claim ci --timeout 0").fails_with(&["had no cluster ready"]);
    assert_eq!(steps(4), ["stale", "ready stale", "ready", "ready ready"]);

    let first = home.json("claim ci");
    home.run("claim ci").ok();
    assert_eq!(steps(2), ["ready claimed claimed"; 2]);
    assert_mentions(&home.run("ready-pool list").stderr, &["the 3 clusters that maxSize allows"]);
    let listed = home.json(&format!("show {}", first["name"].as_str().unwrap()));
    assert_eq!(
        json!([listed["release"], listed["lifetimeSeconds"], listed["kubeconfig"]]),
        json!(["1.31", 3600, first["kubeconfig"]])
    );
    assert_eq!(
        home.script("skerry spec ci --ready-pool | skerry plan -f -"),
        "ci matches its spec. There is nothing to do."
    );

    drop(keeper);
    home.run("delete ci --ready-pool --yes").ok();
    assert_eq!((service.names().len(), home.json("list").as_array().unwrap().len()), (2, 2));
}

#[test]
fn failures_back_off_and_say_why_and_an_unhealthy_member_is_never_handed_over() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    let mut keeper = ClockedKeeper::of(&home);
    home.run("ready-pool save ci --size 21 --max-size 0 --ttl soon --yes").fails_with(&[
        "size cannot be “21”",
        "maxSize cannot be",
        "not a length of time",
    ]);
    apply(&home, "cluster: {connection: gridscale}");
    (0..2).for_each(|_| service.inject("POST", Fault::status(416)));
    let posts = [0, 9, 15, 34].map(|seconds| (keeper.after(seconds), service.requests("POST").len()).1);
    assert_eq!(posts, [1, 1, 2, 2]);
    home.run("claim ci --timeout 0").fails_with(&["After 2 tries", "reached a limit"]);
    assert_eq!(home.json("list"), json!([]));

    keeper.after(60);
    let unhealthy = members(&home).remove(0).1;
    service.state().world.services.clear();
    home.run("claim ci --timeout 0").fails_with(&["had no cluster ready"]);
    (0..3).for_each(|round| drop(keeper.after(200 + round)));
    assert_ne!(home.json("claim ci")["name"], unhealthy);
}

#[test]
fn claimers_never_share_a_cluster_and_are_served_in_order() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    apply(&home, "size: 3, maxSize: 6, cluster: {connection: gridscale}");
    until("a full pool", || states(&home) == "ready ready ready");
    let claims: Vec<_> = (0..6).map(|_| home.spawn("claim ci -o json")).collect();
    let names: BTreeSet<_> = claims.into_iter().map(claimed).collect();
    assert_eq!(names.len(), 6);

    let waiting = || {
        home.state()
            .join("locks")
            .read_dir()
            .unwrap()
            .flatten()
            .filter(|it| it.file_name().to_string_lossy().starts_with("claim."))
            .count()
    };
    let queue =
        |place| (home.spawn("claim ci -o json"), until("a claimer to queue", || waiting() == place)).0;
    let [mut killed, first, mut second] = [1, 2, 3].map(queue);
    killed.kill().and(killed.wait()).unwrap();
    home.run(&format!("delete {} --yes", names.first().unwrap())).ok();
    assert!(!names.contains(&claimed(first)));
    assert!(second.try_wait().unwrap().is_none());
    home.run(&format!("delete {} --yes", names.last().unwrap())).ok();
    assert!(!names.contains(&claimed(second)));
}

#[test]
fn a_slow_build_holds_up_no_other_connection_and_no_other_pools_deletion() {
    let slow = Simulator::<Gridscale>::start();
    let fast = Simulator::<Gridscale>::start();
    let home = fast.regular();
    home.script(&format!(
        "echo {TOKEN} | skerry connection add slow -p gridscale userId={USER} url={}",
        slow.url
    ));
    slow.state().world.clockwork.is_held = true;
    home.run("ready-pool save ci-large -c slow --yes").ok();
    until("the slow build", || slow.names().len() == 1);

    home.run("ready-pool save ci -c gridscale --yes").ok();
    home.run("claim ci --timeout 4m").ok();
    home.run("delete ci --ready-pool --yes --timeout 4m").ok();
    assert_eq!(states(&home), "building");
    home.run("delete ci-large --ready-pool --yes --timeout 1s").fails_with(&[
        "Gave up after 1s",
        "ci-large-",
        "keeps trying",
    ]);
}

#[test]
fn a_claim_is_stored_whole_or_not_at_all() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    let mut keeper = ClockedKeeper::of(&home);
    apply(&home, "cluster: {connection: gridscale}");
    keeper.after(0);
    home.sql(&[
        "CREATE TRIGGER trouble BEFORE INSERT ON clusters BEGIN SELECT raise(ABORT, 'cut short'); END",
    ]);
    home.run("claim ci").fails_with(&["cut short"]);
    assert_eq!(states(&home), "ready");
}
