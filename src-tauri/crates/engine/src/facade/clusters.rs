//! Lists clusters, and reads what is known about one.

use std::path::Path;

use skerry_core::Result;
use skerry_core::provider::{NodeUsage, UnmanagedCluster};
use skerry_core::spec::Cluster;
use skerry_core::spec::draft::Draft;

use crate::facade::engine::Engine;
use crate::inventory::feed::OverviewFeed;
use crate::inventory::views::{ClusterView, Overview};

impl Engine {
    /// Returns the list of clusters, after recording what services have finished while no process was watching.
    ///
    /// This is [`Self::read_overview`] followed by [`Self::record_finished_work`], so it may start operations.
    pub async fn overview(&self) -> Result<Overview> {
        let overview = self.read_overview().await?;
        if self.record_finished_work(&overview).await { self.read_overview().await } else { Ok(overview) }
    }

    /// Returns the list of clusters, and starts no operation. It does not wait for a service that is slow.
    pub async fn read_overview(&self) -> Result<Overview> {
        self.inventory.overview(&*self.access).await
    }

    /// Returns one cluster, asking only its own connection. Like [`Self::overview`], it first records what a service
    /// has finished.
    pub async fn cluster(&self, name: &str) -> Result<ClusterView> {
        self.operations.up_to_date_view(name).await
    }

    /// Keeps the list of clusters up to date until the last receiver is dropped. It starts no operation.
    pub fn watch(&self) -> OverviewFeed {
        self.inventory.watch(self.access.clone())
    }

    /// Returns the spec that the cluster was last given.
    pub fn spec(&self, name: &str) -> Result<Cluster> {
        self.inventory.spec(name)
    }

    /// Returns the cluster's spec as a draft, for a form to edit.
    pub fn draft(&self, name: &str) -> Result<Draft> {
        self.inventory.draft(name)
    }

    /// Returns what each node uses now. It takes about a second, over which processor use is measured.
    pub async fn usage(&self, name: &str) -> Result<Vec<NodeUsage>> {
        self.inventory.usage(name).await
    }

    /// Returns the clusters in the connection's account that this home does not manage.
    pub async fn unmanaged_clusters(&self, connection: &str) -> Result<Vec<UnmanagedCluster>> {
        self.inventory.unmanaged_clusters(connection).await
    }

    /// Describes a managed cluster, as it is now, as a Terraform configuration that imports it.
    pub async fn terraform(&self, name: &str) -> Result<String> {
        self.inventory.terraform(name).await
    }

    /// Writes a gzipped tar for a bug report, and returns what to tell the user. It also works for a cluster that is
    /// gone, which still has its history.
    pub async fn save_logs(&self, name: &str, destination: &Path, may_replace: bool) -> Result<Vec<String>> {
        self.bundler.save_logs(name, destination, may_replace).await
    }
}
