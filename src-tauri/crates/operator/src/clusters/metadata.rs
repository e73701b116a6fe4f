//! The operator's changes to a cluster's own metadata. Each is conditional, so none undoes what a user has just done.

use kube::ResourceExt;
use kube::api::{DeleteParams, Patch, PatchParams, Preconditions};
use serde_json::{Value, json};
use skerry_core::Result;
use skerry_crds::cluster::ClusterResource;
use skerry_crds::names::{APPROVE_ANNOTATION, FINALIZER, OPERATOR};
use skerry_kubernetes::{KubeResult, has_status};

use crate::context::Context;

pub fn has_finalizer(resource: &ClusterResource) -> bool {
    resource.finalizers().iter().any(|name| name == FINALIZER)
}

/// Adds the finalizer, and returns the resource with it, or `None` if the resource has changed since it was read.
pub async fn add_finalizer(context: &Context, resource: &ClusterResource) -> Result<Option<ClusterResource>> {
    let finalizers = [resource.finalizers(), &[FINALIZER.into()]].concat();
    patch(context, resource, "finalizers", json!(finalizers)).await
}

/// Removes the finalizer, whatever else has changed, and so lets the resource go.
pub async fn remove_finalizer(context: &Context, resource: &ClusterResource) -> Result<()> {
    while let Some(latest) = reread(context, resource).await?.filter(has_finalizer) {
        let others: Vec<_> = latest.finalizers().iter().filter(|name| *name != FINALIZER).collect();
        if patch(context, &latest, "finalizers", json!(others)).await?.is_some() {
            break;
        }
    }
    Ok(())
}

/// Removes an approval that has been used, so that the next `kubectl annotate` needs no `--overwrite`.
pub async fn remove_approval(context: &Context, resource: &ClusterResource) -> Result<()> {
    let approval = |resource: &ClusterResource| resource.annotations().get(APPROVE_ANNOTATION).cloned();
    if let Some(latest) =
        reread(context, resource).await?.filter(|latest| approval(latest) == approval(resource))
    {
        patch(context, &latest, "annotations", json!({APPROVE_ANNOTATION: null})).await?;
    }
    Ok(())
}

/// Deletes the resource and returns true, unless it has changed since it was read: it may have been given more time.
pub async fn delete(context: &Context, resource: &ClusterResource) -> Result<bool> {
    let preconditions = Preconditions { uid: resource.uid(), resource_version: resource.resource_version() };
    let params = DeleteParams::background().preconditions(preconditions);
    let deleted = context.api::<ClusterResource>().delete(&resource.name_any(), &params).await;
    Ok(unless_changed(deleted).for_job("delete the cluster")?.is_some())
}

async fn reread(context: &Context, resource: &ClusterResource) -> Result<Option<ClusterResource>> {
    let latest =
        context.api::<ClusterResource>().get_opt(&resource.name_any()).await.for_job("read the cluster")?;
    Ok(latest.filter(|latest| latest.metadata.uid == resource.metadata.uid))
}

async fn patch(
    context: &Context,
    resource: &ClusterResource,
    key: &str,
    value: Value,
) -> Result<Option<ClusterResource>> {
    let patch =
        Patch::Merge(json!({"metadata": {"resourceVersion": resource.resource_version(), key: value}}));
    let params = PatchParams { field_manager: Some(OPERATOR.into()), ..PatchParams::default() };
    let patched = context.api::<ClusterResource>().patch(&resource.name_any(), &params, &patch).await;
    unless_changed(patched).for_job(&format!("change the cluster's {key}"))
}

fn unless_changed<T>(result: kube::Result<T>) -> kube::Result<Option<T>> {
    match result {
        Err(error) if has_status(&error, 409) || has_status(&error, 404) => Ok(None),
        result => result.map(Some),
    }
}
