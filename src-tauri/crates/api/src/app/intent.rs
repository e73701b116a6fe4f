//! What the tray or the system wants the page to show.

use serde::Serialize;
use skerry_core::spec::draft::Draft;
use specta::Type;

/// A request to the page to show something. It waits in a queue, since the page may not have loaded yet.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(tag = "show", rename_all = "kebab-case")]
pub(crate) enum UiIntent {
    /// Shows the cluster's screen.
    Cluster { name: String },
    /// Asks whether to delete the cluster.
    DeleteQuestion { name: String },
    /// Shows the plan that waits in the cluster's followed file, or else its drift.
    Review { name: String },
    /// Opens the form for a new cluster.
    NewCluster,
    /// Opens that form on a draft whose plan the user has to approve.
    CreateQuestion { draft: Box<Draft> },
    /// Shows the notices of an operation that has ended.
    Notices { notices: Vec<String> },
    /// Asks whether to quit while these clusters are being changed.
    QuitQuestion { clusters: Vec<String> },
}
