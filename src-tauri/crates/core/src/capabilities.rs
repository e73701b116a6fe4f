//! What a connection can do right now. Forms and validation are drawn from it.

use serde::Serialize;
use specta::Type;

use crate::quantity::{Cores, Memory};
use crate::release::Release;

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Capabilities {
    pub place: Place,
    /// Newest first.
    pub releases: Vec<ReleaseOffer>,
    /// What a spec with neither release nor image gets.
    pub default_release: Option<Release>,
    /// Node images that need no download.
    pub images: Vec<ImageOffer>,
    /// The control plane counts as one.
    pub max_nodes: u32,
    pub smallest_node: NodeSize,
    /// Also the size of a node that states none, and all that the nodes have to share.
    pub largest_node: NodeSize,
}

impl Capabilities {
    /// A release that a cluster already runs stays valid for it after it has left the offer.
    pub fn allow(&mut self, running: Option<Release>) {
        let unlisted = running.filter(|running| self.releases.iter().all(|offer| offer.release != *running));
        self.releases.extend(unlisted.map(|release| ReleaseOffer { release, obstacle: None }));
    }
}

/// Which engine or account answers behind a connection.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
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
