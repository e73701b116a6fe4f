//! Expiry: by a clock that the test sets, and once for real.

use serde_json::json;

use crate::simulators::gridscale::Gridscale;
use crate::simulators::{Fault, Simulator};
use crate::support::keeper::ClockedKeeper;
use crate::support::{Home, assert_mentions, until};

const NOTHING: [&str; 0] = [];

fn start() -> (Simulator<Gridscale>, Home, ClockedKeeper) {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    let keeper = ClockedKeeper::of(&home);
    (service, home, keeper)
}

fn end(home: &Home) -> i64 {
    home.json("show shop")["expiresAt"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second()
}

#[test]
fn a_cluster_is_warned_of_extended_and_deleted_on_time() {
    let (service, home, mut keeper) = start();
    home.apply("shop", "connection: gridscale, ttl: 1h");
    home.run("create kept -c gridscale").ok();
    assert_mentions(&home.run("list").ok(), &["1 h", "kept"]);
    let first = end(&home);
    assert_eq!(keeper.at(first - 601), NOTHING);
    assert_eq!(keeper.at(first - 600), ["shop will be deleted in 10 minutes"]);
    assert_eq!(keeper.at(first - 599), NOTHING);

    home.run("extend shop 2h").ok();
    home.run("extend kept 2h").fails_with(&["--from-now"]);
    home.run("apply -f spec.yaml --yes").ok();
    assert_eq!((end(&home), home.planned()), (first + 7200, vec![]));
    assert_eq!(keeper.at(first), NOTHING);
    assert_eq!(keeper.at(first + 6600).len(), 1);
    assert_eq!(keeper.at(first + 7199), NOTHING);
    assert_eq!(keeper.at(first + 7200), ["shop has expired, and was deleted"]);
    assert_eq!((service.names(), &home.last_operation()["origin"]), (vec!["kept".into()], &json!("keeper")));
}

#[test]
fn after_sleep_an_overdue_cluster_gets_a_warning_and_five_minutes() {
    let (service, home, mut keeper) = start();
    home.run("create shop -c gridscale --ttl 1h").ok();
    let morning = end(&home) + 30_000;
    assert_eq!(keeper.at(morning), ["shop will be deleted in 5 minutes"]);
    assert_eq!((keeper.at(morning + 299), service.names().len()), (vec![], 1));
    keeper.at(morning + 300);
    assert_eq!(service.names(), NOTHING);
}

#[test]
fn only_the_cluster_that_was_given_the_lifetime_is_deleted() {
    let (service, home, mut keeper) = start();
    home.run("create shop -c gridscale --ttl 1m").ok();
    home.run("delete shop --yes").ok();
    home.run("create shop -c gridscale").ok();
    home.run("create spared -c gridscale --ttl 1m").ok();
    home.run("keep spared").ok();
    home.apply("edited", "connection: gridscale, ttl: 1m");
    assert_eq!(home.apply("edited", "connection: gridscale"), ["Update the spec (in-place)"]);
    assert!([60, 70, 400, 99_999].into_iter().all(|seconds| keeper.after(seconds).is_empty()));
    assert_eq!(service.names().len(), 3);
}

#[test]
fn a_replacement_takes_over_a_lifetime_that_the_user_has_set() {
    let (_service, home, _keeper) = start();
    let replace = |spec: &str| {
        home.write_spec("shop", &format!("connection: gridscale, {spec}"));
        let plan = home.run("plan -f spec.yaml").ok();
        assert_mentions(&plan, &["Delete shop"]);
        home.run("apply -f spec.yaml --yes --allow-data-loss").ok();
        plan
    };
    home.apply("shop", "connection: gridscale, gridscale: {clusterCidr: 10.1.0.0/16}");
    home.run("extend shop 3h --from-now").ok();
    let promised = end(&home);
    assert_mentions(&replace("gridscale: {clusterCidr: 10.2.0.0/16}"), &["Its lifetime stays"]);
    assert_eq!(end(&home), promised);

    assert_mentions(&replace("gridscale: {clusterCidr: 10.3.0.0/16}, ttl: 1h"), &["Deleted 1h after"]);
    assert_eq!(home.json("show shop")["lifetimeSeconds"], 3600);

    home.run("keep shop").ok();
    assert!(!replace("gridscale: {clusterCidr: 10.4.0.0/16}, ttl: 1h").contains("Deleted 1h after"));
    assert!(home.json("show shop")["expiresAt"].is_null());
}

#[test]
fn a_warning_outlasts_a_failure_of_the_keeper() {
    let (_service, home, _leader_lock) = start();
    home.script("skerry create shop -c gridscale --ttl 1h; skerry create spare -c gridscale --ttl 1h");
    home.sql(&["CREATE TRIGGER trouble BEFORE INSERT ON tenures
        WHEN new.cluster_id = (SELECT id FROM clusters WHERE name = 'spare') BEGIN SELECT raise(ABORT, 'no'); END"]);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let now = end(&home) - 310;
    let mut keeper = skerry_engine::Keeper::new(skerry_engine::Engine::open_at(home.state()).unwrap());
    assert!(runtime.block_on(keeper.tick(now)).is_err());
    home.sql(&["DROP TRIGGER trouble"]);
    let notices = runtime.block_on(keeper.tick(now)).unwrap();
    assert_mentions(&format!("{notices:?}"), &["shop will be deleted", "spare will be deleted"]);
}

#[test]
fn a_deletion_that_fails_is_shown_and_retried() {
    let (service, home, mut keeper) = start();
    home.run("create shop -c gridscale --ttl 1m").ok();
    let end = end(&home);
    (0..2).for_each(|_| service.inject("DELETE", Fault::status(403)));
    assert_eq!(keeper.at(end), ["shop has expired, but could not be deleted"]);
    assert_mentions(&home.run("list").stderr, &["due for deletion", "does not allow that"]);
    let deletes = [9, 10, 29, 30].map(|later| (keeper.at(end + later), service.requests("DELETE").len()).1);
    assert_eq!((deletes, service.names()), ([1, 2, 2, 3], vec![]));
}

#[test]
fn a_remote_lifetime_needs_credentials_that_are_saved() {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    home.write_spec("shop", "connection: gridscale, ttl: 1h");
    home.run("plan -f spec.yaml").fails_with(&["only in the environment", "skerry connection add gridscale"]);
    home.run("connection add gridscale").ok();
    assert_mentions(
        &home.run("plan -f spec.yaml").ok(),
        &["Deleted 1h after it is ready", "Deleting shop on time needs this computer awake"],
    );
    home.run("apply -f spec.yaml --yes").ok();
    assert!(!home.run("plan -f spec.yaml").ok().contains("awake"), "it is said once");
}

#[test]
fn the_login_item_starts_the_keeper_of_its_own_home() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    home.run("settings start-at-login on").ok();
    let leader_lock = ClockedKeeper::of(&home);
    home.run("create shop -c gridscale --ttl 3s").ok();
    drop(leader_lock);
    home.script("env -u SKERRY_HOME gio launch .config/autostart/*.desktop >/dev/null 2>&1");
    until("the expiry", || service.names().is_empty());
    home.run("settings start-at-login off").ok();
    assert_eq!(home.script("ls .config/autostart"), "");
}

#[test]
fn a_clock_that_jumps_and_is_corrected_leaves_the_end_where_it_was() {
    const YEAR: i64 = 365 * 86_400;
    let (service, home, mut keeper) = start();
    home.run("create shop -c gridscale --ttl 1h").ok();
    let promised = end(&home);
    assert_eq!(keeper.after(YEAR), ["shop will be deleted in 5 minutes"]);
    assert_eq!([keeper.after(5), keeper.after(-YEAR), keeper.after(10)].concat(), NOTHING);
    assert_eq!((end(&home), service.names().len()), (promised, 1));
    assert_eq!(keeper.at(promised - 600), ["shop will be deleted in 10 minutes"]);
    assert_eq!(keeper.at(promised), ["shop has expired, and was deleted"]);
}
