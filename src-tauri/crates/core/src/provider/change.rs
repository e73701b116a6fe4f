//! The changes that a provider is asked to make.

use serde::Serialize;
use specta::Type;

/// What a provider is asked to do.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Change {
    Create,
    Delete,
    /// Drops the record of a cluster that cannot be reached. The provider has no part in it.
    Forget,
    Stop,
    Start {
        nodes: Vec<String>,
    },
    Repair {
        nodes: Vec<String>,
    },
    /// To the spec's release or image.
    Upgrade,
    AddNodes {
        pool: String,
        count: u32,
    },
    RemoveNodes {
        pool: String,
        nodes: Vec<String>,
    },
    Resize {
        pool: String,
    },
    /// Sets the pool's labels and taints.
    Mark {
        pool: String,
    },
    MarkControlPlane,
    /// Gives nodes new containers on their old volumes, for other mounts or files.
    Rebuild {
        nodes: Vec<String>,
    },
    /// Opens the spec's ports on the host, and closes any others.
    Publish,
    ConnectRegistry,
    /// Copies the engine's images, and those in archives, into the nodes.
    Load {
        images: Vec<String>,
        archives: Vec<String>,
    },
    /// Sets the pool's mode and the bounds of its autoscaler.
    ConfigurePool {
        pool: String,
    },
    /// Sets a managed cluster's labels and options.
    Configure {
        /// The keys of the labels that the spec no longer has.
        dropped: Vec<String>,
    },
    /// Waits for what a service is doing already.
    Settle,
    /// Labels a cluster of the account as this home's.
    Adopt {
        handle: String,
    },
    /// Takes those labels off, and drops the record.
    Disown,
    /// Stores a ready pool, for the keeper to fill.
    Restock,
    /// Installs an add-on, or brings it to the spec. The provider has no part in this or the next.
    Addon {
        name: String,
    },
    RemoveAddon {
        name: String,
    },
    /// Only the stored spec changes.
    Record,
}

impl Change {
    pub fn is_of_addon(&self) -> bool {
        matches!(self, Self::Addon { .. } | Self::RemoveAddon { .. })
    }

    pub fn pool(&self) -> Option<&str> {
        match self {
            Self::AddNodes { pool, .. }
            | Self::RemoveNodes { pool, .. }
            | Self::Resize { pool }
            | Self::ConfigurePool { pool }
            | Self::Mark { pool } => Some(pool),
            _ => None,
        }
    }
}
