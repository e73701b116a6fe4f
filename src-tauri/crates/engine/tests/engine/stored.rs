//! Rules that show only on a database which another version, or years of use, have left behind.

use skerry_core::Code;
use skerry_engine::HISTORY_LIMIT;

use crate::support::{MANAGED, TWO_WORKERS, Work, World, create, delete, scale};

fn execute(world: &World, sql: &str) {
    rusqlite::Connection::open(world.engine.home().database()).unwrap().execute_batch(sql).unwrap();
}

#[tokio::test(start_paused = true)]
async fn an_operation_is_resumed_although_its_summaries_were_worded_differently() {
    let world = World::with_shop(MANAGED).await;
    world.kill_during(&scale("shop", 3), Work::AddNodes);
    execute(&world, r#"UPDATE operations SET actions = '["Grow web by one"]' WHERE kind = 'update'"#);

    let cluster = world.view("shop").await;
    let (request, approval) = world.engine.unattended_resumption(&cluster).await.unwrap();
    world.run_approved(&request, &approval).await.unwrap();

    assert_eq!(world.cloud.cluster("shop").worker_count(), 3);
}

#[tokio::test(start_paused = true)]
async fn pruning_spares_running_operations_and_the_last_of_each_cluster() {
    let world = World::with_shop(TWO_WORKERS).await;
    let superseded = world.last_operation().id;
    world.run(&create("kept", "")).await.unwrap();
    let last_of_kept = world.last_operation().id;
    world.run(&create("gone", "")).await.unwrap();
    world.run(&delete("gone")).await.unwrap();
    let running = world.start_held(&scale("shop", 3), Work::AddNodes).await;
    // This stands for a long history, by making the next id a high one.
    execute(&world, &format!("UPDATE sqlite_sequence SET seq = seq + {HISTORY_LIMIT}"));

    world.run(&create("new", "")).await.unwrap();

    let ids: Vec<_> = world.history().iter().map(|operation| operation.id).collect();
    assert_eq!(ids[1..], [running.id, last_of_kept]);
    assert_eq!(world.engine.operation(superseded).unwrap_err().code, Code::NotFound);
    assert_eq!(world.engine.logs(superseded).unwrap(), []);
}
