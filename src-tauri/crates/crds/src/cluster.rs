//! The resource `Cluster`.

use jiff::Timestamp;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skerry_core::Error;
use skerry_core::lifecycle::operation::{OperationKind, OperationStatus};
use skerry_core::plan::ActionKey;
use skerry_core::provider::Node;

use crate::conditions::Conditions;
use crate::plan::PlanStatus;

/// What a cluster should be.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, CustomResource)]
#[kube(group = "skerry.dev", version = "v1", kind = "Cluster", root = "ClusterResource", namespaced)]
#[kube(status = "ClusterStatus", schema = "disabled", doc = "A Kubernetes cluster that the operator runs.")]
pub struct ClusterSpec {
    /// Whether the cluster is to be stopped, with its data kept.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopped: bool,
    /// The fields of a spec file, as they were written.
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

/// How a cluster is, and what the operator has to remember of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterStatus {
    /// The generation of the spec that this status is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready says that the cluster can be used, and Synced that it matches its spec.
    pub conditions: Conditions,
    /// The exact version of Kubernetes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The node image, where the nodes are pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The nodes, with the control plane first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Value>")]
    pub nodes: Vec<Node>,
    /// How many of the nodes are Ready, such as 2/3.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_nodes: Option<String>,
    /// What a service bills for the cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub billing: Option<String>,
    /// When the spec's ttl began to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub ttl_since: Option<Timestamp>,
    /// When the cluster is deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
    /// The plan that waits for approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanStatus>,
    /// How the cluster differs from the spec that was last applied, because someone else has changed it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<String>,
    /// Why the spec cannot be planned, with each field that is wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    pub error: Option<Error>,
    /// The running operation, or else the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation>,
    /// The spec that was last applied, as a spec file. It is written before anything is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied_spec: Option<String>,
    /// Whether the nodes of the applied spec have once been usable.
    pub provisioned: bool,
    /// Whether its add-ons have once been installed too. It is not Ready before that.
    pub completed: bool,
    /// The number of operations so far.
    pub revision: u32,
    /// The number of plans that have waited for approval so far.
    pub waited_plans: u32,
}

impl ClusterStatus {
    /// Returns whether an operation is running.
    pub fn is_working(&self) -> bool {
        self.operation.as_ref().is_some_and(|operation| operation.status == OperationStatus::Running)
    }
}

/// One plan that is being carried out, or has been.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    /// What it does: create, update, start, stop or delete.
    #[schemars(with = "String")]
    pub kind: OperationKind,
    /// Whether it is running, or else succeeded, failed, cancelled or interrupted.
    #[schemars(with = "String")]
    pub status: OperationStatus,
    /// The generation of the spec that was planned.
    pub generation: i64,
    /// The digest of its plan.
    pub digest: String,
    /// When it began.
    #[schemars(with = "String")]
    pub started_at: Timestamp,
    /// The summaries of its actions.
    pub actions: Vec<String>,
    /// What was approved, so that the operation can be finished after an interruption.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Value>")]
    pub approved: Vec<ActionKey>,
    /// The steps that have begun.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// What there was to say along the way.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// Why it did not succeed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    pub error: Option<Error>,
    /// How many operations in a row have failed for this generation.
    #[serde(default)]
    pub failures: u32,
    /// The time before which a failed operation is not tried again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub retry_at: Option<Timestamp>,
}

/// A step of an operation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// What programs know the step by.
    pub id: String,
    /// What people read.
    pub title: String,
    /// What it was last reported to be doing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Whether it has succeeded.
    pub done: bool,
}

/// The reasons of a cluster's conditions that programs act on.
pub mod reason {
    /// `Ready` holds, since the cluster is usable.
    pub const USABLE: &str = "Usable";
    /// The cluster is being created.
    pub const CREATING: &str = "Creating";
    /// The cluster is being changed.
    pub const UPDATING: &str = "Updating";
    /// The cluster is being started.
    pub const STARTING: &str = "Starting";
    /// The cluster is being stopped.
    pub const STOPPING: &str = "Stopping";
    /// The cluster is being deleted.
    pub const DELETING: &str = "Deleting";
    /// The cluster is stopped.
    pub const STOPPED: &str = "Stopped";
    /// The cluster lacks only the pod network that its spec leaves to the user.
    pub const WAITING_FOR_NETWORK: &str = "WaitingForNetwork";
    /// The cluster runs, but some part of it does not work.
    pub const DEGRADED: &str = "Degraded";
    /// The cluster's nodes have been removed by someone else.
    pub const MISSING: &str = "Missing";
    /// The cluster's service does not answer.
    pub const UNREACHABLE: &str = "Unreachable";
    /// The last operation failed, or the spec could not be planned.
    pub const FAILED: &str = "Failed";
    /// The spec has problems.
    pub const INVALID_SPEC: &str = "InvalidSpec";
    /// `Synced` holds, since there is nothing to do.
    pub const UP_TO_DATE: &str = "UpToDate";
    /// A plan waits in `status.plan`.
    pub const AWAITING_APPROVAL: &str = "AwaitingApproval";
}
