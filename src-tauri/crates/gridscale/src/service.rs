//! gridscale as a `ManagedService`: it reads clusters, and builds the requests that change them.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use skerry_cloud::{
    AsyncOperation, Client, DesiredState, ManagedService, Method, OperationState, RemoteCluster, Request,
    Response,
};
use skerry_core::error::LogError;
use skerry_core::provider::{Capabilities, Kubeconfig, ManagedStatus, PreflightResult, ProviderIdentity};
use skerry_core::spec::values::{ByteSize, Labels, Release, label_texts};
use skerry_core::spec::{Cluster, NodePool, Spec};
use skerry_core::text::counted;
use skerry_core::{Code, Error, Result};

use crate::api::{self, Api};
use crate::resources::{clusters, parameters};
use crate::{rules, terraform};

/// One gridscale account.
pub struct Gridscale {
    pub api: Api,
}

impl Gridscale {
    /// Reads the clusters among these platform services, with the templates that they use.
    async fn describe(&self, services: Vec<(String, Value)>) -> Result<Vec<RemoteCluster>> {
        let used = services.iter().filter_map(|(_, service)| service["service_template_uuid"].as_str());
        let templates = self.api.templates(&used.collect::<Vec<_>>()).await?;
        Ok(services.into_iter().filter_map(|(id, service)| clusters::read(id, service, &templates)).collect())
    }
}

fn release_not_offered(release: Option<Release>) -> Error {
    let release = release.map_or("a release".into(), |release| release.to_string());
    Error::new(Code::Provider, format!("gridscale no longer offers {release} for this cluster."))
        .remedy("Plan again.")
}

#[async_trait]
impl ManagedService for Gridscale {
    const NAME: &'static str = "gridscale";
    const TITLE: &'static str = api::TITLE;
    const HAS_TERRAFORM: bool = true;
    const REMAINS: Option<&'static str> = Some(
        "The storages and load balancers that it made may outlive it, and be billed. Look for them in gridscale's panel.",
    );
    const LONGEST_PAUSE: Duration = Duration::from_secs(3);

    fn client(&self) -> &Client {
        &self.api.client
    }

    fn place(&self) -> ProviderIdentity {
        let endpoint = self.api.client.address.to_string();
        ProviderIdentity { id: format!("{endpoint} {}", self.api.user()), endpoint }
    }

    async fn capabilities(&self, spec: &Spec, existing: Option<&ManagedStatus>) -> Result<Capabilities> {
        Ok(rules::capabilities(&*self.api.templates(&[]).await?, spec, existing))
    }

    async fn vet(&self, cluster: &Cluster, existing: Option<&ManagedStatus>) -> Result<PreflightResult> {
        Ok(rules::preflight(&*self.api.templates(&[]).await?, &cluster.spec, existing))
    }

    fn billing(&self, spec: &Spec, _: bool) -> String {
        let total = |of: fn(&NodePool) -> Option<u64>| {
            let each =
                spec.node_pools.iter().map(|pool| of(pool).unwrap_or(0).saturating_mul(pool.count.into()));
            each.fold(0, u64::saturating_add)
        };
        let max_count = |pool: &NodePool| pool.count_range().map_or(pool.count, |(_, max)| max);
        let growth = match spec.node_pools.iter().map(max_count).fold(0, u32::saturating_add) {
            max if max > spec.worker_count() => format!(", and up to {max} nodes as it is autoscaled"),
            _ => String::new(),
        };
        format!(
            "{}, with {}, {} of memory and {} of storage{}{growth}",
            counted(spec.worker_count(), "node"),
            counted(total(|pool| Some(pool.cores?.0.into())) / 1000, "core"),
            ByteSize(total(|pool| Some(pool.memory?.0))).rounded(),
            ByteSize(total(|pool| Some(pool.storage?.0))).rounded(),
            if spec.worker_count() > 1 { " in all" } else { "" },
        )
    }

    async fn list(&self) -> Result<Vec<RemoteCluster>> {
        self.describe(self.api.list(&["objects", "paas", "services"], "paas_services").await?).await
    }

    async fn get(&self, handle: &str) -> Result<Option<RemoteCluster>> {
        let Some(mut body) = self.client().find(self.api.cluster_url(handle, &[])).await? else {
            return Ok(None);
        };
        match body["paas_service"].take() {
            service if service.is_object() => Ok(self.describe(vec![(handle.into(), service)]).await?.pop()),
            _ => Err(self.client().unexpected_response("no service")),
        }
    }

    async fn upgrades(&self, remote: &RemoteCluster) -> Result<Vec<Release>> {
        Ok(self.api.templates(&[]).await?.upgrades(clusters::template_id(&remote.standing)))
    }

    /// Returns the token's digest, since a token belongs to one project and the API does not say which.
    async fn credentials_digest(&self) -> Result<Option<String>> {
        self.api.token_digest().await.map(Some)
    }

    async fn recalls_deleting(&self, handle: &str) -> Result<bool> {
        let deleted = self.api.list(&["objects", "deleted", "paas_services"], "deleted_paas_services").await;
        Ok(deleted
            .or_debug("listing deleted clusters")
            .is_some_and(|deleted| deleted.iter().any(|(id, _)| id == handle)))
    }

    async fn creation(&self, Cluster { name, spec, .. }: &Cluster, labels: &Labels) -> Result<Request> {
        let templates = self.api.templates(&[]).await?;
        let template = spec
            .release
            .and_then(|release| templates.newest_of(release))
            .ok_or_else(|| release_not_offered(spec.release))?;
        let url = self.client().address.url(&["objects", "paas", "services"]);
        Ok(Request::new(Method::POST, url).with_json(json!({
            "name": name,
            "paas_service_template_uuid": template.id,
            "labels": label_texts(labels),
            "parameters": parameters::for_creation(spec, &template.schema),
        })))
    }

    fn created_handle(&self, _: &Cluster, response: &Response) -> Option<String> {
        ["paas_service_uuid", "object_uuid"]
            .iter()
            .find_map(|key| response.body[key].as_str())
            .map(String::from)
    }

    /// Returns a PATCH that carries all parameters, since those left out may be reset.
    async fn next_call(&self, remote: &RemoteCluster, desired: &DesiredState) -> Result<Option<Request>> {
        let templates = self.api.templates(&[]).await?;
        let status = &remote.standing;
        let current = templates
            .get(clusters::template_id(status))
            .ok_or_else(|| release_not_offered(status.spec.release))?;
        let before = json!({"parameters": clusters::parameters(status)});
        let mut body = before.clone();
        let parameters = &mut body["parameters"];
        match desired {
            DesiredState::Release(release) if current.release != *release => {
                let next = *templates
                    .route(current, *release)
                    .first()
                    .ok_or_else(|| release_not_offered(Some(*release)))?;
                *parameters = parameters::carried_over(parameters, &current.schema, &next.schema);
                body["service_template_uuid"] = json!(next.id);
            }
            DesiredState::Pool(pool, fields) => {
                parameters::set_pool(parameters, pool, fields, &current.schema)
            }
            DesiredState::NoPool(name) => parameters::retain_pools(parameters, |other| other != *name),
            DesiredState::Labels { set, dropped, options } => {
                if let Some(spec) = options {
                    parameters::set_options(parameters, spec);
                }
                if let Some(labels) = clusters::updated_labels(&remote.raw, set, dropped) {
                    body["labels"] = json!(labels);
                }
            }
            // gridscale has no repair, so an update that changes nothing makes it try again.
            DesiredState::Sound => body["name"] = json!(remote.name),
            DesiredState::Release(_) | DesiredState::Running(_) => {}
        }
        Ok((body != before)
            .then(|| Request::new(Method::PATCH, self.api.cluster_url(&remote.handle, &[])).with_json(body)))
    }

    fn deletion(&self, handle: &str) -> Request {
        Request::new(Method::DELETE, self.api.cluster_url(handle, &[]))
    }

    fn ticket(&self, response: &Response) -> Option<AsyncOperation> {
        let id = response.body["request_uuid"].as_str().or(response.header("x-request-id"))?;
        Some(AsyncOperation { url: self.client().address.url(&["requests", id]), is_bare: false })
    }

    fn outcome(&self, _: &AsyncOperation, response: &Response) -> OperationState {
        let request =
            response.body.as_object().and_then(|by_id| by_id.values().next()).unwrap_or(&Value::Null);
        match (request["status"].as_str(), api::reason(request["message"].as_str().unwrap_or_default())) {
            (Some("done"), _) => OperationState::Done,
            (Some("failed"), reason) if ["", "Failure"].contains(&reason.as_str()) => {
                OperationState::Failed("it gave no reason".into())
            }
            (Some("failed"), reason) => OperationState::Failed(reason),
            _ => OperationState::Running,
        }
    }

    async fn kubeconfig(&self, remote: &RemoteCluster) -> Result<Option<Kubeconfig>> {
        Ok(clusters::kubeconfig(&remote.raw))
    }

    fn renewal(&self, handle: &str) -> Option<Request> {
        Some(
            Request::new(Method::PATCH, self.api.cluster_url(handle, &["renew_credentials"]))
                .with_json(json!({})),
        )
    }

    fn terraform(&self, remote: &RemoteCluster) -> Option<String> {
        Some(terraform::configuration(remote))
    }
}
