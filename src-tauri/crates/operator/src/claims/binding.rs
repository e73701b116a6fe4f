//! Gives a pool's members to its claims, oldest first.
//!
//! One conditional update of the member decides: it makes the claim the member's owner. All else follows from that, and
//! is made up for after a crash.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use kube::Resource;
use serde_json::json;
use skerry_core::spec::values::Seconds;
use skerry_crds::conditions::now;
use skerry_crds::names::{CLAIM_LABEL, CLAIMED_AT_ANNOTATION, EXPIRES_ANNOTATION, MAX_TTL_ANNOTATION};

use crate::context::Context;
use crate::pool_cache::{Claim, Health, Key, Member, PoolCache, Row, Tables};
use crate::work_queue::Outcome;

/// The next claim to be served.
struct Match {
    claim: Arc<Row<Claim>>,
    member: Arc<Row<Member>>,
    max_ttl: Option<Seconds>,
}

/// Serves one claim of the pool. The change of its member then queues the pool again.
pub async fn bind_next(context: &Context, cache: &PoolCache, pool: String) -> Outcome {
    let Some(Match { claim, member, max_ttl }) = next_match(&cache.tables(), &pool) else { return Ok(None) };
    let claimed_at = now();
    let expires_at = expiry(claimed_at, claim.ttl.clone().unwrap_or_default(), max_ttl);
    let metadata = json!({
        "ownerReferences": [claim.reference().controller_owner_ref(&())],
        "labels": {CLAIM_LABEL: claim.name},
        "annotations": {
            CLAIMED_AT_ANNOTATION: claimed_at,
            MAX_TTL_ANNOTATION: max_ttl,
            // The cluster expires by itself too, so that it does even if its claim lets go of it.
            EXPIRES_ANNOTATION: expires_at,
        },
    });
    cache.patch_member(context, &member, metadata).await?;
    let wait = Timestamp::now().duration_since(claim.made_at);
    context.metrics.observe_claim(&context.namespace, wait.try_into().unwrap_or_default());
    Ok(None)
}

fn next_match(tables: &Tables, pool: &str) -> Option<Match> {
    let pool = tables.pools.get(pool).filter(|pool| !pool.is_deleting)?;
    let spec = pool.spec.as_ref().ok()?;
    let claim = tables.waiting_for(&pool.name).next()?.clone();
    let mut members = tables.members.find(&Key::UnclaimedIn(pool.uid.clone()));
    let member =
        members.find(|it| !it.is_deleting && matches!(it.health, Health::Usable) && it.fits(spec))?;
    Some(Match { claim, member: member.clone(), max_ttl: spec.member.spec.ttl })
}

/// Returns when a claim ends, if ever. The pool's `max_ttl` is both the default and the most.
pub fn expiry(claimed_at: Timestamp, ttl: Option<Seconds>, max_ttl: Option<Seconds>) -> Option<Timestamp> {
    let lifetime = ttl.into_iter().chain(max_ttl).min()?;
    claimed_at.checked_add(SignedDuration::from_secs(lifetime.0.into())).ok()
}
