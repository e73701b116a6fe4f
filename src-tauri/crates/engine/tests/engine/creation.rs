//! A create ends with a usable cluster or with nothing, unless something may be left that has to stay in sight.

use skerry_core::Code;
use skerry_core::provider::{Change, Finding, Level};
use skerry_engine::{OperationStatus, Status};

use crate::support::{MANAGED, TWO_WORKERS, Work, World, changes_of, create};

#[tokio::test(start_paused = true)]
async fn intent_is_recorded_before_the_provider_acts() {
    let world = World::new();
    let running = world.start_held(&create("shop", TWO_WORKERS), Work::Download).await;

    let other = world.another_engine();
    let recorded = other.cluster("shop").await.unwrap();
    assert_eq!(recorded.status, Status::Creating);
    assert_eq!(other.spec("shop").unwrap().spec.worker_count(), 2);
    assert_eq!(other.operation(running.id).unwrap().status, OperationStatus::Running);
    assert_eq!(world.local.clusters(), []);

    world.local.work.release(Work::Download);
    running.outcome().await.unwrap();
    assert_eq!(world.local.cluster("shop").id, recorded.id);
    assert_eq!(world.view("shop").await.status, Status::Ready);
}

#[tokio::test(start_paused = true)]
async fn what_can_be_known_in_advance_is_refused_before_any_operation() {
    let world = World::with_shop("").await;

    let error = world.run(&create("shop", "release: '1.20'")).await.unwrap_err();
    let fields: Vec<_> = error.problems.iter().map(|problem| problem.field.as_str()).collect();
    assert_eq!(error.code, Code::Invalid);
    assert_eq!(fields, ["metadata.name", "spec.release"]);

    world.local.set_findings(vec![Finding::problem("memory", Level::Error, "None is left.", "Free some.")]);
    assert_eq!(world.run(&create("new", "")).await.unwrap_err().code, Code::HostUnfit);
    assert_eq!(world.history().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_failed_create_leaves_nothing_but_its_explanation() {
    let world = World::new();
    world.local.work.fail(Work::AwaitReady, Code::Provider);

    let error = world.run(&create("shop", "")).await.unwrap_err();

    assert_eq!(error.code, Code::Provider);
    assert_eq!(error.log, ["shop-1"], "the logs are read before the node is removed");
    assert_eq!(world.local.clusters(), []);
    assert!(!world.has_folder("shop"));
    let overview = world.engine.read_overview().await.unwrap();
    assert_eq!(overview.clusters, []);
    assert_eq!(overview.failed_creates, [world.last_operation()]);
}

#[tokio::test(start_paused = true)]
async fn a_create_that_another_process_cancels_is_cleaned_up() {
    for fields in [TWO_WORKERS, MANAGED] {
        let world = World::new();
        let running = world.start_held(&create("shop", fields), Work::AwaitReady).await;
        assert_eq!(world.local.clusters().len() + world.cloud.clusters().len(), 1);

        assert_eq!(world.another_engine().cancel("shop"), Ok(running.id));

        assert_eq!(running.outcome().await.unwrap_err().code, Code::Cancelled);
        assert_eq!(world.last_operation().status, OperationStatus::Cancelled);
        assert_eq!([world.local.clusters(), world.cloud.clusters()].concat(), []);
        assert!(world.names().await.is_empty());
        assert!(!world.has_folder("shop"));
    }
}

#[tokio::test(start_paused = true)]
async fn remains_that_cannot_be_removed_stay_listed_until_the_next_create_clears_them() {
    let world = World::new();
    world.local.work.fail(Work::AwaitReady, Code::Timeout);
    world.local.work.fail(Work::Delete, Code::Provider);
    assert_eq!(world.run(&create("shop", "")).await.unwrap_err().code, Code::Timeout);
    let remains = world.view("shop").await;
    assert_eq!(remains.status, Status::Failed);

    world.local.work.release(Work::AwaitReady);
    world.local.work.release(Work::Delete);
    let plan = world.engine.plan(&create("shop", "")).await.unwrap();
    assert_eq!(changes_of(&plan), [Change::Delete, Change::Create]);
    world.run(&create("shop", "")).await.unwrap();
    assert_eq!(world.local.clusters().len(), 1);
    assert_ne!(world.local.cluster("shop").id, remains.id);
}

#[tokio::test(start_paused = true)]
async fn a_managed_cluster_that_may_be_healthy_is_kept_and_then_picked_up() {
    let world = World::new();
    world.cloud.work.fail(Work::AwaitReady, Code::Unconfirmed);
    assert_eq!(world.run(&create("shop", MANAGED)).await.unwrap_err().code, Code::Unconfirmed);
    let kept = world.view("shop").await;
    assert_eq!(kept.status, Status::Failed);

    world.cloud.work.release(Work::AwaitReady);
    world.run(&world.engine.resume_request("shop").unwrap()).await.unwrap();
    let resumed = world.view("shop").await;
    assert_eq!((resumed.id, resumed.status), (kept.id, Status::Ready));
    assert_eq!(world.cloud.work.attempts(Work::Delete), 0);
}
