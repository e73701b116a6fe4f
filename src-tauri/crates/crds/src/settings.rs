//! What the hub's administrator has decided through the chart.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{LocalObjectReference, Toleration};
use serde::{Deserialize, Serialize};

/// The ConfigMap in each served namespace from which the app learns the settings. The operator reads only the copy
/// in its own namespace, which users cannot change.
pub const CONFIG_MAP: &str = "skerry-hub";
/// The key of the settings in [`CONFIG_MAP`].
pub const KEY: &str = "settings.json";
/// The version of what the app and the operator say to each other. They work together only if theirs are equal.
pub const PROTOCOL: u32 = 1;

/// The settings of a hub.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HubSettings {
    /// The version of Skerry that the chart installs.
    pub version: String,
    /// The [`PROTOCOL`] of that version.
    pub protocol: u32,
    /// The namespace that the operator runs in.
    pub operator_namespace: String,
    /// The only namespaces whose resources are served.
    pub namespaces: Vec<String>,
    /// The only images that nodes may run. A spec without an image gets the first that fits its release.
    pub node_images: Vec<String>,
    /// What all node pods get.
    pub nodes: NodeSettings,
}

/// What all node pods get, whatever their spec says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeSettings {
    /// The RuntimeClass, such as that of Kata Containers.
    pub runtime_class_name: Option<String>,
    /// The labels of the hub's nodes on which they may run.
    pub node_selector: BTreeMap<String, String>,
    /// The taints of the hub's nodes that they tolerate.
    pub tolerations: Vec<Toleration>,
    /// The Secrets, in each served namespace, with which their image is pulled.
    pub image_pull_secrets: Vec<LocalObjectReference>,
    /// The StorageClass of each node's `/var`. Without one, it is the hub's default.
    pub storage_class_name: Option<String>,
    /// The size of each node's `/var`, such as `20Gi`.
    pub storage: Option<String>,
}
