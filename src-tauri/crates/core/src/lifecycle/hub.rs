//! What a hub has last said of one of its clusters.

use serde::{Deserialize, Serialize};

use super::state::Pending;
use super::status::Status;
use crate::error::Error;
use crate::provider::Node;

/// A copy of the status of a cluster on a hub. The hub's operator acts on all of it, so nothing here is the keeper's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HubStatus {
    /// The cluster's name on the hub. Its record has another if this one was taken.
    pub name: String,
    /// Who made or claimed it, if that is known.
    pub created_by: Option<String>,
    /// How it is.
    pub status: Status,
    /// Why the status is not a healthy one, or why its spec is not applied.
    pub error: Option<Error>,
    /// The exact version of Kubernetes.
    pub version: Option<String>,
    /// The node image, where the nodes are pods.
    pub image: Option<String>,
    /// The nodes, with the control plane first.
    pub nodes: Vec<Node>,
    /// How many of its nodes are Ready, and how many it should have.
    pub node_counts: Option<(u32, u32)>,
    /// Whether a service runs it, at a public address.
    pub is_managed: bool,
    /// What that service bills for it.
    pub billing: Option<String>,
    /// When its lifetime began.
    pub lifetime_since: Option<i64>,
    /// When the hub deletes it.
    pub expires_at: Option<i64>,
    /// The ready pool from which it was claimed.
    pub claimed_from: Option<String>,
    /// The summaries of the actions that would undo its drift.
    pub drift: Vec<String>,
    /// The plan that waits for approval on the hub.
    pub pending: Option<Pending>,
}
