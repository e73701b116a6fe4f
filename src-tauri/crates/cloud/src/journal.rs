//! What is known of a cluster's identity at its service. It is written before a create is sent.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skerry_core::Result;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Journal {
    pub handle: Option<String>,
    /// Until when a create that has had no answer may still take effect, in seconds since 1970.
    pub unanswered_until: Option<i64>,
    /// Whether the create was sent again after a fault, so that there may be two.
    pub was_resent: bool,
    /// Of the credentials that could see the cluster.
    pub credentials_digest: Option<String>,
}

fn path(folder: &Path) -> PathBuf {
    folder.join("remote.json")
}

impl Journal {
    /// Without one, the cluster is found by its labels.
    pub fn read(folder: &Path) -> Self {
        std::fs::read(path(folder))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        skerry_files::write_private(&path(folder), serde_json::json!(self).to_string())
    }
}
