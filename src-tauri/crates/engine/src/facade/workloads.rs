//! Looks at, acts on and links to what runs in a cluster.

use futures::stream::BoxStream;
use skerry_core::Result;
use skerry_core::lifecycle::forward::PortForward;
use skerry_core::spec::draft::Draft;
use skerry_core::workloads::{ClusterWorkloads, EventView, Fix, LogSource, ObjectRef, ServicePort};

use crate::facade::engine::Engine;
use crate::host::terminal::TerminalCommand;
use crate::inventory::feed::OverviewFeed;
use crate::inventory::views::{ClusterView, Overview};

impl Engine {
    /// Returns the cluster's workloads, pods and Services, with the cause of each that is unhealthy.
    pub async fn workloads(&self, name: &str) -> Result<ClusterWorkloads> {
        Box::pin(self.workloads.workloads(name)).await
    }

    /// Yields [`Self::workloads`] whenever they change, from watches that last until the stream is dropped. It goes on
    /// after an error.
    pub fn watch_workloads(&self, name: &str) -> BoxStream<'static, Result<ClusterWorkloads>> {
        self.workloads.clone().watch(name.into())
    }

    /// Fills in the failing pods of each running cluster whose API answers within two seconds.
    pub async fn count_failing_pods(&self, clusters: &mut [ClusterView]) {
        self.workloads.count_failing_pods(clusters).await;
    }

    /// Does what [`Self::overview`] and [`Self::count_failing_pods`] do, in less time than one after the other.
    pub async fn overview_with_failing_pods(&self) -> Result<Overview> {
        self.workloads.counted(Box::pin(self.overview())).await
    }

    /// Does what [`Self::watch`] does, and also keeps each cluster's count of failing pods up to date.
    pub fn watch_with_failing_pods(&self) -> OverviewFeed {
        self.workloads.clone().with_failing_pods(self.watch())
    }

    /// Starts a rolling restart of a Deployment, a StatefulSet or a DaemonSet.
    pub async fn restart_workload(&self, name: &str, workload: &ObjectRef) -> Result<()> {
        self.workloads.restart(name, workload).await
    }

    /// Deletes a pod, and does not wait until it has gone.
    pub async fn delete_pod(&self, name: &str, pod: &ObjectRef) -> Result<()> {
        self.workloads.delete_pod(name, pod).await
    }

    /// Returns the latest events of an object, oldest first.
    pub async fn events(&self, name: &str, object: &ObjectRef) -> Result<Vec<EventView>> {
        self.workloads.events(name, object).await
    }

    /// Returns a container's log as plain text, from its last `tail` lines on.
    pub async fn container_log(
        &self,
        name: &str,
        source: &LogSource,
        tail: u32,
        follow: bool,
    ) -> Result<BoxStream<'static, Result<String>>> {
        self.workloads.log(name, source, tail, follow).await
    }

    /// Returns the last few lines of a container's log, to be shown beside a cause.
    pub async fn last_log_lines(&self, name: &str, source: &LogSource) -> Result<Vec<String>> {
        self.workloads.last_log_lines(name, source).await
    }

    /// Returns the command that starts a shell in a container. It needs kubectl.
    pub async fn shell_command(
        &self,
        name: &str,
        pod: &ObjectRef,
        container: &str,
    ) -> Result<TerminalCommand> {
        self.workloads.shell_command(name, pod, container).await
    }

    /// Runs the [`Self::shell_command`] in a new terminal window.
    pub async fn open_shell(&self, name: &str, pod: &ObjectRef, container: &str) -> Result<()> {
        self.workloads.open_shell(name, pod, container).await
    }

    /// Returns the cluster's spec with the change that a fix stands for, to be planned like any other edit.
    pub fn draft_with_fix(&self, name: &str, fix: &Fix) -> Result<Draft> {
        self.workloads.draft_with_fix(name, fix)
    }

    /// Gives a port of a Service a link on loopback, which the keeper holds until it is closed or the cluster is gone.
    pub async fn open_service(
        &self,
        name: &str,
        service: &ObjectRef,
        port: &ServicePort,
        local_port: Option<u16>,
    ) -> Result<PortForward> {
        self.workloads.open_service(name, service, port, local_port).await
    }

    /// Removes those of the cluster's links to Services that `is_meant` picks, and returns them.
    pub async fn close_links(
        &self,
        name: &str,
        is_meant: impl Fn(&PortForward) -> bool,
    ) -> Result<Vec<PortForward>> {
        self.workloads.close_links(name, is_meant).await
    }

    /// Returns whether something answers at one of the cluster's links, or `None` if that cannot be known.
    pub async fn probe_link(&self, cluster: &ClusterView, url: &str) -> Option<bool> {
        self.workloads.probe(cluster, url).await
    }
}
