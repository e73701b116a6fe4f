//! Work whose process was killed is finished by the next plan, and without asking only as far as it was approved.

use skerry_core::Code;
use skerry_core::provider::Change;
use skerry_engine::{Approval, OperationStatus, Request, Status};

use crate::support::{HOUR, MANAGED, TWO_WORKERS, Work, World, apply, changes_of, create, delete, scale};

async fn unattended_resumption(world: &World) -> Option<(Request, Approval)> {
    let cluster = world.view("shop").await;
    assert_eq!(cluster.status, Status::Interrupted);
    Box::pin(world.engine.unattended_resumption(&cluster)).await
}

#[tokio::test(start_paused = true)]
async fn resuming_does_what_is_left_and_replays_nothing() {
    let world = World::with_shop(TWO_WORKERS).await;
    let request = apply("shop", "nodePools: [{name: web, count: 1}, {name: db, count: 1}]");
    world.kill_during(&request, Work::RemoveNodes);
    assert_eq!(world.last_operation().status, OperationStatus::Interrupted);
    assert_eq!(world.view("shop").await.status, Status::Interrupted);

    world.run(&world.engine.resume_request("shop").unwrap()).await.unwrap();

    assert_eq!(world.local.work.attempts(Work::AddNodes), 1);
    assert_eq!(world.engine.plan(&request).await.unwrap().actions, []);
    assert_eq!(world.view("shop").await.status, Status::Ready);
    assert_eq!(world.engine.resume_request("shop").unwrap_err().code, Code::NotFound);
}

#[tokio::test(start_paused = true)]
async fn a_cluster_can_be_deleted_wherever_its_work_was_cut_short() {
    for work in [Work::Download, Work::Boot, Work::AwaitReady] {
        let world = World::new();
        world.kill_during(&create("shop", ""), work);
        world.kill_during(&delete("shop"), Work::Delete);

        world.run(&delete("shop")).await.unwrap();

        assert_eq!(world.local.clusters(), []);
        assert!(world.names().await.is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn only_what_was_approved_is_resumed_without_asking() {
    let world = World::with_shop(MANAGED).await;
    world.kill_during(&scale("shop", 3), Work::AddNodes);
    let (request, approval) = unattended_resumption(&world).await.unwrap();
    let plan = world.engine.plan(&request).await.unwrap();
    assert_eq!(changes_of(&plan), [Change::AddNodes { pool: "web".into(), count: 1 }]);
    assert_eq!(approval.plan, Some(plan.id));

    // It would now take two new nodes, and the user has approved one.
    world.cloud.tamper("shop", |cluster| cluster.lose_worker());
    assert!(unattended_resumption(&world).await.is_none());

    world.cloud.lose("shop");
    assert!(unattended_resumption(&world).await.is_none());
}

#[tokio::test(start_paused = true)]
async fn the_rest_of_an_upgrade_is_resumed_although_its_summary_is_another() {
    let world = World::with_shop(MANAGED).await;
    world.kill_during(&apply("shop", &format!("{MANAGED}, release: '1.35'")), Work::UpgradePools);
    let approved = world.last_operation().actions;

    let (request, approval) = unattended_resumption(&world).await.unwrap();
    world.run_approved(&request, &approval).await.unwrap();

    assert_ne!(world.last_operation().actions, approved);
    assert!(!world.cloud.cluster("shop").has_lagging_pools);
}

#[tokio::test(start_paused = true)]
async fn an_approval_to_resume_lasts_twelve_hours() {
    let world = World::with_shop(MANAGED).await;
    world.kill_during(&scale("shop", 3), Work::AddNodes);

    world.clock.advance(12 * HOUR - 1);
    assert!(unattended_resumption(&world).await.is_some());
    world.clock.advance(1);
    assert!(unattended_resumption(&world).await.is_none());
}

#[tokio::test(start_paused = true)]
async fn reading_the_overview_starts_no_operation() {
    let world = World::new();
    world.kill_during(&create("shop", MANAGED), Work::AwaitReady);
    world.cloud.tamper("shop", |cluster| cluster.is_ready = true);
    let steps = world.cloud.work.steps();

    let overview = world.engine.read_overview().await.unwrap();

    assert_eq!(overview.clusters[0].status, Status::Interrupted);
    assert_eq!(world.history().len(), 1);
    assert_eq!(world.cloud.work.steps(), steps);
}

#[tokio::test(start_paused = true)]
async fn the_full_overview_records_a_create_only_once_the_service_has_finished_it() {
    let world = World::new();
    world.kill_during(&create("shop", MANAGED), Work::AwaitReady);
    let begun = world.engine.overview().await.unwrap().clusters.remove(0);
    assert_eq!(begun.status, Status::Interrupted);
    assert_eq!(world.history().len(), 1);

    world.cloud.tamper("shop", |cluster| cluster.is_ready = true);
    let finished = world.engine.overview().await.unwrap().clusters.remove(0);
    assert_eq!((finished.id, finished.status), (begun.id, Status::Ready));
    assert_eq!(world.cloud.clusters().len(), 1);
}
