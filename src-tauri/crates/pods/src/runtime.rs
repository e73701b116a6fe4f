//! Implements `NodeRuntime` on a hub.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::BoxFuture;
use futures::{FutureExt, SinkExt};
use ipnet::Ipv4Net;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::Client;
use kube::api::LogParams;
use serde_json::{Value, json};
use skerry_core::error::LogError;
use skerry_core::provider::Progress;
use skerry_core::spec::Spec;
use skerry_core::spec::docker::mount::Mount;
use skerry_core::spec::values::{ByteSize, NodeSize};
use skerry_core::{Code, Error, Result};
use skerry_crds::names::API_PORT;
use skerry_node::context::ClusterContext;
use skerry_node::files::{FileSet, containerd};
use skerry_node::health::BOOT_TIMEOUT;
use skerry_node::host::HostInfo;
use skerry_node::kubeadm::Networking;
use skerry_node::runtime::{
    AWAIT_CONTAINERD, BootError, Machine, MachineConnection, MachineDetails, MachineStatus, NodeRuntime,
    Removal, RuntimeImages, RuntimeNetwork, RuntimeServices,
};
use skerry_node::state::NodeImage;
use skerry_node::topology::NodeIdentity;

use crate::hub::Hub;
use crate::machines::connection::PodConnection;
use crate::machines::inventory::{self, NodeObjects};
use crate::machines::{lifecycle, network, pull, resize, start, usage};
use crate::objects::machine::{self, Intent};
use crate::objects::{self, pod};
use crate::ranges::HubLayout;
use crate::size::UNLIMITED;
use crate::{images, size};

/// The MTU of a cluster's pods. With VXLAN's 50 bytes, it fits a hub whose own pods have as little as 1400.
const MTU: u32 = 1350;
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

/// A node's volume links to the Kubernetes images in its pod's own image, so there is no cache to fill. The hub has no
/// images to load, and `preflight` refuses a spec that names any.
#[async_trait]
impl RuntimeImages for PodsRuntime<'_> {
    async fn fetch_node_image(&self, spec: &Spec, progress: &dyn Progress) -> Result<NodeImage> {
        let image = images::choose(&self.hub.settings, spec);
        let image = image.map_err(|error| Error::invalid(vec![error.at(images::FIELD)]))?;
        pull::ahead_of_upgrade(self.hub, &image.reference, progress).await?;
        progress.advance(&image.version, None);
        Ok(image)
    }

    async fn has_node_image(&self, _: &NodeImage) -> Result<bool> {
        Ok(true)
    }

    fn supports_image_cache(&self) -> bool {
        true
    }

    async fn is_image_cached(&self, _: &NodeImage) -> bool {
        true
    }

    async fn detach_image_cache(&self, machine: &Machine) -> Result<()> {
        skerry_node::runtime::detach_image_cache(machine).await
    }

    async fn load_images(&self, _: &[Machine], _: &[String], _: &[String], _: &dyn Progress) -> Result<()> {
        unsupported("load images")
    }

    async fn image_names(&self, _: &[String], _: &[String]) -> Result<Vec<String>> {
        unsupported("load images")
    }

    async fn copy_images(&self, _: &[Machine], _: &BTreeSet<String>, _: &dyn Progress) -> Result<()> {
        unsupported("load images")
    }
}

#[async_trait]
impl RuntimeNetwork for PodsRuntime<'_> {
    fn network_name(&self, _: &Spec) -> String {
        "VXLAN".into()
    }

    async fn network_mtu(&self) -> u32 {
        MTU
    }

    async fn create_network(&self, spec: &Spec, networking: &Networking, _: u32) -> Result<Ipv4Net> {
        let (layout, ()) =
            tokio::try_join!(HubLayout::fetch(&self.hub.client), network::ensure(self.hub, spec))?;
        layout.node_subnet(networking)
    }

    async fn restore_network(&self, context: &ClusterContext) -> Result<String> {
        network::ensure(self.hub, &context.spec).await?;
        Ok(self.network_name(&context.spec))
    }

    fn network_notice(&self, _: &ClusterContext) -> Option<String> {
        None
    }
}

/// A hub opens no ports on a computer, and has no local registry.
#[async_trait]
impl RuntimeServices for PodsRuntime<'_> {
    async fn pick_api_port(&self, _: &Spec) -> Result<u16> {
        Ok(API_PORT)
    }

    fn api_names(&self) -> Vec<String> {
        objects::network::api_names(&self.hub.owner)
    }

    async fn publish_ports(&self, _: &mut ClusterContext, _: &Client, _: &dyn Progress) -> Result<()> {
        unsupported("publish ports")
    }

    async fn close_ports(&self) -> Result<()> {
        Ok(())
    }

    async fn connect_registry(&self, _: &ClusterContext, _: &dyn Progress) -> Result<()> {
        unsupported("run a local registry")
    }

    async fn advertise_registry(&self, _: &ClusterContext, _: &Client) -> Result<()> {
        Ok(())
    }
}

fn unsupported<T>(job: &str) -> Result<T> {
    Err(Error::new(Code::EngineUnsupported, format!("A hub cannot {job}."))
        .remedy("Remove that from the spec."))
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
