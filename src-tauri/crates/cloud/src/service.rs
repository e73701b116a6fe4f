//! What a provider has to say about its managed service. The driver does the rest.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use skerry_core::Result;
use skerry_core::provider::{Capabilities, Kubeconfig, ManagedStatus, PreflightResult, ProviderIdentity};
use skerry_core::spec::values::{Labels, Release};
use skerry_core::spec::{Cluster, NodePool, PoolField, Spec};
use url::Url;

use crate::http::{Client, Request, Response};

/// One cluster, as the service has just described it. It is not `Debug`, since `raw` may hold keys.
#[derive(Clone)]
pub struct RemoteCluster {
    /// The service's id for the cluster.
    pub handle: String,
    /// The cluster's name at the service.
    pub name: String,
    /// The exact Kubernetes version, such as `v1.35.2`, if the service tells it.
    pub version: Option<String>,
    /// The cluster's state, spec and labels.
    pub standing: ManagedStatus,
    /// The reason why Skerry cannot manage the cluster, if there is one.
    pub obstacle: Option<String>,
    /// The service's own description of the cluster.
    pub raw: Value,
}

/// A state to which a cluster is to be brought.
pub enum DesiredState<'a> {
    /// The control plane and every pool run this release.
    Release(Release),
    /// The pool exists, and has at least these fields as stated.
    Pool(&'a NodePool, &'a [PoolField]),
    /// The cluster has no pool of this name.
    NoPool(&'a str),
    /// The cluster has some labels and lacks others. Any that are not named stay as they are.
    Labels {
        /// The labels that the cluster has.
        set: Labels,
        /// The keys of the labels that it does not have.
        dropped: Vec<String>,
        /// The spec whose cluster-wide options it has too, if those are to be set.
        options: Option<&'a Spec>,
    },
    /// The cluster runs, or with `false` is stopped.
    Running(bool),
    /// The service does not report the cluster as failed.
    Sound,
}

/// Work that a service has accepted, and whose state can be polled.
pub struct AsyncOperation {
    /// The address to poll.
    pub url: Url,
    /// Whether the HTTP status of a poll tells the state, rather than its body.
    pub is_bare: bool,
}

/// The state of an [`AsyncOperation`].
pub enum OperationState {
    /// The service is still working.
    Running,
    /// The work has succeeded.
    Done,
    /// The work has failed, for this reason.
    Failed(String),
}

/// A managed Kubernetes service, as one account sees it. It reads clusters and builds requests; the
/// [`Driver`](crate::Driver) sends those that change anything, and waits for them.
#[async_trait]
pub trait ManagedService: Send + Sync {
    /// The provider's name in connections and in the names of contexts, such as `aks`.
    const NAME: &'static str;
    /// The provider's name in messages, such as `AKS`.
    const TITLE: &'static str;
    /// Whether the service can stop a cluster and start it again.
    const CAN_STOP: bool = false;
    /// Whether [`Self::terraform`] returns a configuration.
    const HAS_TERRAFORM: bool = false;
    /// A warning of what may outlive a cluster's deletion, and still be billed.
    const REMAINS: Option<&'static str> = None;
    /// The longest interval between two polls of work that takes long.
    const LONGEST_PAUSE: Duration;

    /// Returns the client through which the driver sends requests.
    fn client(&self) -> &Client;

    /// Returns the identity of the account, by which its clusters are told from those of another.
    fn place(&self) -> ProviderIdentity;

    /// Returns the releases and fields that the service offers for that spec. `existing` is the cluster that the spec
    /// is to change, if there is one.
    async fn capabilities(&self, spec: &Spec, existing: Option<&ManagedStatus>) -> Result<Capabilities>;

    /// Runs the preflight: completes the spec, and finds the problems that the offers in the capabilities cannot
    /// express.
    async fn vet(&self, cluster: &Cluster, existing: Option<&ManagedStatus>) -> Result<PreflightResult>;

    /// Says what is paid for, such as `2 nodes, with 4 cores`.
    fn billing(&self, spec: &Spec, is_stopped: bool) -> String;

    /// Returns all of the account's clusters.
    async fn list(&self) -> Result<Vec<RemoteCluster>>;

    /// Returns the cluster with that handle, or `None` if the service is sure that there is none.
    async fn get(&self, handle: &str) -> Result<Option<RemoteCluster>>;

    /// Returns the releases to which the cluster can be upgraded.
    async fn upgrades(&self, remote: &RemoteCluster) -> Result<Vec<Release>>;

    /// Returns what the user should know before they adopt the cluster.
    fn warnings(&self, _: &ManagedStatus) -> Vec<String> {
        Vec::new()
    }

    /// Returns whether the pool's machines are switched off, so that a count of 0 need not be its size.
    fn is_switched_off(&self, _: &ManagedStatus, _pool: &str) -> bool {
        false
    }

    /// Returns the cluster's handle, where that follows from the spec. The service must then refuse the create request
    /// if the cluster exists.
    fn handle_for(&self, _: &Cluster) -> Option<String> {
        None
    }

    /// Returns a digest of the credentials, where others for the same account may see other clusters.
    async fn credentials_digest(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Returns whether these credentials can confirm that the cluster was deleted.
    async fn recalls_deleting(&self, _handle: &str) -> Result<bool> {
        Ok(true)
    }

    /// Returns the request that creates the cluster. `labels` includes Skerry's own.
    async fn creation(&self, cluster: &Cluster, labels: &Labels) -> Result<Request>;

    /// Returns the new cluster's handle, from the response that accepted its create request.
    fn created_handle(&self, cluster: &Cluster, _: &Response) -> Option<String> {
        self.handle_for(cluster)
    }

    /// Returns the next request on the way to the desired state, or `None` if the cluster is in it.
    async fn next_call(&self, remote: &RemoteCluster, desired: &DesiredState) -> Result<Option<Request>>;

    /// Returns the request that deletes the cluster.
    fn deletion(&self, handle: &str) -> Request;

    /// Returns the operation that a successful response announces, if it announces one.
    fn ticket(&self, response: &Response) -> Option<AsyncOperation>;

    /// Reads the state of an operation from the response to a poll.
    fn outcome(&self, operation: &AsyncOperation, response: &Response) -> OperationState;

    /// Returns the cluster's kubeconfig, or `None` if the service has issued none yet.
    async fn kubeconfig(&self, remote: &RemoteCluster) -> Result<Option<Kubeconfig>>;

    /// Returns the request that renews the cluster's credentials, or `None` where they do not expire.
    fn renewal(&self, _handle: &str) -> Option<Request> {
        None
    }

    /// Returns a Terraform configuration that imports the cluster as it is now.
    fn terraform(&self, _: &RemoteCluster) -> Option<String> {
        None
    }
}
