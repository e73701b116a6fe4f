//! What a connection can do right now. Forms and validation are drawn from it.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::spec::fields::{Field, PoolField};
pub use crate::spec::values::quantity::NodeSize;
use crate::spec::values::release::Release;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Capabilities {
    pub place: ProviderIdentity,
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
pub struct ProviderIdentity {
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

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Offer<F> {
    pub field: F,
    /// What leaving it out means.
    pub default: String,
    /// All that it can be, unless this is empty.
    pub choices: Vec<String>,
    pub suggestions: Vec<String>,
    pub bounds: Option<Bounds>,
    /// It cannot change once its cluster or pool exists.
    pub is_fixed: bool,
    /// False for one that is only honoured so that a spec for another provider works.
    pub is_shown: bool,
}

/// In the units of `PoolField::amount`.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Bounds {
    pub least: u64,
    pub most: u64,
    pub step: u64,
    /// Such as `2Gi to 192Gi`.
    pub text: String,
}

impl Bounds {
    pub fn admit(&self, amount: u64) -> bool {
        (self.least..=self.most).contains(&amount) && amount.is_multiple_of(self.step)
    }
}

impl<F> Offer<F> {
    pub fn new(field: F, default: impl ToString) -> Self {
        Self {
            field,
            default: default.to_string(),
            choices: Vec::new(),
            suggestions: Vec::new(),
            bounds: None,
            is_fixed: false,
            is_shown: true,
        }
    }

    pub fn among(self, choices: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { choices: choices.into_iter().map(|choice| choice.to_string()).collect(), ..self }
    }

    pub fn fixed(self, is_fixed: bool) -> Self {
        Self { is_fixed, ..self }
    }
}

impl Offer<PoolField> {
    pub fn within(self, least: u64, most: u64, step: u64) -> Self {
        let text = format!("{} to {}", self.field.written(least), self.field.written(most));
        Self { bounds: Some(Bounds { least, most, step, text }), ..self }
    }
}
