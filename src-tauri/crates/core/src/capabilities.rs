//! What a connection can do right now. Forms and validation are drawn from it.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::fields::{Field, Offer, PoolField};
use crate::quantity::{Cores, Memory};
use crate::release::Release;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Capabilities {
    pub place: Place,
    /// Newest first.
    pub releases: Vec<ReleaseOffer>,
    /// What a spec with neither release nor image gets.
    pub default_release: Option<Release>,
    /// Node images that need no download.
    pub images: Vec<ImageOffer>,
    /// Any other field is refused.
    pub fields: Vec<Offer<Field>>,
    pub pool_fields: Vec<Offer<PoolField>>,
    /// Whether it takes ports, mounts and the other options under `docker`.
    pub has_docker_options: bool,
    pub max_pools: Option<u32>,
    /// Absent on a managed service.
    pub host: Option<Host>,
}

/// The one machine on which all nodes run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Host {
    /// What the nodes have to share, and the size of one that states none.
    pub size: NodeSize,
    /// The control plane counts as one.
    pub max_nodes: u32,
}

impl Capabilities {
    pub fn offer(&self, field: Field) -> Option<&Offer<Field>> {
        self.fields.iter().find(|offer| offer.field == field)
    }

    pub fn pool_offer(&self, field: PoolField) -> Option<&Offer<PoolField>> {
        self.pool_fields.iter().find(|offer| offer.field == field)
    }

    /// A release that a cluster already runs stays valid for it after it has left the offer.
    pub fn allow(&mut self, running: Option<Release>) {
        if self.host.is_none() {
            self.releases.retain(|offer| Some(offer.release) != running);
        }
        let unlisted = running.filter(|running| self.releases.iter().all(|offer| offer.release != *running));
        self.releases.extend(unlisted.map(|release| ReleaseOffer { release, obstacle: None }));
    }
}

/// Which engine or account answers behind a connection.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Place {
    pub id: String,
    pub endpoint: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ReleaseOffer {
    pub release: Release,
    /// Why this connection cannot run it.
    pub obstacle: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ImageOffer {
    pub reference: String,
    pub release: Release,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Type)]
pub struct NodeSize {
    pub cores: Cores,
    pub memory: Memory,
}
