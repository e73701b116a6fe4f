//! The controller of `ReadyPool`, which keeps members ready for claims.

mod assessment;
#[cfg(test)]
mod tests;

use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use kube::Resource;
use kube::runtime::events::EventType;
use skerry_core::{Code, Error};
use skerry_crds::cluster::{ClusterResource, ClusterSpec};
use skerry_crds::conditions::READY;
use skerry_crds::names::POOL_LABEL;
use skerry_crds::ready_pool::ReadyPoolStatus;

use self::assessment::Snapshot;
use crate::context::Context;
use crate::pool_cache::{Pool, PoolCache, Row};
use crate::work_queue::Outcome;

/// The characters with which Kubernetes ends a generated name. They spell no word.
const NAME_CHARACTERS: &str = "bcdfghjklmnpqrstvwxz2456789";
/// What the longest name of a pool leaves of a cluster's, after the hyphen.
const NAME_ENDING_LENGTH: usize = 4;

pub async fn run(context: &Context, cache: &PoolCache) {
    cache.pools.run("ReadyPool", &context.metrics, |name| reconcile(context, cache, name)).await;
}

async fn reconcile(context: &Context, cache: &PoolCache, name: String) -> Outcome {
    let assess = |refusal| {
        let snapshot = Snapshot::take(&cache.tables(), &name)?;
        let assessment = snapshot.assess(refusal, Timestamp::now().as_second());
        Some((snapshot.pool, assessment))
    };
    let mut assessed = assess(None);
    if let Some((pool, assessment)) = assessed.as_ref().filter(|(_, it)| it.builds > 0) {
        let outcomes = join_all((0..assessment.builds).map(|_| build(context, cache, pool))).await;
        let refusals = outcomes.into_iter().collect::<kube::Result<Vec<_>>>()?;
        assessed = assess(refusals.into_iter().flatten().next());
    }
    set_metrics(context, &name, assessed.as_ref().map(|(_, assessment)| &assessment.status));
    let Some((pool, assessment)) = assessed else { return Ok(None) };

    // The back-off is stored before the member that shows the failure is deleted.
    set_status(context, cache, &pool, &assessment.status).await?;
    for (member, why) in &assessment.discards {
        cache.delete(context, member).await?;
        let note = format!("Deleted the member {}. {why}", member.name);
        context.report(&pool.reference(), EventType::Normal, "MemberDeleted", &note).await;
    }
    let from_now = |time: i64| (time - Timestamp::now().as_second()).try_into().unwrap_or_default();
    Ok(assessment.next_look.map(|time| Duration::from_secs(from_now(time))))
}

/// Creates a member, or returns why the API server refuses that.
async fn build(context: &Context, cache: &PoolCache, pool: &Row<Pool>) -> kube::Result<Option<Error>> {
    let ending = (0..NAME_ENDING_LENGTH).filter_map(|_| fastrand::choice(NAME_CHARACTERS.as_bytes()));
    let name = format!("{}-{}", pool.name, ending.map(|byte| char::from(*byte)).collect::<String>());
    let mut member =
        ClusterResource::new(&name, ClusterSpec { stopped: false, fields: pool.template.clone() });
    let mut labels = pool.spec.as_ref().map(|spec| spec.member.labels.clone()).unwrap_or_default();
    labels.insert(POOL_LABEL.into(), pool.name.clone());
    member.metadata.labels = Some(labels);
    member.metadata.owner_references = Some(Vec::from_iter(pool.reference().controller_owner_ref(&())));

    match cache.create_member(context, &member).await {
        Ok(()) => {
            let note = format!("Created the member {name}.");
            context.report(&pool.reference(), EventType::Normal, "MemberCreated", &note).await;
            Ok(None)
        }
        // A quota may have room again at any moment, so this code keeps the delay from growing.
        Err(kube::Error::Api(status)) if [400, 403, 422].contains(&status.code) => {
            let message =
                format!("The hub has refused a new member: {}.", status.message.replace(&name, "NAME"));
            Ok(Some(Error::new(Code::HostUnfit, message)))
        }
        Err(error) => Err(error),
    }
}

async fn set_status(
    context: &Context,
    cache: &PoolCache,
    pool: &Row<Pool>,
    status: &ReadyPoolStatus,
) -> kube::Result<()> {
    if *status == pool.status {
        return Ok(());
    }
    cache.set_status(context, pool, status).await?;
    if status.error.is_some()
        && status.error != pool.status.error
        && let Some(ready) = status.conditions.get(READY).filter(|_| !status.conditions.holds(READY))
    {
        context.report(&pool.reference(), EventType::Warning, &ready.reason, &ready.message).await;
    }
    Ok(())
}

fn set_metrics(context: &Context, pool: &str, status: Option<&ReadyPoolStatus>) {
    let set = |state, count| context.metrics.set_pool_members(&context.namespace, pool, state, count);
    set("ready", status.map(|status| status.ready));
    set("building", status.map(|status| status.building));
    set("claimed", status.map(|status| status.claimed));
    set("waiting", status.map(|status| status.waiting));
}
