//! Everything that work on one cluster needs.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use serde_json::json;
use sha2::{Digest, Sha256};
use skerry_core::Result;
use skerry_core::capabilities::NodeSize;
use skerry_core::docker::DockerOptions;
use skerry_core::provider::Target;
use skerry_core::spec::{NodePool, Spec};

use crate::blueprint::Blueprint;
use crate::daemon::{Daemon, Facts};
use crate::inventory::Owner;
use crate::kubeadm::{Sequence, Setup};
use crate::layout::{self, Seat};
use crate::trust;

pub struct Site {
    pub facts: Facts,
    pub owner: Owner,
    pub spec: Spec,
    pub setup: Setup,
    pub blueprint: Blueprint,
}

impl Site {
    pub fn new(facts: Facts, owner: Owner, spec: Spec, mut blueprint: Blueprint) -> Self {
        let mut earlier = std::mem::take(&mut blueprint.certificates);
        let read =
            |path: &String| Some((path.clone(), trust::read(path).ok().or_else(|| earlier.remove(path))?));
        blueprint.certificates = spec.docker.certificates.iter().filter_map(read).collect();
        Self { facts, owner, setup: Setup::of(&spec), spec, blueprint }
    }

    pub fn load(daemon: &Daemon, owner: Owner, target: &Target) -> Result<Self> {
        Ok(Self::new(
            daemon.facts.clone(),
            owner,
            target.cluster.spec.clone(),
            Blueprint::load(&target.folder)?,
        ))
    }

    pub fn control_plane(&self) -> Seat {
        Seat::control_plane(&self.owner.name)
    }

    pub fn api_endpoint(&self) -> String {
        layout::api_endpoint(&self.owner.name)
    }

    pub fn network_name(&self) -> String {
        self.spec.docker.network.clone().unwrap_or_else(|| self.owner.network_name())
    }

    /// On a shared network, Docker chooses them at each start.
    pub fn has_fixed_addresses(&self) -> bool {
        self.spec.docker.network.is_none()
    }

    pub fn fixed_address(&self, seat: &Seat) -> Option<Ipv4Addr> {
        self.has_fixed_addresses().then(|| layout::node_address(self.blueprint.subnet, seat.slot))
    }

    /// Present where Skerry gives the node its pods' range. Otherwise the controller manager does.
    pub fn pod_range(&self, slot: u8) -> Option<Ipv4Net> {
        let is_ours = self.blueprint.sequence == Sequence::Fast && self.spec.docker.has_default_cni();
        layout::pod_range(self.setup.pod_range, slot).filter(|_| is_ours)
    }

    /// Changes with whatever only a new container can be given.
    pub fn fittings(&self, seat: &Seat) -> Option<String> {
        let describe = |spec: &Spec, certificates: Vec<&Vec<String>>| {
            let DockerOptions { registry, mirrors, dns_search, containerd_patches, .. } = &spec.docker;
            json!([
                spec.mounts(seat.pool.as_deref()),
                registry,
                mirrors,
                dns_search,
                containerd_patches,
                certificates
            ])
        };
        let own = describe(&self.spec, self.blueprint.certificates.values().collect());
        (own != describe(&Spec::default(), Vec::new()))
            .then(|| crate::pki::hex(&Sha256::digest(own.to_string())))
    }

    pub fn pool(&self, seat: &Seat) -> Option<&NodePool> {
        self.spec.pool(seat.pool.as_deref()?)
    }

    pub fn size(&self, seat: &Seat) -> NodeSize {
        let host = self.facts.host_size();
        self.pool(seat).map_or(host, |pool| pool.size_on(host))
    }

    /// For the operation's log.
    pub fn describe(&self, seats: &[Seat]) -> String {
        let Blueprint { image, subnet, mtu, .. } = &self.blueprint;
        let mut lines = vec![
            format!("image {} ({})", image.reference, image.id),
            format!("network {} on {subnet}, MTU {mtu}", self.network_name()),
            format!("API server at {}", self.blueprint.server()),
        ];
        let of_node = |seat: &Seat| {
            let address =
                self.fixed_address(seat).map(|address| format!(" at {address}")).unwrap_or_default();
            let pods =
                self.pod_range(seat.slot).map(|range| format!(", pods in {range}")).unwrap_or_default();
            format!("{}{address}{pods}", seat.name)
        };
        lines.extend(seats.iter().map(of_node));
        lines.join("\n")
    }

    pub fn provider_id(&self, seat: &Seat) -> String {
        layout::provider_id(&self.owner.name, &seat.name)
    }
}

#[cfg(test)]
pub fn example(facts: Facts, spec: Spec) -> Site {
    let release = skerry_core::release::Release::v1(34);
    let image = crate::images::NodeImage {
        reference: "node".into(),
        id: "id".into(),
        version: "v1.34.3".into(),
        release,
    };
    let keys = crate::pki::Keys::generate().unwrap();
    Site {
        facts,
        owner: Owner { home: "home".into(), id: "0123456789ab".into(), name: "demo".into() },
        setup: Setup::of(&spec),
        spec,
        blueprint: Blueprint {
            api_address: None,
            sequence: Sequence::Fast,
            certificates: Default::default(),
            picked_ports: Default::default(),
            image,
            subnet: "10.213.4.0/24".parse().unwrap(),
            mtu: 1400,
            api_port: 20_001,
            uses_cache: true,
            upgrade: None,
            keys,
        },
    }
}
