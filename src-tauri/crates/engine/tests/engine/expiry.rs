//! The keeper deletes a cluster when its lifetime or its run ends, and never an expired one without a warning.

use skerry_core::Code;
use skerry_engine::{Extension, OperationKind, Origin, parse_spec};

use crate::support::{HOUR, MINUTE, Work, World, apply, create, delete, spec_file};

#[tokio::test(start_paused = true)]
async fn a_lifetime_runs_from_when_the_cluster_is_ready() {
    let world = World::new();
    let running = world.start_held(&create("shop", "ttl: 1h"), Work::AwaitReady).await;
    world.tick_after(2 * HOUR).await;
    world.local.work.release(Work::AwaitReady);
    running.outcome().await.unwrap();

    assert_eq!(world.view("shop").await.expires_at, world.clock.in_seconds(HOUR));
}

#[tokio::test(start_paused = true)]
async fn a_cluster_gets_one_warning_ten_minutes_ahead_and_is_deleted_on_time() {
    let world = World::with_shop("ttl: 1h").await;
    world.run(&create("kept", "")).await.unwrap();

    assert_eq!(world.tick_after(50 * MINUTE - 1).await, []);
    assert_eq!(world.tick_after(1).await.len(), 1);
    assert_eq!(world.tick_after(10 * MINUTE - 1).await, []);
    assert_eq!(world.names().await, ["kept", "shop"]);

    assert_eq!(world.tick_after(1).await.len(), 1);
    assert_eq!(world.names().await, ["kept"]);
    let deletion = world.last_operation();
    assert_eq!((deletion.kind, deletion.origin), (OperationKind::Delete, Origin::Keeper));
}

#[tokio::test(start_paused = true)]
async fn a_cluster_whose_time_ran_out_unwatched_gets_a_warning_and_five_minutes() {
    let world = World::with_shop("ttl: 1h").await;

    assert_eq!(world.tick_after(9 * HOUR).await.len(), 1);
    assert_eq!(world.view("shop").await.expires_at, world.clock.in_seconds(5 * MINUTE));

    world.tick_after(5 * MINUTE).await;
    assert_eq!(world.local.clusters(), []);
}

#[tokio::test(start_paused = true)]
async fn the_old_end_holds_again_when_a_clock_that_jumped_is_corrected() {
    let world = World::with_shop("ttl: 1h").await;
    let end = world.clock.in_seconds(HOUR);

    world.tick_after(9 * HOUR).await;
    assert_ne!(world.view("shop").await.expires_at, end);
    world.tick_after(-9 * HOUR).await;
    assert_eq!(world.view("shop").await.expires_at, end);
}

#[tokio::test(start_paused = true)]
async fn an_extension_survives_the_same_ttl_and_a_replacement_but_not_a_new_ttl() {
    let world = World::with_shop("ttl: 1h").await;
    let end = world.clock.in_seconds(3 * HOUR);
    assert_eq!(world.engine.extend("shop", &Extension::By("2h".into())).unwrap(), end);
    assert_eq!(world.tick_after(HOUR).await, []);

    for fields in ["ttl: 1h", "ttl: 1h, release: '1.33'"] {
        world.run(&apply("shop", fields)).await.unwrap();
        assert_eq!(world.view("shop").await.expires_at, end);
    }

    world.run(&apply("shop", "ttl: 30m")).await.unwrap();
    assert_eq!(world.view("shop").await.expires_at, world.clock.in_seconds(30 * MINUTE));
}

#[tokio::test(start_paused = true)]
async fn a_new_cluster_under_an_old_name_does_not_inherit_its_lifetime() {
    let world = World::with_shop("ttl: 5m").await;
    world.run(&delete("shop")).await.unwrap();
    world.run(&create("shop", "")).await.unwrap();

    assert_eq!(world.tick_after(5 * MINUTE).await, []);
    assert_eq!(world.view("shop").await.expires_at, None);
}

#[tokio::test(start_paused = true)]
async fn a_failed_deletion_shows_and_is_retried_at_doubling_intervals_up_to_ten_minutes() {
    let world = World::with_shop("ttl: 5m").await;
    world.local.work.fail(Work::Delete, Code::Denied);
    assert_eq!(world.tick_after(5 * MINUTE).await.len(), 1);
    assert_eq!(world.view("shop").await.trouble.unwrap().code, Code::Denied);

    for delay in [10, 20, 40, 80, 160, 320, 600, 600] {
        let attempts = world.local.work.attempts(Work::Delete);
        world.tick_after(delay - 1).await;
        assert_eq!(world.local.work.attempts(Work::Delete), attempts, "before {delay} s");
        assert_eq!(world.tick_after(1).await, []);
        assert_eq!(world.local.work.attempts(Work::Delete), attempts + 1, "after {delay} s");
    }

    world.local.work.release(Work::Delete);
    world.tick_after(10 * MINUTE).await;
    assert!(world.names().await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_cluster_of_a_run_goes_with_it_unless_it_is_kept() {
    let world = World::new();
    let runs = [world.engine.begin_run().unwrap(), world.engine.begin_run().unwrap()];
    let requests =
        runs.each_ref().map(|run| run.creation(parse_spec(&spec_file("e2e", ""), None, None).unwrap()));
    for request in &requests {
        world.run(request).await.unwrap();
    }
    world.engine.extend(requests[1].name(), &Extension::Forever).unwrap();
    world.tick().await;
    assert_eq!(world.names().await.len(), 2);

    drop(runs);
    world.tick().await;
    assert_eq!(world.names().await, [requests[1].name()]);
}
