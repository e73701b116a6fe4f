//! AKS as a `ManagedService`: it reads clusters, and builds the requests that change them.

use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use skerry_cloud::{
    AsyncOperation, Client, DesiredState, ManagedService, Method, OperationState, RemoteCluster, Request,
    Response,
};
use skerry_core::error::LogError;
use skerry_core::provider::{Capabilities, Kubeconfig, ManagedStatus, PreflightResult, ProviderIdentity};
use skerry_core::spec::values::{Labels, Release};
use skerry_core::spec::{AksOptions, Cluster, NodePool, Spec};
use skerry_core::text::listed;
use skerry_core::{Problem, Result};

use crate::api::{self, Api};
use crate::resources::versions::{self, Versions};
use crate::resources::{clusters, state};
use crate::{kubelogin, requests, rules};

/// One Azure subscription.
pub struct Aks {
    pub api: Api,
    /// The connection's location and resource group, for specs that state none.
    pub defaults: AksOptions,
}

impl Aks {
    /// Returns the spec's options, completed from the existing cluster or else from the connection.
    fn options(&self, spec: &Spec, existing: Option<&ManagedStatus>) -> AksOptions {
        rules::options(&spec.aks, existing.map_or(&self.defaults, |status| &status.spec.aks))
    }
}

/// Says which program is missing here for signing in to the cluster, if one is.
fn missing_login_program(status: &ManagedStatus) -> Option<String> {
    if clusters::has_entra_id(status) { kubelogin::missing_program() } else { None }
}

#[async_trait]
impl ManagedService for Aks {
    const NAME: &'static str = "aks";
    const TITLE: &'static str = api::TITLE;
    const CAN_STOP: bool = true;
    const LONGEST_PAUSE: Duration = Duration::from_secs(10);

    fn client(&self) -> &Client {
        &self.api.client
    }

    fn place(&self) -> ProviderIdentity {
        let endpoint = format!("{}/subscriptions/{}", self.api.client.address, self.api.subscription);
        ProviderIdentity { id: endpoint.to_lowercase(), endpoint }
    }

    async fn capabilities(&self, spec: &Spec, existing: Option<&ManagedStatus>) -> Result<Capabilities> {
        let versions = self.api.versions(&self.options(spec, existing)).await?;
        Ok(rules::capabilities(&versions, &self.defaults, spec, existing))
    }

    async fn vet(&self, cluster: &Cluster, existing: Option<&ManagedStatus>) -> Result<PreflightResult> {
        let options = self.options(&cluster.spec, existing);
        let versions = self.api.versions(&options).await?;
        let mut result = rules::preflight(cluster, existing, options, &versions);
        if versions.are_hidden && existing.is_none() {
            result.warnings.push(format!(
                "Listing AKS's releases takes the Reader role on the subscription {}. \
                 Without it, AKS checks the location and the release only at the create, and chooses a release if none is stated.",
                self.api.subscription
            ));
        }
        if let Some(status) = existing {
            match missing_login_program(status) {
                // Add-ons are all that Skerry itself enters the cluster for.
                Some(message) if !cluster.spec.addons.is_empty() => {
                    result.problems.push(Problem::new("spec.addons", message, kubelogin::REMEDY));
                }
                _ => result.warnings.extend(self.warnings(status)),
            }
        }
        Ok(result)
    }

    fn billing(&self, spec: &Spec, is_stopped: bool) -> String {
        let of_pool = |pool: &NodePool| {
            let machine = pool.machine_type.as_deref().unwrap_or("machines");
            match pool.count_range() {
                Some((min, max)) => format!("{min} to {max} × {machine}"),
                None => format!("{} × {machine}", pool.count),
            }
        };
        if is_stopped {
            return "its volumes and addresses, but no machines".into();
        }
        format!("{}, with their disks and a load balancer", listed(spec.node_pools.iter().map(of_pool)))
    }

    async fn list(&self) -> Result<Vec<RemoteCluster>> {
        let listed = self.api.clusters(self.defaults.resource_group.as_deref().unwrap_or_default()).await?;
        Ok(listed.iter().filter_map(clusters::read).collect())
    }

    async fn get(&self, handle: &str) -> Result<Option<RemoteCluster>> {
        let Some(cluster) = self.client().find(self.api.cluster_url(handle, &[])).await? else {
            return Ok(None);
        };
        clusters::read(&cluster).map(Some).ok_or_else(|| self.client().unexpected_response("no cluster"))
    }

    /// Never fails, since a stop or a delete inspects the cluster too, and must not fail for want of these lists.
    async fn upgrades(&self, remote: &RemoteCluster) -> Result<Vec<Release>> {
        let spec = &remote.standing.spec;
        let request =
            Request::new(Method::GET, self.api.cluster_url(&remote.handle, &["upgradeProfiles", "default"]));
        let profile = self
            .client()
            .fetch(&request)
            .await
            .or_debug("reading a cluster's upgrade profile")
            .unwrap_or_default();
        let versions = self
            .api
            .versions(&spec.aks)
            .await
            .or_debug("listing a location's releases")
            .unwrap_or(Versions::HIDDEN.into());
        let mut upgrades = versions::in_profile(&profile, spec.release)
            .unwrap_or_else(|| versions.upgrades(remote.version.as_deref().unwrap_or_default()));
        if remote.raw["properties"]["supportPlan"] != "AKSLongTermSupport" {
            upgrades.retain(|release| !versions.has_blocker(*release));
        }
        Ok(upgrades)
    }

    fn warnings(&self, status: &ManagedStatus) -> Vec<String> {
        let missing = missing_login_program(status);
        missing.map(|message| format!("{message} {}", kubelogin::REMEDY)).into_iter().collect()
    }

    fn is_switched_off(&self, status: &ManagedStatus, pool: &str) -> bool {
        state::is_off(&status.state) || state::is_stopped(clusters::profile_of(status, pool))
    }

    fn handle_for(&self, cluster: &Cluster) -> Option<String> {
        Some(format!("{}/{}", cluster.spec.aks.resource_group.as_ref()?, cluster.name))
    }

    async fn creation(&self, cluster: &Cluster, labels: &Labels) -> Result<Request> {
        self.api.ensure_group(&cluster.spec.aks).await?;
        Ok(requests::creation(
            self.api.cluster_url(&self.handle_for(cluster).unwrap_or_default(), &[]),
            cluster,
            labels,
        ))
    }

    async fn next_call(&self, remote: &RemoteCluster, desired: &DesiredState) -> Result<Option<Request>> {
        requests::next_request(&self.api, remote, desired).await
    }

    fn deletion(&self, handle: &str) -> Request {
        Request::new(Method::DELETE, self.api.cluster_url(handle, &[]))
    }

    /// Ignores a link to another host, so that the cluster itself is watched instead.
    fn ticket(&self, response: &Response) -> Option<AsyncOperation> {
        [("azure-asyncoperation", false), ("location", true)].into_iter().find_map(|(header, is_bare)| {
            let link = response.header(header)?;
            let url =
                self.client().address.resolve_link(link).or_log("following the link to an operation")?;
            Some(AsyncOperation { url, is_bare })
        })
    }

    /// Goes by the status alone, since an operation that succeeded may carry an error.
    fn outcome(&self, operation: &AsyncOperation, response: &Response) -> OperationState {
        if operation.is_bare && response.status != 202 {
            return OperationState::Done;
        }
        match response.body["status"].as_str().unwrap_or_default().to_lowercase().as_str() {
            "succeeded" => OperationState::Done,
            word @ ("failed" | "canceled") => {
                let reason = api::reason(&response.body);
                OperationState::Failed(if reason.is_empty() { format!("it ended as {word}") } else { reason })
            }
            _ => OperationState::Running,
        }
    }

    async fn kubeconfig(&self, remote: &RemoteCluster) -> Result<Option<Kubeconfig>> {
        let request =
            Request::new(Method::POST, self.api.cluster_url(&remote.handle, &["listClusterUserCredential"]));
        let body = self.client().fetch(&request).await?;
        let encoded = body["kubeconfigs"][0]["value"].as_str().unwrap_or_default();
        let text = base64::prelude::BASE64_STANDARD
            .decode(encoded)
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok());
        if text.is_none() {
            tracing::warn!(cluster = remote.name, "AKS sent a kubeconfig that cannot be decoded");
        }
        let text = text.filter(|text| !text.is_empty()).map(kubelogin::without_prompt);
        Ok(text.map(|text| Kubeconfig { text, expires: None }))
    }
}
