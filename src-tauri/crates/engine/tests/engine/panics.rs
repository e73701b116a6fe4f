//! A provider that panics does not stop the keeper, and is neither passed over in silence nor retried without a pause.

use skerry_core::Code;

use crate::support::{MINUTE, TWO_WORKERS, Work, World, errors_mentioning};

#[tokio::test(start_paused = true)]
async fn a_panic_in_a_deletion_is_logged_shown_and_retried_with_back_off() {
    let world = World::with_shop("ttl: 5m").await;
    world.local.work.panic_in(Work::Delete);

    assert_eq!(world.tick_after(5 * MINUTE).await.len(), 1);
    assert_eq!(world.view("shop").await.trouble.unwrap().code, Code::Interrupted);
    for (seconds, attempts) in [(9, 1), (1, 2), (19, 2), (1, 3)] {
        assert_eq!(world.tick_after(seconds).await, []);
        assert_eq!(world.local.work.attempts(Work::Delete), attempts);
        assert_eq!(errors_mentioning("out of order"), attempts);
    }

    world.local.work.release(Work::Delete);
    world.tick_after(40).await;
    assert!(world.names().await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_a_routine_check_is_announced_once_logged_and_retried_with_back_off() {
    let world = World::with_shop(TWO_WORKERS).await;
    world.tick().await;
    world.local.work.panic_in(Work::Inspect);

    assert_eq!(world.tick_after(MINUTE).await.len(), 1);
    // After the fourth panic, the delay is longer than the minute between two checks.
    for attempts in [2, 3, 4, 4, 5] {
        assert_eq!(world.tick_after(MINUTE).await, []);
        assert_eq!(world.local.work.attempts(Work::Inspect), attempts);
        assert_eq!(errors_mentioning("out of order"), attempts);
    }

    world.local.work.release(Work::Inspect);
    world.local.tamper("shop", |cluster| cluster.lose_worker());
    world.tick_after(3 * MINUTE).await;
    assert_eq!(world.view("shop").await.drift.len(), 1);
}
