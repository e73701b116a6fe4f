//! A description of the tray's menu, which a host turns into native menu items.

use serde::{Deserialize, Serialize};
use skerry_engine::{AutoApply, Tool};

/// One line of the tray's menu. Labels are plain text.
#[derive(Clone, Debug, PartialEq)]
pub enum MenuEntry {
    /// An item with a label, and the action that a click on it runs.
    Item(String, TrayAction),
    /// A line of text that cannot be clicked.
    Note(String),
    /// A label that opens further entries.
    Submenu(String, Vec<MenuEntry>),
    /// A horizontal line between groups of entries.
    Separator,
}

/// What a click in the tray's menu asks for. A variant holds a cluster's name unless it says otherwise.
///
/// It can be serialized, so that a host can keep it in the item's id. A menu that was replaced a moment ago then
/// still does what it said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TrayAction {
    /// Brings the window to the front.
    OpenWindow,
    /// Opens the form for a new cluster.
    NewCluster,
    /// Claims or creates a cluster from the template with this name.
    QuickCreate(String),
    /// Creates a cluster from the snapshot with this name.
    CopySnapshot(String),
    /// Makes the kubeconfig context with this name the current one.
    SwitchContext(String),
    /// Shows the cluster in the window.
    Show(String),
    /// Merges the cluster into the user's kubeconfig, and makes it the current context.
    Use(String),
    /// Gives the cluster's kubeconfig to a tool.
    Export(String, Tool),
    /// Takes the cluster out of the user's kubeconfig.
    Withdraw(String),
    /// Copies the path of the cluster's own kubeconfig.
    CopyPath(String),
    /// Opens this URL of a published port in the browser.
    OpenLink(String),
    /// Shows the change that waits for approval, or else the cluster's drift.
    Review(String),
    /// Pauses or resumes auto-apply.
    SetAutoApply(String, AutoApply),
    /// Extends the cluster's lifetime by an hour.
    Extend(String),
    /// Removes the cluster's expiry.
    Keep(String),
    /// Saves the cluster as a snapshot with a proposed name.
    SaveSnapshot(String),
    /// Starts the cluster.
    Start(String),
    /// Stops the cluster.
    Stop(String),
    /// Cancels the operation that is running on the cluster.
    Cancel(String),
    /// Asks in the window whether to delete the cluster.
    Delete(String),
    /// Quits, or asks first if a cluster is being changed.
    Quit,
}
