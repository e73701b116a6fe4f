//! A node's labels, and the claim that holds its `/var`. A node exists for as long as that claim does.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::api::ObjectMeta;
use serde_json::json;
use skerry_core::Result;
use skerry_crds::settings::NodeSettings;
use skerry_node::topology::{NodeIdentity, Role, SLOTS};

use crate::hub::{NODE_LABEL, Owner, typed};

/// The label that tells the control plane from the workers.
pub const ROLE_LABEL: &str = "skerry.dev/role";
/// The value of [`ROLE_LABEL`] on the control plane.
pub const CONTROL_PLANE: &str = "control-plane";
const POOL_LABEL: &str = "skerry.dev/pool";
const SLOT_LABEL: &str = "skerry.dev/slot";
const DEFAULT_STORAGE: &str = "20Gi";

/// Returns the metadata of one of a node's objects.
pub fn metadata(owner: &Owner, node: &NodeIdentity, name: &str) -> ObjectMeta {
    let role = if node.is_control_plane() { CONTROL_PLANE } else { "worker" };
    let mut labels = BTreeMap::from([
        (NODE_LABEL.into(), node.name.clone()),
        (ROLE_LABEL.into(), role.into()),
        (SLOT_LABEL.into(), node.slot.to_string()),
    ]);
    labels.extend(node.pool().map(|pool| (POOL_LABEL.into(), pool.into())));
    owner.metadata(name, labels)
}

/// Returns the node that an object belongs to.
pub fn identity(metadata: &ObjectMeta) -> Option<NodeIdentity> {
    let labels = metadata.labels.as_ref()?;
    Some(NodeIdentity {
        name: labels.get(NODE_LABEL)?.clone(),
        role: Role::from_pool(labels.get(POOL_LABEL).cloned()),
        slot: labels.get(SLOT_LABEL)?.parse().ok().filter(|slot| *slot < SLOTS)?,
    })
}

/// Returns a node's volume claim.
pub fn claim(owner: &Owner, settings: &NodeSettings, node: &NodeIdentity) -> Result<PersistentVolumeClaim> {
    let stated = |value: &Option<String>| value.clone().filter(|text| !text.is_empty());
    typed(json!({
        "metadata": metadata(owner, node, &node.name),
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": stated(&settings.storage_class_name),
            "resources": {"requests": {"storage": stated(&settings.storage).unwrap_or(DEFAULT_STORAGE.into())}},
        },
    }))
}
