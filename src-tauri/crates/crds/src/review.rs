//! The resource `ClusterReview`, by which the app has the operator plan a spec without applying it.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skerry_core::Error;
use skerry_core::spec::values::Labels;

use crate::cluster::ClusterSpec;
use crate::plan::PlanStatus;

/// A spec that is to be planned. The operator answers in the status, and deletes the review after a minute.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(group = "skerry.dev", version = "v1", kind = "ClusterReview", namespaced)]
#[kube(status = "ReviewStatus", schema = "disabled", doc = "A request for a plan, which changes nothing.")]
pub struct ReviewSpec {
    /// The name of the Cluster, which need not exist.
    pub cluster: String,
    /// The labels that it would have.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// The spec that it would have.
    #[serde(default)]
    #[schemars(with = "Value")]
    pub spec: ClusterSpec,
}

/// The operator's answer to a review: a plan, or the error that prevents one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ReviewStatus {
    /// The plan. It has the id of the cluster's waiting plan if it is that one, and else its digest as its id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanStatus>,
    /// Why there is no plan, with each field that is wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    pub error: Option<Error>,
}
