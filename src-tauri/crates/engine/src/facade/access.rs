//! Hands out kubeconfigs, points tools at clusters, and renews credentials.

use std::path::{Path, PathBuf};

use skerry_core::Result;

use crate::access::credentials::Validity;
use crate::access::export::Exported;
use crate::access::feed::AccessFeed;
use crate::access::guides::Guide;
use crate::access::view::Access;
use crate::access::withdraw::Selection;
use crate::facade::engine::Engine;
use crate::host::terminal::TerminalCommand;
use crate::host::tools::Tool;

impl Engine {
    /// Returns the path of the cluster's own kubeconfig. The file is written again if it has gone, or is about to
    /// expire.
    pub async fn kubeconfig_path(&self, name: &str) -> Result<PathBuf> {
        self.access.kubeconfig_path(name).await
    }

    /// Returns the text of the cluster's own kubeconfig.
    pub async fn kubeconfig(&self, name: &str) -> Result<String> {
        self.access.kubeconfig(name).await
    }

    /// Writes a copy of the cluster's kubeconfig that only its owner can read. It never replaces a kubeconfig of the
    /// user's.
    pub async fn save_kubeconfig(&self, name: &str, destination: &Path, may_replace: bool) -> Result<()> {
        self.access.save_kubeconfig(name, destination, may_replace).await
    }

    /// Describes the user's kubeconfig and all exports, as the files are now.
    pub fn access(&self) -> Result<Access> {
        self.access.access()
    }

    /// Keeps the description of the user's kubeconfig up to date until the last receiver is dropped.
    pub fn watch_access(&self) -> AccessFeed {
        self.access.watch_access()
    }

    /// Returns the context that kubectl uses where this process was started.
    pub fn current_context(&self) -> Option<String> {
        self.access.current_context()
    }

    /// Says where kubectl points, and whether that is the context that was just `switched_to`.
    pub fn describe_current_context(&self, switched_to: Option<&String>) -> String {
        self.access.describe_current_context(switched_to)
    }

    /// Adds the cluster to the user's kubeconfig. With `switch`, it also becomes the current context.
    pub async fn merge(&self, name: &str, switch: bool) -> Result<Exported> {
        self.access.merge(name, switch).await
    }

    /// Makes any context of the user's kubeconfig the current one, and says where kubectl points then.
    pub async fn switch_context(&self, context: &str) -> Result<String> {
        self.access.switch_context(context).await
    }

    /// Writes the path of the cluster's own kubeconfig, never its keys, into the folder's settings for `tool`. With
    /// `open`, an editor is then opened on the folder.
    pub async fn export_to_folder(
        &self,
        name: &str,
        tool: Tool,
        folder: &Path,
        open: bool,
    ) -> Result<Exported> {
        self.access.export_to_folder(name, tool, folder, open).await
    }

    /// Writes a kubeconfig that works from a container on the cluster's network.
    pub async fn export_for_container(&self, name: &str) -> Result<Exported> {
        self.access.export_for_container(name).await
    }

    /// Withdraws the selected exports, and returns a sentence for each. One that cannot be withdrawn does not hold up
    /// the others.
    pub async fn withdraw(&self, name: &str, selection: Selection) -> Result<Vec<String>> {
        self.access.withdraw(name, selection).await
    }

    /// Returns the instructions for pointing a tool at the cluster by hand. Those for a container refer to the file
    /// that [`Self::export_for_container`] writes.
    pub async fn guide(&self, name: &str, tool: Tool) -> Result<Guide> {
        self.access.guide(name, tool).await
    }

    /// Returns the command for k9s, or else for the user's shell, pointed at the cluster.
    pub async fn terminal_command(&self, name: &str, tool: Tool) -> Result<TerminalCommand> {
        self.access.terminal_command(name, tool).await
    }

    /// Runs the [`Self::terminal_command`] in a new terminal window.
    pub async fn open_terminal(&self, name: &str, tool: Tool) -> Result<()> {
        self.access.open_terminal(name, tool).await
    }

    /// Returns how long the cluster's credentials are valid, or `None` if they do not expire.
    pub fn validity(&self, name: &str) -> Result<Option<Validity>> {
        self.access.validity(name)
    }

    /// Gets new credentials now, and brings every export up to date.
    pub async fn renew(&self, name: &str) -> Result<()> {
        self.access.renew(name).await
    }

    /// Makes the cluster's kubeconfigs run `skerry credential` instead of holding keys, or hold the keys again. Returns
    /// what to tell the user.
    pub async fn set_self_renewal(&self, name: &str, is_on: bool) -> Result<Vec<String>> {
        self.access.set_self_renewal(name, is_on).await
    }

    /// Returns the cluster's credentials in the form that kubectl expects of a credential plugin.
    pub async fn exec_credential(&self, name: &str) -> Result<serde_json::Value> {
        self.access.exec_credential(name).await
    }
}
