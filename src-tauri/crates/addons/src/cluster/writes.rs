//! Stores and deletes many objects, a few at a time.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::Value;
use skerry_core::Result;
use skerry_core::error::LogError;
use skerry_kubernetes::object::ObjectKey;
use skerry_kubernetes::{ApiResult, WriteMode, in_parallel};

use super::api::Api;
use super::replacement::{self, CLAIM};

/// The pause between two looks at an object, or two tries to store it.
pub const POLL_INTERVAL: Duration = Duration::from_millis(400);
/// The time for which a write is tried again, in case it needs something that has only just been created.
const RETRY_TIMEOUT: Duration = Duration::from_secs(30);

/// Stores the objects in order. `live` holds each of them as the cluster has it.
///
/// Only neighbours of one kind are stored together, since a webhook may insist on the order of the others.
pub async fn store_all(api: &Api, objects: &[Value], live: &[Option<Value>], manager: &str) -> Result<()> {
    let mut live = live.iter();
    for alike in objects.chunk_by(same_kind) {
        let mut storing = Vec::new();
        for (object, live) in alike.iter().zip(&mut live) {
            storing.push(store(api, object, live.as_ref(), manager));
        }
        in_parallel(storing).await?;
    }
    Ok(())
}

fn same_kind(one: &Value, other: &Value) -> bool {
    one["kind"] == other["kind"]
}

/// Stores one object, and tries again for a while if the failure may pass.
pub async fn store(api: &Api, object: &Value, live: Option<&Value>, manager: &str) -> ApiResult<()> {
    let started = Instant::now();
    let key = ObjectKey::of(object);
    let mut newer = None;
    loop {
        match api.apply(object, newer.as_ref().or(live), manager, WriteMode::Persist).await {
            Ok(_) => return Ok(()),
            Err(error) if error.is_transient() && started.elapsed() < RETRY_TIMEOUT => {
                tracing::debug!(object = %key, status = error.status, "storing an object failed, and is tried again");
            }
            Err(error) => return Err(error.while_storing(&key)),
        }
        tokio::time::sleep(POLL_INTERVAL).await;
        // A request that got no answer may have created it.
        newer = api.client.get(&key).await.or_debug("reading an object that could not be stored").flatten();
    }
}

/// Deletes the objects, and waits until they are gone.
///
/// The phases are deleted one by one in reverse order, so that a controller outlives the objects that it finalizes.
pub async fn prune(api: &Api, keys: &[ObjectKey]) -> Result<()> {
    let phases: BTreeSet<_> = keys.iter().map(ObjectKey::phase).collect();
    for phase in phases.into_iter().rev() {
        let keys: Vec<_> = keys.iter().filter(|key| key.phase() == phase).collect();
        tracing::info!(?phase, count = keys.len(), "deleting objects of an add-on");
        in_parallel(keys.iter().map(|key| api.client.delete(key))).await?;
        in_parallel(keys.iter().map(|key| await_absence(api, key))).await?;
    }
    Ok(())
}

async fn await_absence(api: &Api, key: &ObjectKey) -> ApiResult<()> {
    while api.client.get(key).await?.is_some() {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    Ok(())
}

/// Deletes objects that are to be created again.
///
/// A claim stays while pods use it, so those are deleted too. Their successors wait for the new claim.
pub async fn delete_for_replacement(api: &Api, keys: &[ObjectKey]) -> Result<()> {
    for key in keys.iter().filter(|key| key.is(CLAIM)) {
        api.client.delete(key).await?;
        for user in replacement::claim_users(api, key).await? {
            if user.has_controller {
                api.client.delete(&user.pod).await?;
            }
        }
    }
    prune(api, keys).await
}
