//! Finishes interrupted work on managed clusters, where the engine says that this needs no new approval.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use skerry_core::error::{LogError, WithoutMessage};
use skerry_engine::{Origin, Status};

use crate::app::{App, operations};

const RETRY_INTERVAL: Duration = Duration::from_secs(30);

pub(super) async fn run(app: App) {
    let Ok(engine) = app.engine() else { return };
    let mut overviews = app.overview.subscribe();
    let mut attempts = Attempts::default();
    loop {
        let overview = overviews.borrow_and_update().clone().and_then(Result::ok);
        let clusters = overview.map(|overview| overview.clusters).unwrap_or_default();
        for cluster in clusters.iter().filter(|cluster| cluster.status == Status::Interrupted) {
            let Some(operation) = &cluster.operation else { continue };
            if attempts.begin_if_due(operation.id, Instant::now())
                && let Some((request, approval)) = engine.unattended_resumption(cluster).await
            {
                tracing::info!(cluster = cluster.name, operation = operation.id, "resuming interrupted work");
                // If it cannot start, the cluster stays interrupted, and the page offers to finish it by hand.
                operations::start(&app, request, approval, Origin::Window)
                    .await
                    .without_message()
                    .or_log("resuming interrupted work");
            }
        }
        tokio::select! {
            _ = overviews.changed() => {}
            () = tokio::time::sleep(RETRY_INTERVAL) => {}
        }
    }
}

/// When the app last tried to resume each operation, by the operation's id.
#[derive(Default)]
struct Attempts(HashMap<u32, Instant>);

impl Attempts {
    /// Returns whether it is time for another attempt, and if so notes that one is being made.
    fn begin_if_due(&mut self, operation: u32, now: Instant) -> bool {
        let is_due = self.0.get(&operation).is_none_or(|last| now - *last >= RETRY_INTERVAL);
        if is_due {
            self.0.insert(operation, now);
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operation_is_tried_at_once_and_then_at_intervals() {
        let mut attempts = Attempts::default();
        let start = Instant::now();
        assert!(attempts.begin_if_due(1, start));
        assert!(!attempts.begin_if_due(1, start + RETRY_INTERVAL / 2));
        assert!(attempts.begin_if_due(2, start + RETRY_INTERVAL / 2));
        assert!(attempts.begin_if_due(1, start + RETRY_INTERVAL));
    }
}
