//! The names of the first release, for programs that were written against it. Nothing in Skerry uses them.

#![allow(missing_docs)]

use std::path::Path;

pub use skerry_addons::{GitOpsExport as Handover, GitOpsExportOptions as HandoverOptions};
use skerry_core::Result;
use skerry_core::provider::UnmanagedCluster;

use crate::access::export::Exported;
use crate::facade::engine::Engine;
use crate::host::notice::Notice;
pub use crate::host::terminal::TerminalCommand as InPlace;
use crate::host::tools::Tool;
use crate::inventory::views::ClusterView;
pub use crate::leader_election::KeeperRole as Role;
pub use crate::operations::runs::RunGuard as Lease;
use crate::planning::request::Request;
pub use crate::state::clock::unix_time as clock;
pub use crate::support::wire_name as word;

#[doc(hidden)]
impl Engine {
    pub async fn adoption(&self, connection: &str, which: &str, name: Option<String>) -> Result<Request> {
        self.adoption_request(connection, which, name).await
    }

    pub fn end_lease(&self, lease: &Lease) -> Result<Option<Request>> {
        self.end_run(lease)
    }

    pub async fn in_place(&self, name: &str, tool: Tool) -> Result<InPlace> {
        self.terminal_command(name, tool).await
    }

    pub async fn keep(&self, role: Role, notify: impl Fn(Notice)) -> Result<()> {
        self.run_keeper(role, notify).await
    }

    pub fn keep_leased(&self, lease: &Lease) -> Result<()> {
        self.keep_run_cluster(lease)
    }

    pub fn lease(&self) -> Result<Lease> {
        self.begin_run()
    }

    pub async fn memory_held(&self, pool: &str) -> Result<u64> {
        self.ready_pool_memory(pool).await
    }

    pub async fn plan_handover(&self, name: &str, destination: &Path) -> Result<Handover> {
        self.plan_gitops_export(name, destination).await
    }

    pub async fn point_folder(&self, name: &str, tool: Tool, folder: &Path, open: bool) -> Result<Exported> {
        self.export_to_folder(name, tool, folder, open).await
    }

    pub fn pointing(&self, switched_to: Option<&String>) -> String {
        self.describe_current_context(switched_to)
    }

    pub fn resumption(&self, name: &str) -> Result<Request> {
        self.resume_request(name)
    }

    pub async fn strangers(&self, connection: &str) -> Result<Vec<UnmanagedCluster>> {
        self.unmanaged_clusters(connection).await
    }
}

#[doc(hidden)]
impl ClusterView {
    pub fn marks(&self) -> String {
        self.status_suffix()
    }
}
