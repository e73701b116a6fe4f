//! The resource `ReadyPool`.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skerry_core::Error;
use skerry_core::lifecycle::backoff::Backoff;

use crate::conditions::Conditions;

/// How many clusters of which spec are kept ready.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, CustomResource)]
#[kube(group = "skerry.dev", version = "v1", kind = "ReadyPool", root = "ReadyPoolResource", namespaced)]
#[kube(status = "ReadyPoolStatus", schema = "disabled", doc = "Clusters that are made in advance.")]
pub struct ReadyPoolSpec {
    /// The fields of a ready pool's file, as they were written.
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

/// How full a ready pool is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ReadyPoolStatus {
    /// The generation of the spec that this status is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready says that as many members can be claimed as the spec asks for.
    pub conditions: Conditions,
    /// The members that can be claimed now.
    pub ready: u32,
    /// The members that are being created.
    pub building: u32,
    /// The members that have been claimed.
    pub claimed: u32,
    /// The claims that wait for a member.
    pub waiting: u32,
    /// What is wrong with the spec, or why the last member failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    pub error: Option<Error>,
    /// The failures that hold up the filling of the pool, and when it is tried again.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    pub backoff: Option<Backoff>,
}

/// The reasons of a ready pool's condition `Ready`.
pub mod reason {
    /// It holds, since as many members can be claimed as the spec asks for.
    pub const FILLED: &str = "Filled";
    /// Members are being created.
    pub const FILLING: &str = "Filling";
    /// `maxSize` leaves no room for all the members that are wanted.
    pub const AT_MAX_SIZE: &str = "AtMaxSize";
    /// The last member could not be made, or did not stay healthy.
    pub const MEMBER_FAILED: &str = "MemberFailed";
    /// The spec has problems.
    pub const INVALID_SPEC: &str = "InvalidSpec";
}
