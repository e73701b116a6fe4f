//! Implements `NodeRuntime` on a hub.

mod surroundings;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::BoxFuture;
use futures::{FutureExt, SinkExt};
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::api::LogParams;
use serde_json::{Value, json};
use skerry_core::error::LogError;
use skerry_core::provider::Progress;
use skerry_core::spec::Spec;
use skerry_core::spec::docker::mount::Mount;
use skerry_core::spec::values::{ByteSize, NodeSize};
use skerry_core::{Code, Error, Result};
use skerry_node::context::ClusterContext;
use skerry_node::files::{FileSet, containerd};
use skerry_node::health::BOOT_TIMEOUT;
use skerry_node::host::HostInfo;
use skerry_node::runtime::{
    AWAIT_CONTAINERD, BootError, Machine, MachineConnection, MachineDetails, MachineStatus, NodeRuntime,
    Removal,
};
use skerry_node::topology::NodeIdentity;

use crate::hub::Hub;
use crate::machines::connection::PodConnection;
use crate::machines::inventory::{self, NodeObjects};
use crate::machines::{lifecycle, network, resize, start, usage};
use crate::objects::machine::{self, Intent};
use crate::objects::pod;
use crate::size::UNLIMITED;
use crate::{images, size};

const CONSOLE_TIMEOUT: Duration = Duration::from_secs(5);

/// Runs the nodes of one cluster as pods.
pub struct PodsRuntime<'a> {
    hub: &'a Hub,
    spec: &'a Spec,
    /// Hears what keeps a pod from running.
    progress: &'a dyn Progress,
    /// Nodes that start side by side take turns to link the pods, so that no older list overwrites a newer one.
    linking: tokio::sync::Mutex<()>,
}

impl<'a> PodsRuntime<'a> {
    pub fn new(hub: &'a Hub, spec: &'a Spec, progress: &'a dyn Progress) -> Self {
        Self { hub, spec, progress, linking: Default::default() }
    }

    /// Returns a runtime for looking at a cluster outside any operation.
    pub fn unattended(hub: &'a Hub, spec: &'a Spec) -> Self {
        Self::new(hub, spec, &Unattended)
    }

    async fn link(&self) -> Result<()> {
        let _turn = self.linking.lock().await;
        network::link(self.hub, &self.hub.list().await?).await
    }

    async fn enter(&self, node: &NodeIdentity) -> Result<Machine> {
        let runtime: &dyn NodeRuntime = self;
        self.progress.within(BOOT_TIMEOUT, runtime.booted(node)).await
    }

    /// Patches containerd's configuration. The image's own can only be read once a pod runs.
    async fn configure_containerd(&self, node: &NodeIdentity) -> Result<()> {
        const PATH: &str = containerd::CONFIG_PATH;
        let machine = self.enter(node).await?;
        let original = machine.run("read containerd's configuration", &format!("cat {PATH}")).await?;
        let config = containerd::config(Some(&original), &self.spec.docker);
        let config = config.map_err(|problem| Error::invalid(vec![problem]))?;
        let script = format!(r#"{AWAIT_CONTAINERD}; printf %s "$1" >{PATH}; systemctl restart containerd"#);
        machine.run_with("restart containerd with the spec's patches", &script, &[config]).await?;
        Ok(())
    }
}

#[async_trait]
impl NodeRuntime for PodsRuntime<'_> {
    fn host(&self) -> HostInfo {
        size::host()
    }

    async fn machines(&self) -> Result<Vec<MachineStatus>> {
        Ok(inventory::nodes(self.hub).await?.iter().map(NodeObjects::status).collect())
    }

    async fn create_machine(
        &self,
        context: &ClusterContext,
        node: &NodeIdentity,
        files: FileSet,
    ) -> Result<()> {
        lifecycle::create(self.hub, context, node, files).await
    }

    async fn start_machine(&self, node: &NodeIdentity) -> Result<(), BootError> {
        let mut machine = inventory::machine(self.hub, node).await?;
        start::run(self.hub, &machine, self.progress).await?;
        self.link().await?;
        if containerd::needs_config(&self.spec.docker) {
            self.progress.within(BOOT_TIMEOUT, self.configure_containerd(node)).await?;
        }
        Ok(lifecycle::update(self.hub, &mut machine, |record| record.intent = Intent::Running).await?)
    }

    async fn resume_machine(
        &self,
        context: &ClusterContext,
        status: &MachineStatus,
        _: &str,
    ) -> Result<(), BootError> {
        let mut machine = inventory::machine(self.hub, &status.node).await?;
        if !status.is_running() {
            // This code has an outdated machine replaced, which may well be of an image that is no longer allowed.
            images::require_allowed(&self.hub.settings, &machine.record.image)
                .map_err(|error| Error::new(Code::Provider, error.message).remedy(error.remedy))?;
        }
        let resuming = lifecycle::update(self.hub, &mut machine, |record| {
            record.intent = Intent::Running;
            // The size that it had may be what keeps it from running.
            if !status.is_running() {
                record.limits = context.size(&status.node).into();
            }
        });
        resuming.await?;
        start::run(self.hub, &machine, self.progress).await?;
        Ok(self.link().await?)
    }

    async fn connect_after_boot(&self, name: &str) -> Result<Arc<dyn MachineConnection>> {
        Ok(Arc::new(PodConnection::after_boot(self.hub, name).await?))
    }

    /// Stores the files for the next boot, and writes them at once if the machine runs.
    async fn write_files(&self, node: &NodeIdentity, files: &FileSet) -> Result<()> {
        let stored = inventory::machine(self.hub, node).await?;
        self.hub.patch::<Secret>(&stored.metadata, machine::files_patch(files)?).await?;
        if !inventory::running_pod(self.hub, &node.name).await?.is_some_and(|pod| pod::is_of(&pod, &stored)) {
            return Ok(());
        }
        let archive = files.archive()?;
        let length = [archive.len().to_string()];
        // The input stays open, since a hub before Kubernetes 1.30 cannot close it alone.
        let (mut sender, input) = futures::channel::mpsc::channel(1);
        sender.feed(archive.into()).await.or_log("queueing a node's files");
        let script = r#"head -c "$1" | tar -C / -x --no-same-owner --touch"#;
        self.enter(node).await?.run_with_stdin("take its files", script, &length, input).await
    }

    /// Does nothing, since no pod is ever paused.
    async fn unpause_machine(&self, _: &NodeIdentity) -> Result<()> {
        Ok(())
    }

    async fn stop_machine(&self, status: &MachineStatus) -> Result<()> {
        let mut machine = inventory::machine(self.hub, &status.node).await?;
        lifecycle::update(self.hub, &mut machine, |record| record.intent = Intent::Stopped).await?;
        lifecycle::end_pod(self.hub, &status.node.name, None).await
    }

    async fn remove_machine(&self, node: &NodeIdentity) -> Result<()> {
        lifecycle::remove(self.hub, &node.name, None).await
    }

    async fn remove_node(&self, status: &MachineStatus) -> Result<Removal> {
        lifecycle::remove_node(self.hub, &status.node.name).await
    }

    async fn inspect_machine(&self, status: &MachineStatus) -> Result<MachineDetails> {
        let node = &status.node;
        let (machine, pod) = tokio::try_join!(
            inventory::machine(self.hub, node),
            inventory::running_pod(self.hub, &node.name)
        )?;
        let limits = machine.record.limits;
        Ok(MachineDetails {
            booted_at: pod.as_ref().and_then(pod::booted_at),
            limits: limits.or(UNLIMITED),
            has_cpu_limit: limits.cores.is_some(),
        })
    }

    async fn set_limits(&self, node: &NodeIdentity, current: NodeSize, wanted: NodeSize) -> Result<()> {
        if current == wanted {
            return Ok(());
        }
        Box::pin(resize::run(self.hub, node, wanted.into(), self.progress)).await?;
        self.link().await
    }

    async fn memory_in_use(&self, status: &MachineStatus) -> Option<ByteSize> {
        usage::memory(self, &status.node).await
    }

    async fn usage(&self, status: &MachineStatus) -> Option<NodeSize> {
        let (cores, memory) =
            tokio::join!(usage::cores(self, &status.node), usage::memory(self, &status.node));
        Some(NodeSize { cores: cores?, memory: memory? })
    }

    async fn console(&self, status: &MachineStatus, lines: usize) -> Option<String> {
        let name = &status.node.name;
        let parameters = LogParams { tail_lines: lines.try_into().ok(), ..LogParams::default() };
        let reading = async {
            self.hub.get::<Pod>(name).await.or_debug("looking for a node's pod")??;
            self.hub.api::<Pod>().logs(name, &parameters).await.or_debug("reading a node's log")
        };
        tokio::time::timeout(CONSOLE_TIMEOUT, reading).await.or_debug("waiting for a node's log")?
    }

    async fn dump_machine(&self, status: &MachineStatus) -> Value {
        json!(self.hub.get::<Pod>(&status.node.name).await.or_log("reading a node's pod for a report"))
    }

    fn is_mount_lost(&self, _: &Mount) -> bool {
        false
    }
}

/// Takes the place of an operation's progress where there is none.
struct Unattended;

impl Progress for Unattended {
    fn begin(&self, _: &str) {}
    fn advance(&self, _: &str, _: Option<u8>) {}
    fn finish(&self) {}
    fn notice(&self, _: &str) {}
    fn log(&self, _: &str, _: &str) {}

    fn interruption(&self, timeout: Duration) -> BoxFuture<'_, Error> {
        tokio::time::sleep(timeout).map(|()| Error::new(Code::Timeout, "A node does not answer.")).boxed()
    }
}
