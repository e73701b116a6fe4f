//! The controller of `ClusterClaim`, which gives each claim one member of a ready pool, once.

mod access;
mod binding;
mod verdicts;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::runtime::events::EventType;
use serde_json::json;
use skerry_crds::claim::{ClaimStatus, ClusterClaim, reason};
use skerry_crds::conditions::{READY, Verdict, now};
use skerry_crds::names::EXPIRES_ANNOTATION;

use crate::context::Context;
use crate::pool_cache::{Binding, Claim, Key, Member, PoolCache, Row};
use crate::work_queue::Outcome;

/// How soon to look again at what holds up a claim's Secret or Service, which no watch of ours may see go.
const OBSTACLE_INTERVAL: Duration = Duration::from_secs(5);
/// A timer does not follow a clock that is set, and a watch that starts anew does not tell of a Secret that has gone.
/// So each claim is looked at this often, whatever happens.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);
/// The reasons of a claim's `Ready` that someone has to act on.
const WARNINGS: [&str; 6] = [
    reason::INVALID_SPEC,
    reason::POOL_NOT_FOUND,
    reason::POOL_FAILING,
    reason::NAME_TAKEN,
    reason::REFUSED,
    reason::CLUSTER_GONE,
];

pub async fn run(context: &Context, cache: &PoolCache) {
    tokio::join!(
        cache.bindings.run("Binding", &context.metrics, |pool| binding::bind_next(context, cache, pool)),
        cache.claims.run("ClusterClaim", &context.metrics, |name| reconcile(context, cache, name)),
    );
}

async fn reconcile(context: &Context, cache: &PoolCache, name: String) -> Outcome {
    let (claim, member, others) = {
        let tables = cache.tables();
        let claim = tables.claims.get(&name).filter(|claim| !claim.is_deleting);
        let member = claim.as_ref().and_then(|claim| {
            let is_named =
                |it: &&Arc<Row<Member>>| claim.status.cluster.as_ref().is_none_or(|name| *name == it.name);
            tables.members_of(claim).find(is_named).cloned()
        });
        let held = tables.members.find(&Key::HeldBy(name.clone())).filter(|it| !it.is_deleting);
        let others: Vec<_> =
            held.filter(|it| member.as_ref().is_none_or(|own| own.uid != it.uid)).cloned().collect();
        (claim, member, others)
    };
    for other in others {
        release(context, cache, &other).await?;
    }
    let Some(claim) = claim else { return Ok(None) };

    let mut status = ClaimStatus { observed_generation: claim.generation, ..claim.status.clone() };
    let bound = member.as_deref().and_then(|member| Some((member, member.binding()?)));
    if let Some((member, binding)) = bound {
        note_binding(&mut status, &claim, member, binding);
    }
    let remaining = status.expires_at.map(|end| end.duration_since(Timestamp::now()));
    if remaining.is_some_and(|remaining| !remaining.is_positive()) {
        cache.delete(context, &claim).await?;
        let note = "Its lifetime is over, so it is deleted with its cluster.";
        context.report(&claim.reference(), EventType::Normal, "Expired", note).await;
        return Ok(None);
    }
    let mut next_look = remaining.map_or(LONGEST_SLEEP, |it| it.unsigned_abs().min(LONGEST_SLEEP));

    let mut verdict = match (bound.filter(|(member, _)| !member.is_deleting), &status.cluster) {
        (Some((member, binding)), _) => {
            copy_expiry(context, cache, member, binding, status.expires_at).await?;
            let obstacle = access::provide(context, &claim, member).await;
            // Whatever else fails, the claim remembers its cluster, or it would get another once that has gone.
            if obstacle.is_err() && claim.status.cluster.is_none() {
                set_status(context, cache, &claim, status.clone(), verdicts::without_kubeconfig(member))
                    .await?;
            }
            let obstacle = obstacle?;
            if obstacle.is_some() {
                next_look = next_look.min(OBSTACLE_INTERVAL);
            }
            obstacle.unwrap_or_else(|| verdicts::served(&claim, member, binding))
        }
        (None, Some(cluster)) => verdicts::gone(cluster),
        (None, None) => verdicts::waiting(&claim, cache.tables().pools.get(&claim.pool).as_deref()),
    };
    if let Err(error) = &claim.ttl {
        verdict = verdicts::invalid_ttl(error);
    }
    set_status(context, cache, &claim, status, verdict).await?;
    Ok(Some(next_look))
}

/// Deletes a member that is not the cluster of a living claim, sooner than the garbage collector would.
///
/// A living claim owns a second member only if the answer to an update was lost. It has never seen that one.
async fn release(context: &Context, cache: &PoolCache, member: &Row<Member>) -> kube::Result<()> {
    let Some(binding) = member.binding() else { return Ok(()) };
    // The cache of claims may be behind that of members, and a deletion cannot be undone.
    let claim = context.api::<ClusterClaim>().get_opt(&binding.claim).await?;
    let is_kept =
        claim.filter(|claim| claim.metadata.uid.as_ref() == Some(&binding.uid)).is_some_and(|claim| {
            let is_orphaning =
                claim.metadata.finalizers.iter().flatten().any(|finalizer| finalizer == "orphan");
            let may_be_its_cluster =
                claim.status.and_then(|it| it.cluster).is_none_or(|name| name == member.name);
            is_orphaning || (claim.metadata.deletion_timestamp.is_none() && may_be_its_cluster)
        });
    if is_kept { Ok(()) } else { cache.delete(context, member).await }
}

fn note_binding(status: &mut ClaimStatus, claim: &Claim, member: &Row<Member>, binding: &Binding) {
    let claimed_at = *status.claimed_at.get_or_insert(binding.claimed_at.unwrap_or_else(now));
    status.cluster = Some(member.name.clone());
    let expiry = |ttl| binding::expiry(claimed_at, ttl, binding.max_ttl);
    status.expires_at = claim.ttl.clone().map_or(status.expires_at.or(expiry(None)), expiry);
}

/// Keeps the end of the cluster's lifetime at that of its claim.
async fn copy_expiry(
    context: &Context,
    cache: &PoolCache,
    member: &Row<Member>,
    binding: &Binding,
    expires_at: Option<Timestamp>,
) -> kube::Result<()> {
    let expires = expires_at.map(|time| time.to_string());
    if binding.expires == expires {
        return Ok(());
    }
    cache.patch_member(context, member, json!({"annotations": {EXPIRES_ANNOTATION: expires}})).await
}

async fn set_status(
    context: &Context,
    cache: &PoolCache,
    claim: &Row<Claim>,
    mut status: ClaimStatus,
    verdict: Verdict,
) -> kube::Result<()> {
    status.conditions.set(READY, verdict.clone(), claim.generation);
    if status == claim.status {
        return Ok(());
    }
    cache.set_status(context, claim, &status).await?;
    if let (None, Some(cluster)) = (&claim.status.cluster, &status.cluster) {
        let note = format!("Got the cluster {cluster} from {}.", claim.pool);
        context.report(&claim.reference(), EventType::Normal, "Claimed", &note).await;
    }
    let is_news = claim.status.conditions.get(READY).is_none_or(|ready| ready.reason != verdict.reason);
    if is_news && WARNINGS.contains(&verdict.reason.as_str()) {
        context.report(&claim.reference(), EventType::Warning, &verdict.reason, &verdict.message).await;
    }
    Ok(())
}
