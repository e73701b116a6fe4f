//! Everything that work on one cluster needs.

use std::net::Ipv4Addr;

use skerry_core::Result;
use skerry_core::capabilities::NodeSize;
use skerry_core::provider::Target;
use skerry_core::spec::{NodePool, Spec};

use crate::blueprint::Blueprint;
use crate::daemon::{Daemon, Facts};
use crate::inventory::Owner;
use crate::layout::{self, Seat};

pub struct Site {
    pub facts: Facts,
    pub owner: Owner,
    pub spec: Spec,
    pub blueprint: Blueprint,
}

impl Site {
    pub fn load(daemon: &Daemon, owner: Owner, target: &Target) -> Result<Self> {
        let blueprint = Blueprint::load(&target.folder)?;
        Ok(Self { facts: daemon.facts.clone(), owner, spec: target.cluster.spec.clone(), blueprint })
    }

    pub fn control_plane(&self) -> Seat {
        Seat::control_plane(&self.owner.name)
    }

    /// The API server's `host:port` from inside the cluster's network.
    pub fn api_endpoint(&self) -> String {
        format!("{}:{}", self.control_plane().name, layout::API_PORT)
    }

    pub fn address(&self, seat: &Seat) -> Ipv4Addr {
        layout::node_address(self.blueprint.subnet, seat.slot)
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
            format!("network {} on {subnet}, MTU {mtu}", self.owner.network_name()),
            format!("API server at {}", self.blueprint.server()),
        ];
        let of_node = |seat: &Seat| {
            format!("{} at {}, pods in {}", seat.name, self.address(seat), layout::pod_range(seat.slot))
        };
        lines.extend(seats.iter().map(of_node));
        lines.join("\n")
    }

    pub fn provider_id(&self, seat: &Seat) -> String {
        format!("kind://docker/{}/{}", self.owner.name, seat.name)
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
        spec,
        blueprint: Blueprint {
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
