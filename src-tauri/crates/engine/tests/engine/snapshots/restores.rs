//! However a restore ends, its cluster is as it was or as the snapshot was.

use skerry_core::Code;
use skerry_engine::{Approval, Request, Status};

use super::{restore, save};
use crate::support::{TWO_WORKERS, Work, World, apply, approval_of, create, delete, scale};

/// The work of a restore in its order, each with the data that the cluster has if it ends there.
const POINTS: [(Work, &str); 5] = [
    (Work::CheckSnapshot, "later"),
    (Work::Stop, "later"),
    (Work::RemoveOldNodes, "saved"),
    (Work::LoadSnapshot, "saved"),
    (Work::AwaitReady, "saved"),
];

fn start() -> Request {
    Request::Start { name: "shop".into() }
}

/// Returns a world whose `shop` had two workers when it was saved, and has three now.
async fn grown() -> World {
    let world = World::with_snapshot(TWO_WORKERS).await;
    world.run(&scale("shop", 3)).await.unwrap();
    world
}

async fn assert_whole(world: &World, moment: &str, point: Work) {
    let workers = if moment == "saved" { 2 } else { 3 };
    let found =
        (world.data("shop"), world.stored_workers("shop"), world.local.cluster("shop").worker_count());
    assert_eq!(found, (moment.into(), workers, workers as usize), "{point:?}");
    assert_eq!(world.view("shop").await.status, Status::Ready, "{point:?}");
}

#[tokio::test(start_paused = true)]
async fn a_restore_needs_the_flag_and_keeps_the_cluster_and_its_file_in_agreement() {
    let fields = format!("{TWO_WORKERS}, ttl: 1h");
    let world = World::with_snapshot(&fields).await;
    world.run(&scale("shop", 3)).await.unwrap();
    let before = world.view("shop").await;
    let request = restore("shop", "seeded");
    let approval = approval_of(&world.engine.plan(&request).await.unwrap());
    assert_eq!(world.run_approved(&request, &approval).await.unwrap_err().code, Code::NeedsApproval);

    world.clock.advance(60);
    world.run_approved(&request, &Approval { allow_data_loss: true, ..approval }).await.unwrap();

    assert_whole(&world, "saved", Work::AwaitReady).await;
    let after = world.view("shop").await;
    assert_eq!((after.id, after.expires_at), (before.id, before.expires_at));
    assert_eq!(world.engine.plan(&apply("shop", &fields)).await.unwrap().actions, []);
}

#[tokio::test(start_paused = true)]
async fn a_start_after_a_kill_or_a_failure_finds_one_moment_or_the_other() {
    for (point, moment) in POINTS {
        for is_killed in [true, false] {
            let world = grown().await;
            if is_killed {
                world.kill_during(&restore("shop", "seeded"), point);
            } else {
                world.local.work.fail(point, Code::Provider);
                assert_eq!(world.run(&restore("shop", "seeded")).await.unwrap_err().code, Code::Provider);
                world.local.work.release(point);
            }
            world.run_approved(&start(), &Approval::default()).await.unwrap();
            assert_whole(&world, moment, point).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn resuming_ends_at_the_snapshot_and_asks_only_while_there_is_data_to_lose() {
    for (point, moment) in POINTS {
        let world = grown().await;
        world.kill_during(&restore("shop", "seeded"), point);
        let request = world.engine.resume_request("shop").unwrap();
        assert_eq!(world.engine.plan(&request).await.unwrap().loses_data(), moment == "later", "{point:?}");
        world.run(&request).await.unwrap();
        assert_whole(&world, "saved", point).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_kill_just_after_the_note_is_finished_with_the_snapshots_spec_and_secrets() {
    let world = grown().await;
    std::fs::write(world.cluster_file("shop", "restore.json"), r#"{"snapshot": "seeded"}"#).unwrap();
    world.run_approved(&apply("shop", TWO_WORKERS), &Approval::default()).await.unwrap();
    assert_whole(&world, "saved", Work::Stop).await;
}

#[tokio::test(start_paused = true)]
async fn what_pods_write_after_a_restore_is_not_lost_to_a_resumption() {
    let world = grown().await;
    world.kill_during(&restore("shop", "seeded"), Work::AwaitReady);
    world.write_data("shop", "newest");
    world.run(&world.engine.resume_request("shop").unwrap()).await.unwrap();
    assert_eq!(world.data("shop"), "newest");
}

#[tokio::test(start_paused = true)]
async fn an_unfinished_restore_shows_and_keeps_its_snapshot_until_the_cluster_is_deleted() {
    let world = grown().await;
    let running = world.start_held(&restore("shop", "seeded"), Work::LoadSnapshot).await;
    world.engine.cancel("shop").unwrap();
    assert_eq!(running.outcome().await.unwrap_err().code, Code::Cancelled);

    let view = world.view("shop").await;
    assert_eq!(view.status, Status::Interrupted);
    assert!(view.trouble.unwrap().explanation().contains("skerry resume shop"));
    for request in [scale("shop", 1), save("shop", "next")] {
        assert_eq!(world.engine.plan(&request).await.unwrap_err().code, Code::Blocked);
    }
    assert_eq!(world.engine.delete_snapshot("seeded").await.unwrap_err().code, Code::Blocked);

    world.run(&delete("shop")).await.unwrap();
    world.engine.delete_snapshot("seeded").await.unwrap();
    assert_eq!((world.local.clusters(), world.engine.snapshots().unwrap()), (vec![], vec![]));
}

#[tokio::test(start_paused = true)]
async fn a_damaged_snapshot_changes_nothing_and_another_ends_an_unfinished_restore() {
    let world = grown().await;
    world.run(&save("shop", "next")).await.unwrap();
    world.kill_during(&restore("shop", "seeded"), Work::LoadSnapshot);
    std::fs::write(world.engine.home().root.join("snapshots/seeded/node-0.tar"), "wrong").unwrap();
    assert_eq!(world.run(&start()).await.unwrap_err().code, Code::Storage);

    world.run(&restore("shop", "next")).await.unwrap();
    assert_eq!(world.run(&restore("shop", "seeded")).await.unwrap_err().code, Code::Storage);
    assert_whole(&world, "later", Work::CheckSnapshot).await;
}

#[tokio::test(start_paused = true)]
async fn another_clusters_snapshot_is_restored_unless_it_was_replaced_since_the_plan() {
    let world = World::with_snapshot(TWO_WORKERS).await;
    world.run(&create("other", "release: '1.33'")).await.unwrap();
    let request = restore("other", "seeded");
    let plan = world.engine.plan(&request).await.unwrap();
    assert!(world.details(&request).await.contains("~ Kubernetes 1.33 → 1.34"));
    world.engine.delete_snapshot("seeded").await.unwrap();
    world.run(&save("shop", "seeded")).await.unwrap();

    let stale = Approval { allow_data_loss: true, ..approval_of(&plan) };
    assert_eq!(world.run_approved(&request, &stale).await.unwrap_err().code, Code::StalePlan);
    world.run(&request).await.unwrap();
    assert_eq!((world.data("other"), world.stored_workers("other")), ("later".into(), 2));
}
