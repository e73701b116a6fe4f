//! Answers each `ClusterReview` with a plan, and removes those that their makers have left behind.

use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;
use kube::ResourceExt;
use kube::api::{DeleteParams, Patch, PatchParams};
use kube::runtime::controller::Action;
use serde_json::json;
use skerry_core::{Code, Error, Result};
use skerry_crds::cluster::ClusterResource;
use skerry_crds::plan::PlanStatus;
use skerry_crds::review::{ClusterReview, ReviewSpec, ReviewStatus};
use skerry_kubernetes::{KubeResult, has_status};

use super::controller::Clusters;
use super::planning::{Planner, Wanted};
use super::record::Record;
use super::schedule;
use super::state::State;

const LIFETIME: SignedDuration = SignedDuration::from_secs(60);
/// How long an answer stays at least, even if it came late.
const TIME_TO_READ: Duration = Duration::from_secs(10);

pub async fn reconcile(clusters: &Clusters, review: &ClusterReview) -> Result<Action> {
    let api = clusters.context.api::<ClusterReview>();
    let name = review.name_any();
    let end = review.creation_timestamp().and_then(|created| created.0.checked_add(LIFETIME).ok());
    let left = end.map(schedule::until).unwrap_or_default();
    let written = if review.status.is_none() {
        let answer = Box::pin(answer(clusters, &review.spec)).await;
        let status = ReviewStatus { plan: answer.as_ref().ok().cloned(), error: answer.err() };
        api.patch_status(&name, &PatchParams::default(), &Patch::Merge(json!({"status": status})))
            .await
            .map(drop)
    } else if left.is_zero() {
        tokio::time::sleep(TIME_TO_READ).await;
        api.delete(&name, &DeleteParams::default()).await.map(drop)
    } else {
        return Ok(Action::requeue(left));
    };
    match written {
        Err(error) if has_status(&error, 404) => {}
        written => written.for_job("answer a review")?,
    }
    Ok(Action::await_change())
}

async fn answer(clusters: &Clusters, review: &ReviewSpec) -> Result<PlanStatus> {
    let context = &*clusters.context;
    let name = &review.cluster;
    let wanted = Wanted::read(name, &review.labels, &review.spec)?;
    // The cache may not have what the same user did a moment ago.
    let resource = context.api::<ClusterResource>().get_opt(name).await.for_job("read the cluster")?;
    let status = resource.as_ref().and_then(|resource| resource.status.clone()).unwrap_or_default();
    let is_leaving = resource.as_ref().is_some_and(|resource| resource.metadata.deletion_timestamp.is_some());
    if is_leaving || status.is_working() {
        return Err(Error::new(Code::Busy, format!("The operator is working on {name}."))
            .remedy("Try again when it has finished."));
    }
    // A review has files of its own, since an operation may begin while it reads them.
    let record = match &resource {
        Some(resource) => Record::of(resource, Arc::new(State::restore(context, resource).await?))?,
        None => Record::absent(Arc::new(State::empty(context)?)),
    };
    let job = Planner { context, accounts: &clusters.accounts, record: &record }.plan(&wanted).await?;
    let waiting = status.plan.filter(|waiting| waiting.digest == job.plan.id);
    Ok(waiting.unwrap_or_else(|| PlanStatus::of(&job.plan)))
}
