//! Makes a spec fit for a second cluster beside the first.

use super::addon::Content;
use super::docker::port::Port;
use super::model::Spec;

impl Spec {
    /// Leaves every port of the host that the spec fixes for Skerry to pick, and returns the numbers that it had. The
    /// local registry keeps its port, since clusters share it.
    pub(super) fn unfix_ports(&mut self) -> Vec<u16> {
        let numbers = self.fixed_host_ports();
        self.docker.api_port = None;
        let of_pools = self.node_pools.iter_mut().map(|pool| &mut pool.docker.ports);
        for ports in
            [&mut self.docker.ports, &mut self.docker.control_plane.ports].into_iter().chain(of_pools)
        {
            // Two ports of the host that led to one of the node would now be the same entry twice.
            for port in std::mem::take(ports) {
                let unfixed = Port { host: None, ..port };
                if !ports.contains(&unfixed) {
                    ports.push(unfixed);
                }
            }
        }
        for addon in &mut self.addons {
            if let Content::Ingress(ingress) = &mut addon.content {
                ingress.port = None;
            }
        }
        numbers
    }

    /// Returns the numbers of the host's ports that the spec fixes, in order and each once.
    pub(super) fn fixed_host_ports(&self) -> Vec<u16> {
        let mut numbers: Vec<_> = self.fixed_ports().into_iter().filter_map(|(_, port)| port.host).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }

    /// Returns the folders and files of the host that the nodes can write to, in order and each once.
    pub(crate) fn writable_mount_sources(&self) -> Vec<String> {
        let writable = self.all_mounts().into_iter().filter(|mount| !mount.is_read_only);
        let mut sources: Vec<_> = writable.map(|mount| mount.source).collect();
        sources.sort();
        sources.dedup();
        sources
    }
}
