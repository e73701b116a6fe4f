//! Has the hub pull a cluster's next image while its nodes still run, since an upgrade cannot be taken back.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::api::core::v1::{Pod, PodSpec};
use serde_json::json;
use skerry_core::error::LogError;
use skerry_core::provider::Progress;
use skerry_core::{Code, Result};
use skerry_node::topology::NodeIdentity;
use tokio::time::Instant;

use super::lifecycle;
use crate::hub::{Hub, NODE_LABEL, typed};
use crate::objects::pod;
use crate::obstacles::{Obstacle, START_TIMEOUT};

const LOOK_INTERVAL: Duration = Duration::from_millis(500);

/// Fails if the hub's node that runs the control plane cannot pull the image. The caller sets the deadline.
///
/// It does nothing for a new cluster, or where the hub has no room for one more pod.
pub async fn ahead_of_upgrade(hub: &Hub, image: &str, progress: &dyn Progress) -> Result<()> {
    let control_plane = hub.get::<Pod>(&NodeIdentity::control_plane(&hub.owner.name).name).await?;
    let Some(spec) = control_plane.and_then(|pod| pod.spec).filter(|spec| !runs(spec, image)) else {
        return Ok(());
    };
    let name = format!("{}-pull", hub.owner.name);
    let size = json!({"cpu": "50m", "memory": "32Mi"});
    let container = json!({
        "name": pod::CONTAINER,
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "command": ["true"],
        "resources": {"requests": size, "limits": size},
    });
    let puller: Pod = typed(json!({
        "metadata": hub.owner.metadata(&name, BTreeMap::from([(NODE_LABEL.into(), name.clone())])),
        "spec": {
            "containers": [container],
            "nodeName": spec.node_name,
            "restartPolicy": "Never",
            "automountServiceAccountToken": false,
            "runtimeClassName": spec.runtime_class_name,
            "tolerations": hub.settings.nodes.tolerations,
            "imagePullSecrets": hub.settings.nodes.image_pull_secrets,
        },
    }))?;
    // One is left over if an earlier upgrade was cancelled here.
    lifecycle::end_pod(hub, &name, Some(lifecycle::SHORT_GRACE_SECONDS)).await?;
    if spec.node_name.is_none() || hub.create(&puller).await.or_log("pulling a node image ahead").is_none() {
        return Ok(());
    }
    let outcome = await_pull(hub, &name, progress).await;
    hub.delete_named::<Pod>(&name).await.and(outcome)
}

fn runs(spec: &PodSpec, image: &str) -> bool {
    spec.containers.iter().any(|container| container.image.as_deref() == Some(image))
}

async fn await_pull(hub: &Hub, name: &str, progress: &dyn Progress) -> Result<()> {
    let mut failing_since = None;
    while let Some(pod) = hub.get::<Pod>(name).await?.filter(|pod| !pod::has_ended(pod)) {
        match Obstacle::of_pod(&pod) {
            None => {}
            Some(obstacle) if obstacle.error.code != Code::ImageUnavailable => break,
            Some(obstacle) => {
                if failing_since.is_none() {
                    progress.advance(&obstacle.error.explanation(), None);
                }
                if failing_since.get_or_insert_with(Instant::now).elapsed() > START_TIMEOUT {
                    return Err(obstacle.error);
                }
            }
        }
        tokio::time::sleep(LOOK_INTERVAL).await;
    }
    Ok(())
}
