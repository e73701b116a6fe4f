//! What is known of a cluster's identity at its service. It is written before a create request is sent, so that a
//! later process can find a cluster whose response was lost.

use serde::{Deserialize, Serialize};
use skerry_core::Result;
use skerry_core::provider::Target;
use skerry_files::{ClusterFile, ClusterFiles};

/// The content of a cluster's [`ClusterFile::RemoteJournal`].
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Journal {
    /// The service's id for the cluster, once that is known.
    pub handle: Option<String>,
    /// The time until which a create request without a response may still take effect, in seconds since 1970.
    pub unanswered_until: Option<i64>,
    /// Whether the create request was sent again after a failure, so that there may be two clusters.
    pub was_resent: bool,
    /// The digest of the credentials that could see the cluster.
    pub credentials_digest: Option<String>,
}

impl Journal {
    /// Returns the cluster's journal, or an empty one. Without a journal, the cluster is found by its labels.
    pub fn read(target: &Target) -> Self {
        ClusterFiles::of(target).read_json_if_valid(ClusterFile::RemoteJournal).unwrap_or_default()
    }

    /// Replaces the cluster's journal.
    pub fn save(&self, target: &Target) -> Result<()> {
        ClusterFiles::of(target).write_json(ClusterFile::RemoteJournal, self)
    }
}
