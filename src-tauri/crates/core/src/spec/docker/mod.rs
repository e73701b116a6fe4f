//! The part of a spec that only clusters on Docker have.

pub mod mount;
pub mod patch;
pub mod port;
pub mod published;
pub mod subnet;

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::Ipv4Net;
use serde::{Deserialize, Serialize};
use specta::Type;

use self::mount::Mount;
use self::patch::Patch;
use self::port::{NodeTarget, Port, PortMapping};
use self::subnet::Subnet;
use crate::spec::model::Spec;
use crate::spec::values::choice::choice;
use crate::spec::values::labels::Labels;

/// Where kind's own example puts it, and so where scripts push to.
pub const DEFAULT_REGISTRY_PORT: u16 = 5001;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(default, rename_all = "camelCase")]
pub struct DockerOptions {
    pub image: Option<String>,
    /// Loaded into every node.
    pub images: Vec<String>,
    pub ports: Vec<Port>,
    pub load_balancers: bool,
    pub mounts: Vec<Mount>,
    /// The local registry's port on loopback.
    pub registry: Option<u16>,
    pub registry_image: Option<String>,
    /// From a registry's host to its mirror's URL.
    pub mirrors: BTreeMap<String, String>,
    /// The paths of CA certificates.
    pub certificates: Vec<String>,
    pub network: Option<String>,
    pub api_address: Option<IpAddr>,
    pub api_port: Option<u16>,
    pub pod_subnet: Option<Subnet>,
    pub service_subnet: Option<Subnet>,
    pub dns_search: Vec<String>,
    pub cni: Option<String>,
    pub kube_proxy: Option<String>,
    pub bootstrap: Option<String>,
    pub feature_gates: BTreeMap<String, bool>,
    pub runtime_config: BTreeMap<String, String>,
    pub kubeadm_patches: Vec<Patch>,
    pub containerd_patches: Vec<String>,
    pub control_plane: NodeOptions,
}

/// For one pool, or for the control plane.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeOptions {
    /// Only the control plane's: a pool has its labels beside its size.
    pub labels: Labels,
    pub ports: Vec<Port>,
    pub mounts: Vec<Mount>,
    pub kubeadm_patches: Vec<Patch>,
}

impl DockerOptions {
    pub fn pod_range(&self) -> Ipv4Net {
        self.pod_subnet.unwrap_or(Subnet::PODS).0
    }

    pub fn service_range(&self) -> Ipv4Net {
        self.service_subnet.unwrap_or(Subnet::SERVICES).0
    }

    pub fn has_default_cni(&self) -> bool {
        self.cni.as_deref() != Some("none")
    }

    /// Whether a patch decides the control plane's taints, which Skerry then leaves alone.
    pub fn patches_taints(&self) -> bool {
        let mut patches = self.kubeadm_patches.iter().chain(&self.control_plane.kubeadm_patches);
        patches.any(|patch| patch.kind == "InitConfiguration" && patch.touches("/nodeRegistration/taints"))
    }
}

impl Spec {
    /// Those of a pool, or of the control plane.
    pub fn node_options(&self, pool: Option<&str>) -> Option<&NodeOptions> {
        match pool {
            Some(name) => self.pool(name).map(|pool| &pool.docker),
            None => Some(&self.docker.control_plane),
        }
    }

    /// A node's own mount takes the place of the cluster's at the same path.
    pub fn mounts(&self, pool: Option<&str>) -> Vec<&Mount> {
        let own = self.node_options(pool).map_or(&[][..], |options| &options.mounts);
        let common = self.docker.mounts.iter().filter(|it| own.iter().all(|mine| mine.target != it.target));
        common.chain(own).collect()
    }

    /// The cluster's first, as kind applies them.
    pub fn kubeadm_patches(&self, pool: Option<&str>) -> impl Iterator<Item = &Patch> {
        let own = self.node_options(pool).into_iter().flat_map(|options| &options.kubeadm_patches);
        self.docker.kubeadm_patches.iter().chain(own)
    }

    /// Each place where ports, mounts and patches can be set, with the path of its section.
    pub fn node_sections(&self) -> Vec<(String, NodeTarget, NodeOptions)> {
        let DockerOptions { ports, mounts, kubeadm_patches, control_plane, .. } = self.docker.clone();
        let common = NodeOptions { ports, mounts, kubeadm_patches, ..NodeOptions::default() };
        let pools = self.node_pools.iter().enumerate().map(|(index, pool)| {
            (
                crate::spec::draft::cluster::pool_field(index, "docker"),
                NodeTarget::Pool(pool.name.clone()),
                pool.docker.clone(),
            )
        });
        [
            ("spec.docker".into(), NodeTarget::AnyNode, common),
            ("spec.docker.controlPlane".into(), NodeTarget::ControlPlane, control_plane),
        ]
        .into_iter()
        .chain(pools)
        .collect()
    }

    pub fn port_mappings(&self) -> Vec<PortMapping> {
        let of_section = |(section, reach, options): (String, NodeTarget, NodeOptions)| {
            options.ports.into_iter().enumerate().map(move |(index, port)| PortMapping {
                port,
                reach: reach.clone(),
                field: format!("{section}.ports[{index}]"),
            })
        };
        self.node_sections().into_iter().flat_map(of_section).collect()
    }

    /// Returns everything that the spec opens on the host for workloads.
    pub fn published_entries(&self) -> Vec<published::PublishedEntry> {
        let mut entries: Vec<_> = self.port_mappings().iter().map(published::PublishedEntry::from).collect();
        if self.docker.load_balancers {
            entries.push(published::PublishedEntry::LoadBalancers);
        }
        entries
    }
}

choice! {
    /// The pod network of a cluster.
    pub enum Cni {
        /// Skerry installs the pod network.
        Default = "default",
        /// The user installs a pod network.
        None = "none",
    }
}

choice! {
    /// How kube-proxy routes the traffic of Services.
    pub enum KubeProxyMode {
        /// It uses iptables, which is the default.
        Iptables = "iptables",
        /// It uses IPVS.
        Ipvs = "ipvs",
        /// It uses nftables.
        Nftables = "nftables",
        /// The cluster has no kube-proxy.
        None = "none",
    }
}

choice! {
    /// How a new cluster is brought up.
    pub enum BootstrapMode {
        /// Skerry writes the nodes' files itself, which is quicker than kubeadm.
        Fast = "fast",
        /// The nodes run `kubeadm init` and `kubeadm join`, as they do in kind.
        Kubeadm = "kubeadm",
    }
}

impl DockerOptions {
    /// Returns the pod network that the cluster gets.
    pub fn cni(&self) -> Cni {
        self.cni.as_deref().and_then(Cni::from_name).unwrap_or(Cni::Default)
    }

    /// Returns the mode of kube-proxy, which is iptables unless the spec states another.
    pub fn kube_proxy(&self) -> KubeProxyMode {
        self.kube_proxy.as_deref().and_then(KubeProxyMode::from_name).unwrap_or(KubeProxyMode::Iptables)
    }

    /// Returns the bootstrap mode that the spec asks for, or `None` if it leaves the choice to Skerry.
    pub fn bootstrap(&self) -> Option<BootstrapMode> {
        self.bootstrap.as_deref().and_then(BootstrapMode::from_name)
    }
}
