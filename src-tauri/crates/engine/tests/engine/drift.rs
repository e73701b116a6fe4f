//! The keeper reports how a cluster differs from its spec or its file, and changes it only as far as it was told to.

use skerry_core::Code;
use skerry_engine::{Approval, AutoApply, Origin, Request};

use crate::support::{MANAGED, MINUTE, TWO_WORKERS, World, spec_file};

/// Writes the file that `shop` follows, with `count` workers.
fn write_spec(world: &World, count: u32) -> std::path::PathBuf {
    world.write_file("shop.yaml", &spec_file("shop", &format!("nodePools: [{{name: web, count: {count}}}]")))
}

/// Returns a world in which `shop` follows a file that it matches.
async fn following() -> World {
    let world = World::with_shop(TWO_WORKERS).await;
    Box::pin(world.engine.follow("shop", &write_spec(&world, 2))).await.unwrap();
    world
}

#[tokio::test(start_paused = true)]
async fn drift_is_found_at_its_interval_announced_once_and_left_as_it_is() {
    for (fields, interval) in [(TWO_WORKERS, MINUTE), (MANAGED, 10 * MINUTE)] {
        let world = World::with_shop(fields).await;
        let provider = if fields == MANAGED { &world.cloud } else { &world.local };
        world.tick().await;
        provider.tamper("shop", |cluster| cluster.lose_worker());

        assert_eq!(world.tick_after(interval - 1).await, []);
        assert!(world.view("shop").await.drift.is_empty());
        assert_eq!(world.tick_after(1).await.len(), 1);
        assert_eq!(world.tick_after(interval).await, []);

        assert_eq!(world.view("shop").await.drift.len(), 1);
        assert_eq!(provider.cluster("shop").worker_count(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn restoring_changes_the_cluster_and_accepting_changes_the_spec() {
    let restore = Request::Restore { name: "shop".into() };
    let accept = Request::Accept { name: "shop".into() };
    for (request, workers) in [(restore, 2), (accept, 1)] {
        let world = World::with_shop(TWO_WORKERS).await;
        world.local.tamper("shop", |cluster| cluster.lose_worker());
        assert_eq!(world.engine.check_drift("shop").await.unwrap().actions.len(), 1);

        world.run_approved(&request, &Approval::default()).await.unwrap();

        assert!(world.view("shop").await.drift.is_empty());
        assert_eq!(world.local.cluster("shop").worker_count(), workers as usize);
        assert_eq!(world.stored_workers("shop"), workers);
    }
}

#[tokio::test(start_paused = true)]
async fn a_change_to_a_followed_file_waits_for_an_approval_that_dies_with_the_next_change() {
    let world = following().await;
    let request = Request::Follow { name: "shop".into() };
    let waiting =
        || Approval { plan: Some(world.engine.waiting_plan("shop").unwrap()), ..Approval::default() };
    write_spec(&world, 3);
    assert_eq!(world.tick().await.len(), 1);
    let approval = waiting();

    write_spec(&world, 4);
    assert_eq!(world.run_approved(&request, &approval).await.unwrap_err().code, Code::StalePlan);
    world.tick_after(MINUTE).await;
    assert_eq!(world.local.cluster("shop").worker_count(), 2);

    world.run_approved(&request, &waiting()).await.unwrap();
    assert_eq!(world.local.cluster("shop").worker_count(), 4);
}

#[tokio::test(start_paused = true)]
async fn auto_apply_adds_nodes_but_leaves_their_removal_to_the_user() {
    let world = following().await;
    world.engine.set_auto_apply("shop", AutoApply::On).unwrap();

    write_spec(&world, 3);
    world.tick().await;
    assert_eq!(world.last_operation().origin, Origin::File);
    assert_eq!(world.local.cluster("shop").worker_count(), 3);

    write_spec(&world, 1);
    world.tick_after(MINUTE).await;
    assert!(world.view("shop").await.following.unwrap().pending.unwrap().reason.is_some());
    assert_eq!(world.local.cluster("shop").worker_count(), 3);
}

#[tokio::test(start_paused = true)]
async fn manual_approval_holds_up_auto_apply_until_its_removal_is_approved() {
    let world = following().await;
    let request = Request::Follow { name: "shop".into() };
    world.engine.set_auto_apply("shop", AutoApply::On).unwrap();
    for (approval, count, actions) in [("manual", 2, 1), ("manual", 3, 1), ("null", 4, 2)] {
        let before = world.history().len();
        let fields = format!("approval: {approval}, nodePools: [{{name: web, count: {count}}}]");
        world.write_file("shop.yaml", &spec_file("shop", &fields));
        world.tick_after(MINUTE).await;
        let pending = world.view("shop").await.following.unwrap().pending.unwrap();
        assert_eq!(pending.reason.unwrap(), "the spec asks for manual approval");
        assert_eq!((pending.actions.len(), world.history().len()), (actions, before));
        assert_eq!(pending.actions.contains(&"Update the spec".into()), count != 3);
        let approval = Approval { plan: Some(pending.plan), ..Approval::default() };
        world.run_approved(&request, &approval).await.unwrap();
    }

    write_spec(&world, 5);
    world.tick_after(MINUTE).await;
    assert_eq!(world.local.cluster("shop").worker_count(), 5);
}

#[tokio::test(start_paused = true)]
async fn a_followed_file_that_is_empty_broken_or_for_another_cluster_changes_nothing() {
    for text in ["", "spec: [", &spec_file("blog", "")] {
        let world = following().await;
        world.engine.set_auto_apply("shop", AutoApply::On).unwrap();
        world.write_file("shop.yaml", text);

        world.tick().await;

        assert_eq!(world.view("shop").await.following.unwrap().trouble.unwrap().code, Code::Invalid);
        assert_eq!(world.history().len(), 1);
    }
}
