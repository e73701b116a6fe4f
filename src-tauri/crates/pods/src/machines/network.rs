//! Joins a cluster's pods to each other and to the rest of the hub. Nothing is written while all is in place.

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::json;
use skerry_core::Result;
use skerry_core::spec::Spec;

use crate::hub::{Hub, Object};
use crate::objects::network;
use crate::objects::pod::{self, PEERS_ANNOTATION};

/// Creates whichever of the Service and the NetworkPolicy the cluster lacks.
pub async fn ensure(hub: &Hub, spec: &Spec) -> Result<()> {
    let (service, policy) = (network::service(&hub.owner, spec)?, network::policy(&hub.owner)?);
    tokio::try_join!(create_if_absent(hub, &service), create_if_absent(hub, &policy))?;
    Ok(())
}

async fn create_if_absent<K: Object>(hub: &Hub, object: &K) -> Result<()> {
    match hub.get::<K>(&object.name_any()).await? {
        Some(_) => Ok(()),
        None => hub.create(object).await,
    }
}

/// Tells each of the cluster's pods where the others are, unless it knows.
pub async fn link(hub: &Hub, pods: &[Pod]) -> Result<()> {
    let staying = pods.iter().filter(|pod| !pod::is_terminating(pod) && !pod::has_ended(pod));
    let patches = staying.filter_map(|pod| {
        let peers = pod::peers(pods, &pod.name_any());
        let is_outdated = pod.annotations().get(PEERS_ANNOTATION) != Some(&peers);
        is_outdated.then(|| {
            hub.patch::<Pod>(&pod.metadata, json!({"metadata": {"annotations": {PEERS_ANNOTATION: peers}}}))
        })
    });
    try_join_all(patches.collect::<Vec<_>>()).await?;
    Ok(())
}
