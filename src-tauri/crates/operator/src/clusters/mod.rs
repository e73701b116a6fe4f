//! The controllers of `Cluster` and `ClusterReview`, which plan with the engine's planner and keep their records in
//! the hub.
//!
//! | Modules | Subject |
//! |---|---|
//! | `secrets`, `state`, `accounts`, `record`, `metadata`, `status` | What is stored of a cluster, and where |
//! | `planning`, `approval`, `lifetime`, `schedule` | What is to be done, and when |
//! | `memory`, `controller` | What lasts from one look to the next |
//! | `progress`, `execution`, `operation`, `health`, `events` | Doing it, and telling of it |
//! | `reconcile`, `deletion`, `reviews` | One look at a resource |

mod accounts;
mod approval;
mod controller;
mod deletion;
mod events;
mod execution;
mod health;
mod lifetime;
mod memory;
mod metadata;
mod operation;
mod planning;
mod progress;
mod reconcile;
mod record;
mod reviews;
mod schedule;
mod secrets;
mod state;
mod status;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::core::PartialObjectMeta;
use kube::runtime::controller::{self as runtime, Action};
use kube::runtime::reflector::{self, ObjectRef, store::Writer};
use kube::runtime::{Controller, WatchStreamExt, watcher};
use kube::{Resource, ResourceExt};
use skerry_core::error::LogError;
use skerry_core::{Error, Result};
use skerry_crds::cluster::ClusterResource;
use skerry_crds::names::CLUSTER_LABEL;
use skerry_crds::review::ClusterReview;

use self::controller::Clusters;
use self::reconcile::Reconciliation;
use crate::context::Context;

const RETRY_DELAY: Duration = Duration::from_secs(5);
const PARALLEL_REVIEWS: u16 = 32;

/// Runs the two controllers for one namespace.
pub async fn run(context: Arc<Context>) {
    let (store, writer) = reflector::store();
    let clusters = Arc::new(Clusters::new(context, store));
    tokio::join!(control_clusters(clusters.clone(), writer), control_reviews(clusters));
}

async fn control_clusters(clusters: Arc<Clusters>, writer: Writer<ClusterResource>) {
    let context = &clusters.context;
    let resources = watcher(context.api::<ClusterResource>(), watcher::Config::default())
        .default_backoff()
        .modify(|resource| resource.managed_fields_mut().clear())
        .inspect_ok(track(clusters.clone()))
        .reflect(writer)
        .applied_objects();
    let namespace = context.namespace.clone();
    let named = move |name: &str| ObjectRef::<ClusterResource>::new(name).within(&namespace);
    let (of_pod, shared) = (named.clone(), clusters.clone());
    Controller::for_stream(resources, clusters.store.clone())
        .watches(
            context.api::<PartialObjectMeta<Pod>>(),
            watcher::Config::default().labels(CLUSTER_LABEL),
            move |pod| pod.labels().get(CLUSTER_LABEL).map(|name| of_pod(name)),
        )
        .watches(
            context.api::<PartialObjectMeta<ConfigMap>>(),
            watcher::Config::default(),
            move |config_map| {
                let readers = shared.memory.note_changed_source(&config_map.name_any());
                readers.iter().map(|name| named(name)).collect::<Vec<_>>()
            },
        )
        .run(
            |resource, clusters| async move {
                counted(&clusters, "Cluster", reconcile(&clusters, &resource).await)
            },
            retry,
            clusters.clone(),
        )
        .for_each(|result| async {
            result.or_debug("controlling clusters");
        })
        .await;
}

async fn control_reviews(clusters: Arc<Clusters>) {
    Controller::new(clusters.context.api::<ClusterReview>(), watcher::Config::default())
        .with_config(runtime::Config::default().concurrency(PARALLEL_REVIEWS))
        .run(
            |review, clusters| async move {
                counted(&clusters, "ClusterReview", reviews::reconcile(&clusters, &review).await)
            },
            retry,
            clusters.clone(),
        )
        .for_each(|result| async {
            result.or_debug("controlling reviews");
        })
        .await;
}

async fn reconcile(clusters: &Clusters, resource: &ClusterResource) -> Result<Action> {
    if resource.metadata.deletion_timestamp.is_some() {
        return Box::pin(deletion::finalize(clusters, resource)).await;
    }
    if !metadata::has_finalizer(resource) {
        // The watch then brings the resource back, with its finalizer.
        let _look = clusters.looks.acquire().await;
        metadata::add_finalizer(&clusters.context, resource).await?;
        return Ok(Action::requeue(schedule::OUTDATED));
    }
    Box::pin(Reconciliation::new(clusters, resource).run()).await
}

/// Returns what keeps the controller's memory in step with the watch.
fn track(clusters: Arc<Clusters>) -> impl FnMut(&watcher::Event<ClusterResource>) {
    let mut unlisted = BTreeSet::new();
    move |event| {
        let Clusters { context, memory, .. } = &*clusters;
        match event {
            watcher::Event::Init => unlisted = memory.uids(),
            watcher::Event::InitApply(resource) | watcher::Event::Apply(resource) => {
                unlisted.remove(&resource.uid().unwrap_or_default());
                memory.track(context, resource);
            }
            watcher::Event::InitDone => unlisted.iter().for_each(|uid| memory.forget(context, uid)),
            watcher::Event::Delete(resource) => memory.forget(context, &resource.uid().unwrap_or_default()),
        }
    }
}

fn counted(clusters: &Clusters, kind: &str, result: Result<Action>) -> Result<Action> {
    clusters.context.metrics.count_reconciliation(kind, result.is_ok());
    result
}

fn retry<K: Resource>(resource: Arc<K>, error: &Error, clusters: Arc<Clusters>) -> Action {
    let namespace = &clusters.context.namespace;
    tracing::warn!(namespace, name = resource.name_any(), %error, "a reconciliation failed");
    Action::requeue(RETRY_DELAY)
}
