//! Warns of clusters whose time is nearly up, and deletes those whose deletion has been requested.

use std::time::Duration;

use skerry_core::error::LogError;
use skerry_core::lifecycle::backoff::Backoff;
use skerry_core::lifecycle::expiry;
use skerry_core::lifecycle::expiry::ExpiryAction;
use skerry_core::lifecycle::state::Lifecycle;
use skerry_core::text::counted;
use skerry_core::{Code, Result};

use crate::host::notice::Notice;
use crate::keeper::KeeperServices;
use crate::keeper::tasks::{Task, Tasks, run_request};
use crate::planning::request::Request;
use crate::state::lock::Lock;
use crate::state::store::clusters::Record;
use crate::state::store::snapshot::Snapshot;

/// How long a deletion waits after a failure that could not even be stored.
const UNRECORDED_RETRY_INTERVAL: Duration = Duration::from_secs(300);

/// Warns of expiries, and requests the deletion of clusters that have expired or whose run has ended.
///
/// It adds to `notices` as it goes, so that a failure loses no warning that is recorded as given.
pub fn review_lifetimes(
    services: &KeeperServices,
    snapshot: &Snapshot,
    now: i64,
    notices: &mut Vec<Notice>,
) -> Result<()> {
    // The process that made a cluster may have been killed just before it started the lifetime.
    for record in
        snapshot.records.iter().filter(|record| !snapshot.is_busy(record) && snapshot.has_new_ttl(record))
    {
        services.operations.start_lifetime(&record.cluster.name, now)?;
    }
    for (record, lifecycle) in snapshot.with_lifecycles() {
        let name = &record.cluster.name;
        if !lifecycle.deletion.is_requested
            && lifecycle.run.as_ref().is_some_and(|run| !Lock::is_held(&services.home, run))
        {
            services.store.change_lifecycle(&record.id, |lifecycle| {
                lifecycle.deletion.is_requested |= lifecycle.run.is_some()
            })?;
            tracing::info!(cluster = name, "the run of a cluster has ended");
        } else if let Some(action) = expiry::decide(lifecycle, now) {
            // The decision is made again within the transaction, since the user may be extending the lifetime.
            notices.extend(
                services
                    .store
                    .change_lifecycle(&record.id, |lifecycle| advance_expiry(lifecycle, name, now))?,
            );
            tracing::info!(cluster = name, ?action, "acted on the expiry of a cluster");
        }
    }
    Ok(())
}

/// Moves the expiry on, and returns the warning that the user is to get.
fn advance_expiry(lifecycle: &mut Lifecycle, name: &str, now: i64) -> Option<Notice> {
    let action = expiry::advance(lifecycle, now)?;
    let lead = match action {
        ExpiryAction::Warn => "",
        ExpiryAction::Postpone => "Its time ran out while Skerry was not watching. ",
        ExpiryAction::UndoPostponement | ExpiryAction::Delete => return None,
    };
    let minutes = (lifecycle.lifetime.expiry?.at - now + 59) / 60;
    Some(Notice {
        title: format!("{name} will be deleted in {}", counted(minutes, "minute")),
        body: format!("{lead}To keep it longer, extend it in Skerry, or run: skerry extend {name} 1h"),
    })
}

/// Starts to delete each idle cluster whose deletion is due.
pub fn start_deletions(services: &KeeperServices, tasks: &mut Tasks, snapshot: &Snapshot, now: i64) {
    for (record, lifecycle) in snapshot.with_lifecycles() {
        if !lifecycle.deletion.is_due(now) || snapshot.is_busy(record) {
            continue;
        }
        // A run that is alive deletes its own cluster, unless that has expired.
        let has_expired = lifecycle.lifetime.expiry.is_some_and(|expiry| expiry.at <= now);
        if !has_expired && lifecycle.run.as_ref().is_some_and(|run| Lock::is_held(&services.home, run)) {
            continue;
        }
        let deletion = delete_cluster(services.clone(), record.clone(), lifecycle.clone(), now);
        tasks.begin(Task::Delete(record.id.clone()), deletion);
    }
}

/// Deletes the cluster, or stores the failure. The user is told only of a cluster of their own that has expired.
async fn delete_cluster(
    services: KeeperServices,
    record: Record,
    lifecycle: Lifecycle,
    now: i64,
) -> Vec<Notice> {
    let name = &record.cluster.name;
    let request = Request::Collect { name: name.clone(), id: record.id.clone() };
    let endpoint = services.connections.endpoint_of(&record);
    let notice = match run_request(services.operations.clone(), request, endpoint).await {
        Ok(()) => Notice {
            title: format!("{name} has expired, and was deleted"),
            body: "`skerry history` says where your tools point now.".into(),
        },
        Err(error) if matches!(error.code, Code::Busy | Code::NotFound) => {
            tracing::debug!(cluster = name, %error, "a deletion did not start");
            return Vec::new();
        }
        Err(error) => {
            tracing::warn!(cluster = name, %error, "a deletion failed, and will be retried");
            let backoff = Backoff::after(lifecycle.deletion.backoff.as_ref(), error, now);
            let storing = services.store.change_lifecycle(&record.id, |current| {
                current.deletion.backoff = current.deletion.is_requested.then_some(backoff);
            });
            if storing.or_log("storing the failure of a deletion").is_none() {
                // With no record of the back-off, only keeping this task alive delays the next try.
                tokio::time::sleep(UNRECORDED_RETRY_INTERVAL).await;
            }
            if lifecycle.deletion.backoff.is_some() {
                // The user was told of the first failure.
                return Vec::new();
            }
            Notice {
                title: format!("{name} has expired, but could not be deleted"),
                body: "Skerry keeps trying. The list of clusters says why.".into(),
            }
        }
    };
    if lifecycle.lifetime.expiry.is_some() && lifecycle.run.is_none() { vec![notice] } else { Vec::new() }
}
