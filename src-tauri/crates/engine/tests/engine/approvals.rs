//! A plan changes nothing, and an approval covers exactly the plan that the user saw.

use skerry_core::Code;
use skerry_core::provider::Change;
use skerry_engine::Approval;

use crate::support::{MANAGED, TWO_WORKERS, World, apply, approval_of, changes_of, create, delete, scale};

#[tokio::test(start_paused = true)]
async fn planning_changes_nothing() {
    let world = World::with_shop(TWO_WORKERS).await;
    let overview = world.engine.read_overview().await.unwrap();
    let steps = world.local.work.steps();

    for request in [create("new", ""), create("new", MANAGED), scale("shop", 5), delete("shop")] {
        let plan = world.engine.plan(&request).await.unwrap();
        assert!(!plan.actions.is_empty());
        assert_eq!(world.engine.plan(&request).await.unwrap().id, plan.id);
    }

    assert_eq!(world.engine.read_overview().await.unwrap(), overview);
    assert_eq!(world.local.work.steps(), steps);
    assert_eq!(world.cloud.work.steps(), []);
    assert_eq!(world.stored_workers("shop"), 2);
    assert!(!world.has_folder("new"));
}

#[tokio::test(start_paused = true)]
async fn an_approval_covers_only_its_own_plan() {
    let world = World::with_shop(TWO_WORKERS).await;
    let approval = approval_of(&world.engine.plan(&scale("shop", 3)).await.unwrap());

    assert_eq!(world.run_approved(&scale("shop", 4), &approval).await.unwrap_err().code, Code::StalePlan);
    assert_eq!(world.history().len(), 1);

    world.run_approved(&scale("shop", 3), &approval).await.unwrap();
    assert_eq!(world.local.cluster("shop").worker_count(), 3);
}

#[tokio::test(start_paused = true)]
async fn an_approval_is_good_once_although_the_same_actions_are_planned_again() {
    let world = World::new();
    for (request, undo) in
        [(create("shop", TWO_WORKERS), delete("shop")), (scale("shop", 3), scale("shop", 2))]
    {
        let plan = world.engine.plan(&request).await.unwrap();
        world.run_approved(&request, &approval_of(&plan)).await.unwrap();
        world.run(&undo).await.unwrap();

        assert_eq!(world.engine.plan(&request).await.unwrap().actions, plan.actions);
        let error = world.run_approved(&request, &approval_of(&plan)).await.unwrap_err();
        assert_eq!(error.code, Code::StalePlan);
        world.run(&request).await.unwrap();
        world.run(&scale("shop", 2)).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn an_approval_goes_stale_when_someone_else_changes_the_cluster() {
    let world = World::with_shop(TWO_WORKERS).await;
    let approval = approval_of(&world.engine.plan(&scale("shop", 3)).await.unwrap());
    world.local.tamper("shop", |cluster| cluster.lose_worker());

    assert_eq!(world.run_approved(&scale("shop", 3), &approval).await.unwrap_err().code, Code::StalePlan);
    assert_eq!(world.local.cluster("shop").worker_count(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_confirmed_deletion_spares_a_new_cluster_of_the_same_name() {
    let world = World::with_shop("").await;
    let old_id = world.view("shop").await.id;
    let approval = world.engine.approval_to_delete("shop", &old_id, false).await.unwrap();
    world.run(&delete("shop")).await.unwrap();
    world.run(&create("shop", "")).await.unwrap();

    assert_eq!(world.run_approved(&delete("shop"), &approval).await.unwrap_err().code, Code::StalePlan);
    let error = world.engine.approval_to_delete("shop", &old_id, false).await.unwrap_err();
    assert_eq!(error.code, Code::StalePlan);
    assert_ne!(world.local.cluster("shop").id, old_id);
}

#[tokio::test(start_paused = true)]
async fn removing_a_node_needs_the_flag_only_if_it_holds_data() {
    let world = World::with_shop(TWO_WORKERS).await;
    world.local.tamper("shop", |cluster| cluster.nodes[2].volumes.push("orders".into()));

    world.run_approved(&scale("shop", 1), &Approval::default()).await.unwrap();
    let error = world.run_approved(&scale("shop", 0), &Approval::default()).await.unwrap_err();
    assert_eq!(error.code, Code::NeedsApproval);
    assert_eq!(world.local.cluster("shop").nodes[1].volumes, ["orders"]);

    let approval = Approval { allow_data_loss: true, ..Approval::default() };
    world.run_approved(&scale("shop", 0), &approval).await.unwrap();
    assert_eq!(world.local.cluster("shop").worker_count(), 0);
}

#[tokio::test(start_paused = true)]
async fn the_id_of_a_replacement_does_not_stand_in_for_the_flag() {
    let world = World::with_shop("release: '1.34'").await;
    let old = world.local.cluster("shop");
    let downgrade = apply("shop", "release: '1.33'");
    let plan = world.engine.plan(&downgrade).await.unwrap();
    assert_eq!(changes_of(&plan), [Change::Delete, Change::Create]);

    let error = world.run_approved(&downgrade, &approval_of(&plan)).await.unwrap_err();
    assert_eq!(error.code, Code::NeedsApproval);
    assert_eq!(world.local.cluster("shop"), old);

    world.run_approved(&downgrade, &Approval { allow_data_loss: true, ..approval_of(&plan) }).await.unwrap();
    assert_ne!(world.local.cluster("shop").id, old.id);
}
