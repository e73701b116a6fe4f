//! A cluster is gone only if the container engine or account that it was made on says so.

use skerry_core::Code;
use skerry_engine::{Request, Status};

use crate::support::{MANAGED, TWO_WORKERS, Work, World, apply, delete};

#[tokio::test(start_paused = true)]
async fn another_engine_or_account_makes_a_cluster_unreachable_and_never_gone() {
    for fields in [TWO_WORKERS, MANAGED] {
        let world = World::with_shop(fields).await;
        let provider = if fields == MANAGED { &world.cloud } else { &world.local };

        provider.answer_as(1);
        assert_eq!(world.view("shop").await.status, Status::Unreachable);
        for request in [apply("shop", fields), delete("shop")] {
            assert_eq!(world.run(&request).await.unwrap_err().code, Code::EngineUnavailable);
        }
        assert_eq!(world.history().len(), 1);

        provider.answer_as(0);
        assert_eq!(world.view("shop").await.status, Status::Ready);
        provider.lose("shop");
        assert_eq!(world.view("shop").await.status, Status::Missing);
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_shows_what_was_last_known_and_leaves_other_connections_alone() {
    let world = World::with_shop(MANAGED).await;
    world.run(&apply("blog", "")).await.unwrap();
    world.cloud.go_down();

    let shop = world.view("shop").await;
    assert_eq!(shop.status, Status::Unreachable);
    assert_eq!(shop.last_known.unwrap().status, Status::Ready);
    assert_eq!(world.view("blog").await.status, Status::Ready);
    assert_eq!(world.engine.read_overview().await.unwrap().outages.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_approval_to_forget_drops_the_record_and_never_deletes() {
    let world = World::with_shop("").await;
    let forget = Request::Delete { name: "shop".into(), forget: true };
    world.local.go_down();
    let approval = world.engine.approval_to_forget("shop").await.unwrap();

    world.local.come_back();
    assert_eq!(world.run_approved(&forget, &approval).await.unwrap_err().code, Code::StalePlan);
    world.local.go_down();
    world.run_approved(&forget, &approval).await.unwrap();

    world.local.come_back();
    assert_eq!(world.view("shop").await.status, Status::Unrecorded);
    assert_eq!(world.local.work.attempts(Work::Delete), 0);
}
