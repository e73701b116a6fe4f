//! Deletes a cluster whose resource is being deleted, and then lets the resource go.

use kube::ResourceExt;
use kube::runtime::controller::Action;
use kube::runtime::events::EventType;
use skerry_core::Result;
use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::plan::{self, Change, Plan};
use skerry_core::spec::Cluster;
use skerry_crds::cluster::ClusterResource;
use skerry_crds::conditions::{READY, now};
use skerry_crds::names::FINALIZER;

use super::controller::Clusters;
use super::progress::{Limits, Reporter};
use super::schedule::{self, OUTDATED};
use super::status::{StatusWriter, verdict_of_error};
use super::{metadata, operation, secrets};

pub async fn finalize(clusters: &Clusters, resource: &ClusterResource) -> Result<Action> {
    let context = &*clusters.context;
    if !metadata::has_finalizer(resource) {
        return Ok(Action::await_change());
    }
    let status = StatusWriter::new(context.api(), resource);
    let last = status.get().operation.clone().filter(|last| last.kind == OperationKind::Delete);
    if let Some(retry_at) = last.and_then(|last| last.retry_at).filter(|time| *time > now()) {
        return Ok(Action::requeue(schedule::until(retry_at)));
    }
    let plan = Plan::new(&Cluster::default(), &resource.uid(), vec![plan::deletion(&resource.name_any())]);
    let generation = resource.metadata.generation.unwrap_or_default();
    operation::begin(&mut status.get(), OperationKind::Delete, &plan, generation);
    if !status.save_if_current().await? {
        return Ok(Action::requeue(OUTDATED));
    }

    let outcome = tear_down(clusters, resource, &status).await.map_err(|error| {
        let remedy = error.remedy.clone().unwrap_or_default();
        let escape = format!("Removing the finalizer {FINALIZER} leaves the cluster where it is.");
        error.remedy(format!("{remedy} {escape}").trim_start())
    });
    operation::end(&mut status.get(), outcome.clone());
    let ended = status.get().operation.clone();
    operation::announce(context, resource, ended).await;
    match outcome {
        Ok(()) => metadata::remove_finalizer(context, resource).await?,
        Err(error) => {
            status.get().conditions.set(READY, verdict_of_error(&error), Some(generation));
            status.save().await?;
        }
    }
    Ok(Action::requeue(schedule::LOOK_INTERVAL))
}

async fn tear_down(clusters: &Clusters, resource: &ClusterResource, status: &StatusWriter) -> Result<()> {
    let context = &*clusters.context;
    let record = clusters.record(resource).await?;
    if let Some(cluster) = &record.applied {
        let provider =
            clusters.accounts.connect_to_delete(context, &cluster.spec, &record.state.files).await?.provider;
        let reporter = Reporter::new(clusters, resource, &record.state, status, Limits::default());
        reporter
            .publish_during(provider.perform(&record.target(cluster), &[Change::Delete], &reporter))
            .await?;
        if let Some(warning) = provider.managed().and_then(|managed| managed.remains()) {
            context.report(resource, EventType::Warning, "MayStillBeBilled", warning).await;
        }
        // Without its Secrets, a second try could not tell that the cluster has gone.
        status.get().applied_spec = None;
        status.save().await?;
    }
    secrets::delete_all(context, resource).await
}
