//! What the engine says about itself and its machine.

use bollard::models::{SystemInfo, SystemVersion};
use skerry_core::provider::ProviderIdentity;
use skerry_core::spec::values::{Cores, NodeSize};
use skerry_node::host::HostInfo;

use crate::client::endpoint::Endpoint;
use crate::client::host;

#[derive(Clone, Debug, Default)]
pub struct EngineInfo {
    pub id: String,
    pub endpoint: String,
    pub version: String,
    /// As images name it: `amd64` or `arm64`.
    pub architecture: String,
    /// Whether its machine is another than this computer, and so has other files.
    pub is_in_vm: bool,
    pub uses_nftables: bool,
    pub data_root: String,
    pub cores: Cores,
    pub memory_bytes: u64,
    pub cgroup_v1: bool,
    pub rootless: bool,
    /// Whether the engine may limit CPU, memory and processes. A rootless one often may not.
    pub controls_cgroups: bool,
    pub remaps_users: bool,
    /// The kubelet must see the block devices behind some storage drivers.
    pub needs_device_mapper: bool,
}

impl EngineInfo {
    pub fn new(endpoint: &Endpoint, version: SystemVersion, info: SystemInfo) -> Self {
        let has_option = |name| info.security_options.iter().flatten().any(|option| option.contains(name));
        let backing = info.driver_status.iter().flatten().find_map(|pair| match pair.as_slice() {
            [key, value] if key == "Backing Filesystem" => Some(value.clone()),
            _ => None,
        });
        let is_in_vm = host::is_vm(&info);
        // The containerd image store does not report it.
        let backing =
            backing.or_else(|| host::file_system(info.docker_root_dir.as_ref().filter(|_| !is_in_vm)?));
        let firewall = info.firewall_backend.as_ref().and_then(|backend| backend.driver.as_deref());
        let rootless = has_option("name=rootless");
        Self {
            rootless,
            is_in_vm,
            uses_nftables: firewall.is_some_and(|driver| driver.starts_with("nftables")),
            remaps_users: has_option("name=userns"),
            needs_device_mapper: !rootless
                && (matches!(info.driver.as_deref(), Some("btrfs" | "zfs" | "devicemapper"))
                    || matches!(backing.as_deref(), Some("btrfs" | "zfs" | "xfs"))),
            controls_cgroups: info.cgroup_driver.is_some_and(|driver| driver.as_ref() != "none")
                && [info.memory_limit, info.pids_limit, info.cpu_shares] == [Some(true); 3],
            cgroup_v1: info.cgroup_version.is_some_and(|version| version.as_ref() == "1"),
            cores: Cores::from(info.ncpu.unwrap_or(1) as f64),
            memory_bytes: info.mem_total.unwrap_or_default().unsigned_abs(),
            id: info.id.unwrap_or_default(),
            endpoint: endpoint.address.clone(),
            version: version.version.unwrap_or_default(),
            architecture: version.arch.unwrap_or_default(),
            data_root: info.docker_root_dir.unwrap_or_default(),
        }
    }

    pub fn place(&self) -> ProviderIdentity {
        ProviderIdentity { id: self.id.clone(), endpoint: self.endpoint.clone() }
    }

    /// Returns what a cluster's configuration has to know of this engine.
    pub fn host(&self) -> HostInfo {
        HostInfo {
            runtime_name: "Docker",
            provider_id_prefix: "kind://docker",
            architecture: self.architecture.clone(),
            cores: self.cores,
            memory_bytes: self.memory_bytes,
            cgroup_v1: self.cgroup_v1,
            rootless: self.rootless,
        }
    }

    /// Returns the platform of the nodes, such as `linux/amd64`.
    pub fn platform(&self) -> String {
        self.host().platform()
    }

    /// Returns the size of a node that has no limits.
    pub fn host_size(&self) -> NodeSize {
        self.host().size()
    }
}
