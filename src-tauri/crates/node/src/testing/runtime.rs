//! A runtime whose machines boot at once and run every script with success. It records what it is asked to do.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use ipnet::Ipv4Net;
use jiff::Timestamp;
use kube::Client;
use serde_json::Value;
use skerry_core::provider::Progress;
use skerry_core::spec::Spec;
use skerry_core::spec::docker::mount::Mount;
use skerry_core::spec::values::{ByteSize, Cores, GIB, NodeSize};
use skerry_core::{Code, Error, Result};

use crate::context::ClusterContext;
use crate::files::FileSet;
use crate::host::HostInfo;
use crate::kubeadm::Networking;
use crate::runtime::{
    BootError, Exec, ExecOutput, Machine, MachineConnection, MachineDetails, MachineState, MachineStatus,
    NodeRuntime, Removal, RuntimeImages, RuntimeNetwork, RuntimeServices,
};
use crate::state::{ClusterState, NodeImage};
use crate::topology::NodeIdentity;

/// The name under which a script is recorded, by words that only that script holds.
const SCRIPTS: [(&str, &str); 6] = [
    ("--subresource status", "report-stop"),
    ("control-plane apiserver", "write-api-pods"),
    ("systemctl restart kubelet", "restart-kubelet"),
    ("pkill -KILL", "end-pods"),
    ("tar --create", "back-up"),
    ("tar --extract", "restore"),
];

/// What was asked for, each as a verb and, where there is one, a node's name.
#[derive(Clone, Default)]
struct Calls(Arc<Mutex<Vec<String>>>);

impl Calls {
    fn record(&self, call: &str) {
        self.0.lock().unwrap().push(call.into());
    }

    fn record_for(&self, verb: &str, node: &NodeIdentity) {
        self.record(&format!("{verb} {}", node.name));
    }
}

pub struct FakeRuntime {
    /// The machines that are listed, whatever is done to them.
    pub statuses: Vec<MachineStatus>,
    /// The failures of the next starts and resumptions, the last one first.
    pub boot_errors: Mutex<Vec<BootError>>,
    calls: Calls,
    /// Holds the API server's port, so that a stray request could reach no other program.
    api_listener: TcpListener,
}

impl FakeRuntime {
    pub fn new() -> Self {
        Self {
            statuses: Vec::new(),
            boot_errors: Mutex::default(),
            calls: Calls::default(),
            api_listener: TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap(),
        }
    }

    /// Adds a machine that was made from the example image, with the default spec.
    pub fn add(&mut self, node: NodeIdentity, state: MachineState) -> &mut MachineStatus {
        self.statuses.push_mut(MachineStatus {
            node,
            state,
            machine_id: None,
            volume_id: None,
            image_id: Some(ClusterState::example().unwrap().image.id),
            network_ids: Vec::new(),
            config_hash: None,
        })
    }

    pub fn api_port(&self) -> u16 {
        self.api_listener.local_addr().unwrap().port()
    }

    /// Returns all calls in their order.
    pub fn calls(&self) -> Vec<String> {
        self.calls.0.lock().unwrap().clone()
    }

    /// Returns the verbs of the calls for one node, in their order and with spaces between them.
    pub fn calls_for(&self, node: &str) -> String {
        let suffix = format!(" {node}");
        self.calls().iter().filter_map(|call| call.strip_suffix(&suffix)).collect::<Vec<_>>().join(" ")
    }

    fn boot(&self, verb: &str, node: &NodeIdentity) -> Result<(), BootError> {
        self.calls.record_for(verb, node);
        self.boot_errors.lock().unwrap().pop().map_or(Ok(()), Err)
    }

    fn succeed(&self, verb: &str, node: &NodeIdentity) -> Result<()> {
        self.calls.record_for(verb, node);
        Ok(())
    }
}

struct FakeConnection {
    machine: String,
    calls: Calls,
}

#[async_trait]
impl MachineConnection for FakeConnection {
    fn booted_at(&self) -> Timestamp {
        Timestamp::UNIX_EPOCH
    }

    fn address(&self) -> Ipv4Addr {
        Ipv4Addr::UNSPECIFIED
    }

    async fn exec(&self, exec: Exec) -> Result<ExecOutput> {
        let command = exec.command.join(" ");
        let name = SCRIPTS.iter().find(|(words, _)| command.contains(words)).map_or("run", |(_, name)| name);
        self.calls.record(&format!("{name} {}", self.machine));
        Ok(ExecOutput { succeeded: true, ..ExecOutput::default() })
    }

    async fn stopped(&self) -> Error {
        std::future::pending().await
    }
}

#[async_trait]
impl NodeRuntime for FakeRuntime {
    fn host(&self) -> HostInfo {
        HostInfo { runtime_name: "Fake", cores: Cores(4000), memory_bytes: 8 * GIB, ..HostInfo::default() }
    }

    async fn machines(&self) -> Result<Vec<MachineStatus>> {
        Ok(self.statuses.clone())
    }

    async fn create_machine(&self, _: &ClusterContext, node: &NodeIdentity, _: FileSet) -> Result<()> {
        self.succeed("create", node)
    }

    async fn start_machine(&self, node: &NodeIdentity) -> Result<(), BootError> {
        self.boot("start", node)
    }

    async fn resume_machine(
        &self,
        _: &ClusterContext,
        status: &MachineStatus,
        _: &str,
    ) -> Result<(), BootError> {
        self.boot("resume", &status.node)
    }

    async fn connect_after_boot(&self, name: &str) -> Result<Arc<dyn MachineConnection>> {
        self.calls.record(&format!("await-boot {name}"));
        Ok(Arc::new(FakeConnection { machine: name.into(), calls: self.calls.clone() }))
    }

    async fn write_files(&self, node: &NodeIdentity, _: &FileSet) -> Result<()> {
        self.succeed("write-files", node)
    }

    async fn unpause_machine(&self, node: &NodeIdentity) -> Result<()> {
        self.succeed("unpause", node)
    }

    async fn stop_machine(&self, status: &MachineStatus) -> Result<()> {
        self.succeed("stop", &status.node)
    }

    async fn remove_machine(&self, node: &NodeIdentity) -> Result<()> {
        self.succeed("remove", node)
    }

    async fn remove_node(&self, status: &MachineStatus) -> Result<Removal> {
        self.calls.record_for("remove-with-volume", &status.node);
        Ok(Removal::Done)
    }

    async fn inspect_machine(&self, _: &MachineStatus) -> Result<MachineDetails> {
        Ok(MachineDetails { booted_at: None, limits: self.host().size(), has_cpu_limit: false })
    }

    async fn set_limits(&self, _: &NodeIdentity, _: NodeSize, _: NodeSize) -> Result<()> {
        Ok(())
    }

    async fn memory_in_use(&self, _: &MachineStatus) -> Option<ByteSize> {
        None
    }

    async fn usage(&self, _: &MachineStatus) -> Option<NodeSize> {
        None
    }

    async fn console(&self, _: &MachineStatus, _: usize) -> Option<String> {
        None
    }

    async fn dump_machine(&self, _: &MachineStatus) -> Value {
        Value::Null
    }

    fn is_mount_lost(&self, _: &Mount) -> bool {
        false
    }
}

#[async_trait]
impl RuntimeImages for FakeRuntime {
    async fn fetch_node_image(&self, _: &Spec, _: &dyn Progress) -> Result<NodeImage> {
        self.calls.record("fetch-image");
        Ok(ClusterState::example()?.image)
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
        self.succeed("detach-cache", &machine.node)
    }

    async fn load_images(
        &self,
        machines: &[Machine],
        _: &[String],
        _: &[String],
        _: &dyn Progress,
    ) -> Result<()> {
        machines.iter().try_for_each(|machine| self.succeed("load-images", &machine.node))
    }

    async fn image_names(&self, images: &[String], _: &[String]) -> Result<Vec<String>> {
        Ok(images.into())
    }

    async fn copy_images(&self, machines: &[Machine], _: &BTreeSet<String>, _: &dyn Progress) -> Result<()> {
        machines.iter().try_for_each(|machine| self.succeed("copy-images", &machine.node))
    }
}

#[async_trait]
impl RuntimeNetwork for FakeRuntime {
    fn network_name(&self, _: &Spec) -> String {
        "fake".into()
    }

    async fn network_mtu(&self) -> u32 {
        1500
    }

    async fn create_network(&self, _: &Spec, _: &Networking, _: u32) -> Result<Ipv4Net> {
        self.calls.record("create-network");
        Ok(ClusterState::example()?.subnet)
    }

    async fn restore_network(&self, _: &ClusterContext) -> Result<String> {
        Ok("fake".into())
    }

    fn network_notice(&self, _: &ClusterContext) -> Option<String> {
        None
    }
}

#[async_trait]
impl RuntimeServices for FakeRuntime {
    async fn pick_api_port(&self, _: &Spec) -> Result<u16> {
        self.calls.record("pick-port");
        Ok(self.api_port())
    }

    async fn publish_ports(&self, _: &mut ClusterContext, _: &Client, _: &dyn Progress) -> Result<()> {
        Err(Error::new(Code::Provider, "The fake runtime has no ports."))
    }

    async fn close_ports(&self) -> Result<()> {
        self.calls.record("close-ports");
        Ok(())
    }

    async fn connect_registry(&self, _: &ClusterContext, _: &dyn Progress) -> Result<()> {
        self.calls.record("connect-registry");
        Ok(())
    }

    async fn advertise_registry(&self, _: &ClusterContext, _: &Client) -> Result<()> {
        Ok(())
    }
}
