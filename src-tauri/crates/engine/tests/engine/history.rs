//! The history keeps what was done, also to clusters that are gone.

use skerry_core::Code;
use skerry_engine::OperationKind::{Create, Delete, Update};
use skerry_engine::{HistoryQuery, Request};

use crate::support::{TWO_WORKERS, Work, World, create, delete, scale};

#[tokio::test(start_paused = true)]
async fn history_outlives_its_cluster_and_is_selected_by_name_words_and_number() {
    let world = World::with_shop(TWO_WORKERS).await;
    world.run(&create("blog", "")).await.unwrap();
    world.local.work.fail(Work::AddNodes, Code::Provider);
    world.run(&scale("shop", 3)).await.unwrap_err();
    world.run(&delete("shop")).await.unwrap();

    let kinds = |cluster: Option<&str>, search: &str, limit| -> Vec<_> {
        let query = HistoryQuery { cluster: cluster.map(String::from), search: search.into(), limit };
        world.engine.history(&query).unwrap().iter().map(|operation| operation.kind).collect()
    };
    assert_eq!(kinds(Some("shop"), "", 9), [Delete, Update, Create]);
    assert_eq!(kinds(None, "shop failed", 9), [Update]);
    assert_eq!(kinds(None, "", 2), [Delete, Update]);
    let first = world.history().pop().unwrap();
    assert_eq!(world.engine.logs(first.id).unwrap()[0].source, "plan");
}

#[tokio::test(start_paused = true)]
async fn a_dismissed_failure_leaves_the_list_and_can_still_be_tried_again() {
    let world = World::new();
    world.local.work.fail(Work::Boot, Code::Provider);
    world.run(&create("shop", TWO_WORKERS)).await.unwrap_err();
    let failure = world.engine.read_overview().await.unwrap().failed_creates.remove(0);

    world.engine.dismiss(failure.id).unwrap();
    assert_eq!(world.engine.read_overview().await.unwrap().failed_creates, []);
    assert_eq!(world.engine.operation(failure.id).unwrap().error, failure.error);

    world.local.work.release(Work::Boot);
    world.run(&Request::Create(world.engine.draft_of_operation(failure.id).unwrap().into())).await.unwrap();
    assert_eq!(world.local.cluster("shop").worker_count(), 2);
}
