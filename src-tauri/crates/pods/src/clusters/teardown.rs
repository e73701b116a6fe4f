//! Removes all that the hub holds for a cluster's nodes, in whatever state it is.

use std::time::Duration;

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod, Secret, Service};
use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::Resource;
use kube::api::ObjectMeta;
use skerry_core::Result;
use skerry_core::provider::{Progress, Step};
use skerry_core::text::counted;
use skerry_crds::names::api_service;

use crate::hub::{Hub, Object};
use crate::machines::inventory;
use crate::machines::lifecycle::SHORT_GRACE_SECONDS;
use crate::objects::network;

const TIMEOUT: Duration = Duration::from_secs(300);
const LOOK_INTERVAL: Duration = Duration::from_millis(250);

/// Returns the only step of a delete.
pub fn step() -> Step {
    Step::new("delete", "Remove nodes and volumes")
}

/// Deletes the cluster's objects, and returns once its pods and claims are gone.
pub async fn run(hub: &Hub, progress: &dyn Progress) -> Result<()> {
    let removing = async {
        let mut reported = String::new();
        // A request that was cut short may still be adding an object, so look until nothing is left.
        loop {
            // The machines go first, so that nothing brings their pods back.
            let secrets = inventory::secrets(hub).await?;
            delete_all::<Secret>(hub, &secrets, None).await?;
            let (pods, claims) = tokio::try_join!(list::<Pod>(hub), list::<PersistentVolumeClaim>(hub))?;
            if secrets.is_empty() && pods.is_empty() && claims.is_empty() {
                break;
            }
            tokio::try_join!(
                delete_all::<Pod>(hub, &pods, Some(SHORT_GRACE_SECONDS)),
                delete_all::<PersistentVolumeClaim>(hub, &claims, None)
            )?;
            let left =
                format!("{} and {} left", counted(pods.len(), "pod"), counted(claims.len(), "volume claim"));
            if left != reported {
                progress.advance(&left, None);
                reported = left;
            }
            tokio::time::sleep(LOOK_INTERVAL).await;
        }
        // The policy guards the pods until their end.
        hub.delete_named::<Service>(&api_service(&hub.owner.name)).await?;
        hub.delete_named::<NetworkPolicy>(&network::policy_name(&hub.owner)).await
    };
    progress.step(step(), TIMEOUT, removing).await
}

async fn list<K: Object>(hub: &Hub) -> Result<Vec<ObjectMeta>> {
    Ok(hub.list::<K>().await?.iter().map(Resource::meta).cloned().collect())
}

async fn delete_all<K: Object>(hub: &Hub, objects: &[ObjectMeta], grace_seconds: Option<u32>) -> Result<()> {
    let staying = objects.iter().filter(|object| object.deletion_timestamp.is_none());
    let deletions: Vec<_> = staying.map(|object| hub.delete::<K>(object, grace_seconds)).collect();
    try_join_all(deletions).await?;
    Ok(())
}
