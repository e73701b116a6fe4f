//! A cluster takes one change at a time, and its stored spec stays true to what a change has achieved.

use skerry_core::Code;
use skerry_core::provider::Change;
use skerry_engine::{Approval, OperationStatus, Origin, Status};

use crate::support::{MANAGED, TWO_WORKERS, Work, World, apply, changes_of, create, delete, scale};

#[tokio::test(start_paused = true)]
async fn a_second_apply_does_nothing() {
    for fields in [TWO_WORKERS, MANAGED] {
        let world = World::new();
        world.run(&apply("shop", fields)).await.unwrap();

        let (plan, running) =
            world.engine.start(&apply("shop", fields), &Approval::default(), Origin::Cli).await.unwrap();

        assert_eq!(plan.actions, []);
        assert!(running.is_none());
        assert_eq!(world.history().len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_is_being_changed_is_busy_and_others_are_not() {
    let world = World::with_shop(TWO_WORKERS).await;
    let running = world.start_held(&scale("shop", 3), Work::AddNodes).await;
    let other = world.another_engine();

    for request in [scale("shop", 4), delete("shop")] {
        assert_eq!(other.plan(&request).await.unwrap_err().code, Code::Busy);
        let refusal = other.start(&request, &Approval::OF_DELETION, Origin::Cli).await.err();
        assert_eq!(refusal.unwrap().code, Code::Busy);
    }
    world.run(&create("blog", "")).await.unwrap();

    world.local.work.release(Work::AddNodes);
    running.outcome().await.unwrap();
    world.run(&scale("shop", 4)).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_deletion_cannot_be_cancelled() {
    let world = World::with_shop("").await;
    let running = world.start_held(&delete("shop"), Work::Delete).await;

    assert_eq!(world.engine.cancel("shop").unwrap_err().code, Code::Busy);

    world.local.work.release(Work::Delete);
    running.outcome().await.unwrap();
    assert_eq!(world.last_operation().status, OperationStatus::Succeeded);
    assert_eq!(world.engine.cancel("shop").unwrap_err().code, Code::NotFound);
}

#[tokio::test(start_paused = true)]
async fn after_a_failure_the_stored_spec_is_the_old_one_with_the_nodes_that_exist() {
    let world = World::with_shop(TWO_WORKERS).await;
    let request = apply("shop", "ttl: 1h, nodePools: [{name: web, count: 1}, {name: db, count: 1}]");
    world.local.work.fail(Work::RemoveNodes, Code::Blocked);

    assert_eq!(world.run(&request).await.unwrap_err().code, Code::Blocked);

    let stored = world.engine.spec("shop").unwrap().spec;
    let pools: Vec<_> = stored.node_pools.iter().map(|pool| (pool.name.as_str(), pool.count)).collect();
    assert_eq!(pools, [("web", 2), ("db", 1)]);
    assert_eq!(stored.ttl, None);
    let rest = changes_of(&world.engine.plan(&request).await.unwrap());
    assert!(matches!(rest[..], [Change::RemoveNodes { .. }, Change::Record]), "{rest:?}");
}

#[tokio::test(start_paused = true)]
async fn a_replacement_that_cannot_download_its_image_deletes_nothing() {
    let world = World::with_shop("release: '1.34'").await;
    let old = world.local.cluster("shop");
    world.local.work.fail(Work::Download, Code::ImageUnavailable);

    let error = world.run(&apply("shop", "release: '1.33'")).await.unwrap_err();

    assert_eq!(error.code, Code::ImageUnavailable);
    assert_eq!(world.local.cluster("shop"), old);
    let view = world.view("shop").await;
    assert_eq!((view.id, view.status), (old.id, Status::Ready));
}
