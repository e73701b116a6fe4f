//! What a front end can ask for. Every request is planned, approved and executed in the same way.

use skerry_core::lifecycle::state::Lifecycle;
use skerry_core::spec::file::SpecSource;

/// A change to one cluster or ready pool.
#[derive(Clone, Debug)]
pub enum Request {
    /// Creates a cluster or a ready pool. It is refused if a cluster has that name.
    Create(SpecSource),
    /// Creates a cluster for a ready pool or a run, which starts with the given lifecycle.
    Provision(SpecSource, Box<Lifecycle>),
    /// Deletes a cluster whose deletion has been requested, unless that request has been withdrawn.
    Collect {
        /// The name of the cluster.
        name: String,
        /// Its id, so that a newer cluster of the same name is spared.
        id: String,
    },
    /// Creates the cluster or ready pool, or brings it to the spec.
    Apply(SpecSource),
    /// Brings the cluster back to the spec that it was last given.
    Restore {
        /// The name of the cluster.
        name: String,
    },
    /// Takes the node pools, as they are now, into the spec.
    Accept {
        /// The name of the cluster.
        name: String,
    },
    /// Applies the file that the cluster follows, as it is now.
    Follow {
        /// The name of the cluster.
        name: String,
    },
    /// Carries out the plan that waits on the cluster's hub.
    Approve {
        /// The name of the cluster.
        name: String,
    },
    /// Changes the number of nodes in one pool.
    Scale {
        /// The name of the cluster.
        name: String,
        /// The name of the node pool.
        pool: String,
        /// The number of nodes, as the user typed it.
        count: String,
    },
    /// Starts a stopped cluster.
    Start {
        /// The name of the cluster.
        name: String,
    },
    /// Stops a cluster, and keeps its data.
    Stop {
        /// The name of the cluster.
        name: String,
    },
    /// Copies images into the nodes that lack them.
    Load {
        /// The name of the cluster.
        name: String,
        /// The names of images that the container engine has.
        images: Vec<String>,
        /// The absolute paths of image archives.
        archives: Vec<String>,
    },
    /// Does what [`Self::Load`] does, and then restarts the workloads whose pods do not run those builds.
    LoadAndRestart {
        /// The name of the cluster.
        name: String,
        /// The names of images that the container engine has.
        images: Vec<String>,
        /// The absolute paths of image archives.
        archives: Vec<String>,
    },
    /// Saves a cluster, which then runs as before.
    SaveSnapshot {
        /// The name of the cluster.
        name: String,
        /// The name of the new snapshot.
        snapshot: String,
    },
    /// Takes a cluster back to a snapshot, which may be of another cluster.
    RestoreSnapshot {
        /// The name of the cluster.
        name: String,
        /// The name of the snapshot.
        snapshot: String,
    },
    /// Deletes a cluster.
    Delete {
        /// The name of the cluster.
        name: String,
        /// Whether to drop only the record if the cluster's connection does not answer.
        forget: bool,
    },
    /// Takes over a cluster that exists at a service.
    Adopt {
        /// The name that the cluster is to have in Skerry.
        name: String,
        /// The connection to the account that has it.
        connection: String,
        /// The service's id for it.
        handle: String,
    },
    /// Releases a managed cluster, which keeps running.
    Disown {
        /// The name of the cluster.
        name: String,
    },
}

impl Request {
    /// Returns the name of the cluster or ready pool.
    pub fn name(&self) -> &str {
        match self {
            Self::Create(source) | Self::Provision(source, _) | Self::Apply(source) => {
                source.draft.name.trim()
            }
            Self::Scale { name, .. }
            | Self::Start { name }
            | Self::Stop { name }
            | Self::Restore { name }
            | Self::Accept { name }
            | Self::Follow { name }
            | Self::Approve { name }
            | Self::Load { name, .. }
            | Self::LoadAndRestart { name, .. }
            | Self::SaveSnapshot { name, .. }
            | Self::RestoreSnapshot { name, .. }
            | Self::Adopt { name, .. }
            | Self::Collect { name, .. }
            | Self::Disown { name }
            | Self::Delete { name, .. } => name,
        }
    }

    /// Returns the spec, if the request is for a ready pool rather than a cluster.
    pub(crate) fn ready_pool(&self) -> Option<&SpecSource> {
        match self {
            Self::Create(source) | Self::Apply(source) if source.draft.stock.is_some() => Some(source),
            _ => None,
        }
    }

    pub(crate) fn is_load(&self) -> bool {
        matches!(self, Self::Load { .. } | Self::LoadAndRestart { .. })
    }

    pub(crate) fn is_deletion(&self) -> bool {
        matches!(self, Self::Delete { .. } | Self::Collect { .. })
    }
}
