//! An operation shows its steps as they go, and every wait has a deadline.

use std::time::Duration;

use skerry_core::Code;
use skerry_core::spec::values::Seconds;
use skerry_engine::StepStatus::{Done, Pending, Running, Stopped};
use skerry_engine::{Operation, StepStatus};
use tokio::time::Instant;

use crate::support::{STEP_TIMEOUT, TWO_WORKERS, Work, World, create, scale};

fn steps_of(operation: &Operation) -> Vec<(&str, StepStatus)> {
    operation.steps.iter().map(|step| (step.name.as_str(), step.status)).collect()
}

#[tokio::test(start_paused = true)]
async fn a_step_takes_the_place_of_the_planned_one_with_its_id() {
    let world = World::new();
    let _running = world.start_held(&create("shop", ""), Work::Boot).await;

    let expected = [("Download", Done), ("Boot", Running), ("AwaitReady (planned)", Pending)];
    assert_eq!(steps_of(&world.last_operation()), expected);
}

#[tokio::test(start_paused = true)]
async fn the_history_gives_each_step_its_id() {
    let world = World::new();
    let _running = world.start_held(&create("shop", ""), Work::Boot).await;

    let ids: Vec<_> = world.last_operation().steps.into_iter().filter_map(|step| step.id).collect();
    assert_eq!(ids, ["Download", "Boot", "AwaitReady"]);
}

#[tokio::test(start_paused = true)]
async fn a_planned_step_that_is_not_needed_is_dropped() {
    let world = World::with_shop("").await;
    let _running = world.start_held(&create("blog", ""), Work::Boot).await;

    assert_eq!(steps_of(&world.last_operation()), [("Boot", Running), ("AwaitReady (planned)", Pending)]);
}

#[tokio::test(start_paused = true)]
async fn a_missed_deadline_names_its_step_and_gives_up_the_rest() {
    let world = World::new();
    let started = Instant::now();
    let running = world.start_held(&create("shop", ""), Work::Boot).await;

    let error = running.outcome().await.unwrap_err();

    assert_eq!(error.code, Code::Timeout);
    assert!(error.message.contains("Boot"), "{error}");
    assert_eq!(started.elapsed().as_secs(), STEP_TIMEOUT.as_secs());
    assert_eq!(steps_of(&world.last_operation()), [("Download", Done), ("Boot", Stopped), ("Delete", Done)]);
}

#[tokio::test(start_paused = true)]
async fn the_timeout_of_a_spec_is_for_the_whole_create_but_not_for_its_clean_up() {
    let world = World::new();
    let started = Instant::now();
    let running = world.start_held(&create("shop", "timeouts: {create: 50s}"), Work::Boot).await;
    world.local.work.hold(Work::AwaitReady);
    tokio::time::sleep(Duration::from_secs(40)).await;
    world.local.work.release(Work::Boot);

    let error = running.outcome().await.unwrap_err();

    assert_eq!(error.code, Code::Timeout);
    assert!(error.message.contains("AwaitReady"), "{error}");
    assert_eq!(started.elapsed().as_secs(), 50);
    assert_eq!(world.local.clusters(), []);
}

#[tokio::test(start_paused = true)]
async fn the_timeout_of_an_engine_replaces_that_of_a_step() {
    let mut world = World::with_shop(TWO_WORKERS).await;
    world.engine = world.engine.clone().with_timeout(Some(Seconds(5)));
    let started = Instant::now();
    let running = world.start_held(&scale("shop", 3), Work::AddNodes).await;

    assert_eq!(running.outcome().await.unwrap_err().code, Code::Timeout);
    assert_eq!(started.elapsed().as_secs(), 5);
    assert_eq!(world.stored_workers("shop"), 2);
}
