//! The keeper keeps a ready pool full of healthy members, and each of them goes to one claimer.

use std::time::Duration;

use skerry_core::provider::{Finding, Level};
use skerry_core::spec::values::Seconds;
use skerry_core::{Code, Result};
use skerry_engine::MemberState::{Claimed, Ready, Stale};
use skerry_engine::{Claim, MemberState, Origin};
use tokio::task::JoinHandle;

use crate::support::{HOUR, TWO_WORKERS, Work, World, ready_pool, scale};

/// Returns a world with the pool `ci`, which the keeper has yet to fill.
async fn with_pool(fields: &str) -> World {
    let world = World::new();
    world.run(&ready_pool("ci", fields)).await.unwrap();
    world
}

fn states(world: &World) -> Vec<MemberState> {
    world.engine.ready_pools().unwrap()[0].members.iter().map(|member| member.state).collect()
}

fn trouble(world: &World) -> Option<Code> {
    world.engine.ready_pools().unwrap()[0].trouble.as_ref().map(|error| error.code)
}

/// Begins a claim that waits for ten seconds at most, and gives it time to join the queue. Its result is a name.
async fn begin_claim(world: &World) -> JoinHandle<Result<String>> {
    world.clock.advance(1);
    let engine = world.another_engine();
    let task = tokio::spawn(async move {
        let claim =
            Claim { pool: "ci", patience: Seconds(10), default_ttl: None, lease: None, origin: Origin::Cli };
        Ok(Box::pin(engine.claim(claim, || {})).await?.name)
    });
    // This staggers the claimers' polls, so that of three the first to come is not the first to see a new member.
    tokio::time::sleep(Duration::from_millis(60)).await;
    task
}

async fn claim(world: &World) -> Result<String> {
    begin_claim(world).await.await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_pool_is_filled_one_member_at_a_time_up_to_its_size() {
    let world = with_pool("size: 2").await;
    for expected in [&[Ready][..], &[Ready, Ready], &[Ready, Ready]] {
        world.tick_after(1).await;
        assert_eq!(states(&world), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_member_is_hidden_and_does_not_age_until_it_is_claimed() {
    let world = with_pool("cluster: {ttl: 1h}").await;
    world.tick().await;
    let member = world.local.clusters().remove(0).name;
    world.tick_after(2 * HOUR).await;
    assert!(world.names().await.is_empty());
    assert_eq!(world.engine.kubeconfig(&member).await.unwrap_err().code, Code::Blocked);

    assert_eq!(claim(&world).await.unwrap(), member);

    assert_eq!(world.view(&member).await.expires_at, world.clock.in_seconds(HOUR));
    assert!(world.engine.kubeconfig(&member).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn claimed_members_count_towards_the_largest_size() {
    let world = with_pool("size: 1, maxSize: 2").await;
    for _ in 0..2 {
        world.tick().await;
        claim(&world).await.unwrap();
    }
    world.tick().await;

    assert_eq!(states(&world), [Claimed, Claimed]);
    assert_eq!(trouble(&world), Some(Code::Blocked));
}

#[tokio::test(start_paused = true)]
async fn claimers_are_served_in_order_by_a_pool_that_builds_only_for_them() {
    let world = with_pool("size: 0").await;
    world.tick().await;
    assert_eq!(states(&world), []);
    let mut claims = Vec::new();
    for _ in 0..3 {
        claims.push(begin_claim(&world).await);
    }

    for (turn, claim) in claims.into_iter().enumerate() {
        world.tick_after(1).await;
        assert_eq!(claim.await.unwrap().unwrap(), world.local.clusters()[turn].name);
    }

    world.tick().await;
    assert_eq!(states(&world), [Claimed; 3]);
}

#[tokio::test(start_paused = true)]
async fn members_of_an_old_spec_are_not_handed_over_and_are_replaced_one_by_one() {
    let world = with_pool("size: 2").await;
    world.tick().await;
    world.tick().await;
    world.run(&ready_pool("ci", &format!("size: 2, cluster: {{{TWO_WORKERS}}}"))).await.unwrap();
    assert_eq!(states(&world), [Stale, Stale]);
    assert_eq!(claim(&world).await.unwrap_err().code, Code::Timeout);

    for expected in [&[Stale][..], &[Ready, Stale], &[Ready], &[Ready, Ready]] {
        world.tick_after(1).await;
        assert_eq!(states(&world), expected);
    }
    assert!(world.local.clusters().iter().all(|cluster| cluster.worker_count() == 2));
}

#[tokio::test(start_paused = true)]
async fn an_unhealthy_member_is_replaced_after_a_pause() {
    let world = with_pool("size: 1").await;
    world.tick().await;
    let unhealthy = world.local.clusters().remove(0);
    world.local.tamper(&unhealthy.name, |cluster| cluster.is_ready = false);

    world.tick_after(15).await;
    world.tick().await;
    world.tick_after(9).await;
    assert_eq!(world.local.clusters(), []);

    world.tick_after(1).await;
    assert_eq!(states(&world), [Ready]);
}

#[tokio::test(start_paused = true)]
async fn a_claim_passes_over_a_member_that_has_become_unhealthy() {
    let world = with_pool("size: 2").await;
    world.tick().await;
    world.tick_after(1).await;
    let members = world.local.clusters();
    world.local.tamper(&members[0].name, |cluster| cluster.is_ready = false);

    assert_eq!(claim(&world).await.unwrap(), members[1].name);
}

#[tokio::test(start_paused = true)]
async fn a_failed_build_shows_on_the_pool_and_backs_off() {
    let world = with_pool("size: 1").await;
    world.local.work.fail(Work::Boot, Code::Provider);

    for (seconds, attempts) in [(0, 1), (9, 1), (1, 2), (19, 2), (1, 3)] {
        world.tick_after(seconds).await;
        assert_eq!(world.local.work.attempts(Work::Boot), attempts);
        assert_eq!(trouble(&world), Some(Code::Provider));
    }

    world.local.work.release(Work::Boot);
    world.tick_after(40).await;
    assert_eq!(states(&world), [Ready]);
    assert_eq!(trouble(&world), None);
}

#[tokio::test(start_paused = true)]
async fn no_local_member_is_begun_while_the_user_waits_for_an_operation() {
    let world = World::with_shop(TWO_WORKERS).await;
    world.run(&ready_pool("ci", "size: 1")).await.unwrap();
    let running = world.start_held(&scale("shop", 3), Work::AddNodes).await;
    world.tick().await;
    assert_eq!(states(&world), []);

    world.local.work.release(Work::AddNodes);
    running.outcome().await.unwrap();
    world.tick().await;
    assert_eq!(states(&world), [Ready]);
}

#[tokio::test(start_paused = true)]
async fn a_host_that_is_short_of_memory_builds_only_for_a_claimer() {
    let world = with_pool("size: 1").await;
    world.local.set_findings(vec![Finding::problem(
        "memory",
        Level::Warning,
        "Little is left.",
        "Free some.",
    )]);
    world.tick().await;
    assert_eq!(trouble(&world), Some(Code::HostUnfit));
    assert_eq!(states(&world), []);

    let claim = begin_claim(&world).await;
    world.tick_after(10).await;
    claim.await.unwrap().unwrap();
}

#[tokio::test(start_paused = true)]
async fn deleting_a_pool_removes_only_its_unclaimed_members() {
    let world = with_pool("size: 2").await;
    world.tick().await;
    world.tick().await;
    let claimed = claim(&world).await.unwrap();

    world.engine.delete_ready_pool("ci").unwrap();
    world.tick().await;

    world.engine.await_emptied("ci").await.unwrap();
    assert_eq!(world.local.clusters(), [world.local.cluster(&claimed)]);
}
