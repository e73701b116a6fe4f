//! What a connection can do right now. Forms and validation are drawn from it.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::spec::fields::{Field, PoolField};
use crate::spec::values::quantity::NodeSize;
use crate::spec::values::release::Release;

/// What a connection can do right now.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Capabilities {
    /// Which container engine or account answered.
    pub place: ProviderIdentity,
    /// The releases of Kubernetes that it knows, newest first.
    pub releases: Vec<ReleaseOffer>,
    /// The release that a spec with neither a release nor an image gets.
    pub default_release: Option<Release>,
    /// The node images that need no download.
    pub images: Vec<ImageOffer>,
    /// The fields of a cluster that it takes. Any other field is refused.
    pub fields: Vec<Offer<Field>>,
    /// The fields of a pool that it takes. Any other field is refused.
    pub pool_fields: Vec<Offer<PoolField>>,
    /// Whether it takes ports, mounts and the other options under `docker`.
    pub has_docker_options: bool,
    /// Whether a cluster can begin as a snapshot.
    pub has_snapshots: bool,
    /// The most pools that a cluster can have, if that is limited.
    pub max_pools: Option<u32>,
    /// The machine on which all nodes run. A managed service has none.
    pub host: Option<Host>,
}

/// The one machine on which all nodes run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Host {
    /// What the nodes have to share, which is also the size of a node that states none.
    pub size: NodeSize,
    /// The most nodes that a cluster can have, the control plane included.
    pub max_nodes: u32,
}

impl Capabilities {
    /// Returns the terms for a field of a cluster, or `None` if the connection does not take it.
    pub fn offer(&self, field: Field) -> Option<&Offer<Field>> {
        self.fields.iter().find(|offer| offer.field == field)
    }

    /// Returns the terms for a field of a pool, or `None` if the connection does not take it.
    pub fn pool_offer(&self, field: PoolField) -> Option<&Offer<PoolField>> {
        self.pool_fields.iter().find(|offer| offer.field == field)
    }

    /// Adds the release that a cluster is `running` to the offer, since it stays valid for that cluster after it
    /// has left the offer.
    pub fn allow(&mut self, running: Option<Release>) {
        if self.host.is_none() {
            self.releases.retain(|offer| Some(offer.release) != running);
        }
        if let Some(release) = running
            && self.releases.iter().all(|offer| offer.release != release)
        {
            self.releases.push(ReleaseOffer { release, obstacle: None });
        }
    }
}

/// Which container engine or account answers behind a connection.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct ProviderIdentity {
    /// What tells it apart from every other, wherever it is reached.
    pub id: String,
    /// Where it is reached, for messages.
    pub endpoint: String,
}

/// A release that a connection knows.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ReleaseOffer {
    /// The release of Kubernetes.
    pub release: Release,
    /// Why this connection cannot run it, if it cannot.
    pub obstacle: Option<String>,
}

/// A node image that the container engine has already.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ImageOffer {
    /// The name of the image, such as `kindest/node:v1.34.3`.
    pub reference: String,
    /// The release of Kubernetes that it holds.
    pub release: Release,
}

/// The terms on which a provider takes a field.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Offer<F> {
    /// The field that the terms are for.
    pub field: F,
    /// What leaving the field out means.
    pub default: String,
    /// All the values that the field can have, unless this is empty.
    pub choices: Vec<String>,
    /// The values that a form proposes, though others are taken too.
    pub suggestions: Vec<String>,
    /// The range of the field, if it is an amount.
    pub bounds: Option<Bounds>,
    /// Whether the field cannot change once its cluster or pool exists.
    pub is_fixed: bool,
    /// Whether a form shows the field. One that is only honoured so that a spec for another provider works is not
    /// shown.
    pub is_shown: bool,
}

/// The range of an amount, in nodes, thousandths of a core or bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Bounds {
    /// The smallest amount.
    pub least: u64,
    /// The largest amount.
    pub most: u64,
    /// Every amount is a multiple of this.
    pub step: u64,
    /// The range in words, such as `2Gi to 192Gi`.
    pub text: String,
}

impl Bounds {
    /// Returns whether the amount lies in the range and is a multiple of the step.
    pub fn admit(&self, amount: u64) -> bool {
        (self.least..=self.most).contains(&amount) && amount.is_multiple_of(self.step)
    }
}

impl<F> Offer<F> {
    /// Offers a field with any value. `default` says what leaving it out means.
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

    /// Limits the field to these values.
    pub fn among(self, choices: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { choices: choices.into_iter().map(|choice| choice.to_string()).collect(), ..self }
    }

    /// Says whether the field cannot change once its cluster or pool exists.
    pub fn fixed(self, is_fixed: bool) -> Self {
        Self { is_fixed, ..self }
    }
}

impl Offer<PoolField> {
    /// Limits the field to the multiples of `step` from `least` to `most`.
    pub fn within(self, least: u64, most: u64, step: u64) -> Self {
        let text = format!("{} to {}", self.field.written(least), self.field.written(most));
        Self { bounds: Some(Bounds { least, most, step, text }), ..self }
    }
}
