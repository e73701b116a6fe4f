//! What the keeper has found out about a cluster. It is stored with the cluster's tenure.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use skerry_core::Error;
use specta::Type;

use crate::following::Pending;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drift {
    /// It holds only until the cluster's record changes.
    pub revision: u32,
    /// The summaries of the actions that would undo it.
    pub actions: Vec<String>,
    /// Why the add-ons could not be compared.
    pub trouble: Option<Error>,
}

/// The tie between a cluster and its spec file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Link {
    pub path: PathBuf,
    pub auto_apply: AutoApply,
    /// The fingerprint of the files when they last matched the cluster, or were applied unasked.
    pub settled: String,
    pub finding: Option<Finding>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum AutoApply {
    #[default]
    Off,
    On,
    Paused,
}

/// What the last look at the files came to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub files: String,
    pub revision: u32,
    pub pending: Option<Pending>,
    pub trouble: Option<Error>,
}
