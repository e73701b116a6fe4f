//! The kinds and outcomes of operations. An operation is one plan being carried out on one cluster.

use serde::{Deserialize, Serialize};
use specta::Type;

/// What an operation does to its cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(remote = "Self", rename_all = "lowercase")]
pub enum OperationKind {
    /// It makes a new cluster.
    Create,
    /// It brings an existing cluster to a spec.
    Update,
    /// It starts a stopped cluster.
    Start,
    /// It stops a cluster, and keeps its data.
    Stop,
    /// It deletes a cluster, or forgets one that cannot be reached.
    Delete,
    /// It takes over a cluster that exists at a service.
    Adopt,
    /// It releases a managed cluster, which keeps running.
    Disown,
    /// It takes a cluster out of a ready pool.
    Claim,
    /// It copies images into the nodes.
    Load,
    /// It saves the cluster as a snapshot.
    Save,
    /// It takes the cluster back to a snapshot.
    Restore,
    /// A newer Skerry has stored a kind that this one does not know.
    Unknown,
}

crate::serde_with_unknown!(OperationKind);

impl OperationKind {
    /// Returns whether it changes neither the spec nor the nodes, so that being cut short leaves nothing to finish.
    pub fn leaves_cluster_as_it_is(self) -> bool {
        matches!(self, Self::Load | Self::Save)
    }

    /// Returns whether the user may cancel it. A half-deleted or half-stopped cluster is useless, so those two
    /// operations always run to their end.
    pub fn is_cancellable(self) -> bool {
        !matches!(self, Self::Delete | Self::Stop)
    }
}

/// Whether an operation is running, or else how it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(remote = "Self", rename_all = "lowercase")]
pub enum OperationStatus {
    /// It has not ended yet.
    Running,
    /// It carried out its whole plan.
    Succeeded,
    /// It ended with an error.
    Failed,
    /// The user cancelled it.
    Cancelled,
    /// Its process ended before it did.
    Interrupted,
    /// A newer Skerry has stored a status that this one does not know.
    Unknown,
}

crate::serde_with_unknown!(OperationStatus);
