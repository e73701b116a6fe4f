//! Clusters that are made in advance, to be claimed.

use serde::{Deserialize, Serialize};
use specta::Type;

use super::model::{Cluster, Spec};

/// A ready pool can keep this many clusters unclaimed.
pub const MAX_READY_POOL_SIZE: u32 = 20;
/// A ready pool's `maxSize` can be this high.
pub(crate) const MAX_READY_POOL_MEMBERS: u32 = 1000;

/// A number of identical clusters that are kept ready, so that a claim gets one at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ReadyPool {
    /// The pool's name, and the labels and spec of each member.
    pub member: Cluster,
    /// How many members are kept unclaimed.
    pub size: u32,
    /// The most members, claimed ones included. Without it, there can be as many as the host holds.
    pub max_size: Option<u32>,
    /// Where the pool's connection led when the pool was saved.
    pub endpoint: String,
}

impl ReadyPool {
    /// Returns the pool's name.
    pub fn name(&self) -> &str {
        &self.member.name
    }

    /// Returns whether a cluster of that spec could be a member. A lifetime runs from the claim, so it makes no
    /// difference.
    pub fn makes(&self, spec: &Spec) -> bool {
        let comparable =
            |spec: &Spec| Spec { ttl: None, connection: Some(spec.connection().into()), ..spec.clone() };
        comparable(&self.member.spec) == comparable(spec)
    }
}
