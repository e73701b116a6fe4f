//! The resource `ClusterClaim`.

use jiff::Timestamp;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::conditions::Conditions;

/// A request for one member of a ready pool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(group = "skerry.dev", version = "v1", kind = "ClusterClaim", namespaced)]
#[kube(status = "ClaimStatus", schema = "disabled", doc = "One cluster out of a ready pool.")]
pub struct ClaimSpec {
    /// The name of a ReadyPool in the same namespace. Never changes.
    pub pool: String,
    /// Deleted this long after it has got its cluster. The pool's spec.cluster.ttl is both the default and the most.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ttl: Option<String>,
}

/// What has become of a claim.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimStatus {
    /// The generation of the spec that this status is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready says that the claim's cluster can be used.
    pub conditions: Conditions,
    /// The name of the claim's Cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// When the claim got its cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub claimed_at: Option<Timestamp>,
    /// When the claim and its cluster are deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
}

/// The reasons for which a claim's `Ready` does not hold. If none of them applies, it has its cluster's reason.
pub mod reason {
    /// Its pool is making members, and it waits for its turn.
    pub const WAITING_FOR_MEMBER: &str = "WaitingForMember";
    /// Its pool does not exist, and it waits for one.
    pub const POOL_NOT_FOUND: &str = "PoolNotFound";
    /// Its pool has no room for it until another claim is deleted.
    pub const POOL_AT_MAX_SIZE: &str = "PoolAtMaxSize";
    /// Its pool cannot make members.
    pub const POOL_FAILING: &str = "PoolFailing";
    /// It has a cluster, but not yet the kubeconfig.
    pub const WAITING_FOR_KUBECONFIG: &str = "WaitingForKubeconfig";
    /// The name of its Secret or its Service is that of someone else's.
    pub const NAME_TAKEN: &str = "NameTaken";
    /// The hub has refused its Secret or its Service, as a full quota does.
    pub const REFUSED: &str = "Refused";
    /// Its cluster has been deleted. It never gets another.
    pub const CLUSTER_GONE: &str = "ClusterGone";
    /// The spec has problems.
    pub const INVALID_SPEC: &str = "InvalidSpec";
}
