//! Finds out whether a hub has an operator of the right version, and whether the user may use it.

use std::time::Duration;

use futures::future::try_join_all;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use kube::api::PostParams;
use serde_json::Value;
use skerry_core::error::LogError;
use skerry_core::spec::file::API_VERSION;
use skerry_core::text::{listed, printable, quoted};
use skerry_core::{Code, Error, Result};
use skerry_crds::review::ReviewSpec;
use skerry_crds::settings::{self, HubSettings, PROTOCOL};

use crate::client::Hub;

const PROBE_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_LISTED_PERMISSIONS: usize = 4;

/// An API group, a resource in it, and the verbs that are needed on that.
pub type Rule = (&'static str, &'static str, &'static [&'static str]);

/// What it takes to reach the API server of a cluster.
pub const TUNNEL_RULES: &[Rule] = &[
    ("", "secrets", &["get"]),
    ("", "services", &["get"]),
    ("discovery.k8s.io", "endpointslices", &["list"]),
    ("", "pods/portforward", &["get", "create"]),
];

const RESOURCE_RULES: &[Rule] = &[
    ("skerry.dev", "clusters", &["create", "get", "list", "watch", "update", "patch", "delete"]),
    ("skerry.dev", "clusterclaims", &["create", "get", "list", "watch", "patch", "delete"]),
    ("skerry.dev", "readypools", &["create", "get", "list", "watch", "update", "delete"]),
    ("skerry.dev", "clusterreviews", &["create", "get", "watch", "delete"]),
    ("", "configmaps", &["create", "list", "patch", "delete"]),
];

impl Hub {
    /// Checks the operator's version, the user's permissions and that the operator answers. Returns what it found.
    pub async fn test(&self) -> Result<String> {
        let settings = self.settings().await?;
        self.require_permissions(&[RESOURCE_RULES, TUNNEL_RULES].concat()).await?;
        let probe = ReviewSpec { cluster: "connection-test".into(), ..ReviewSpec::default() };
        self.answer_to(probe, None, PROBE_TIMEOUT).await?;
        let user = self.user().await.map(|user| format!(" for {user}")).unwrap_or_default();
        Ok(printable(&format!("Skerry {} serves the namespace {}{user}.", settings.version, self.namespace)))
    }

    /// Returns the hub's settings. It fails unless an operator that this Skerry can work with serves the namespace.
    pub(crate) async fn settings(&self) -> Result<HubSettings> {
        let Self { name, namespace, .. } = self;
        let text = match self.get::<ConfigMap>(settings::CONFIG_MAP).await {
            Ok(Some(found)) => found.data.unwrap_or_default().remove(settings::KEY).unwrap_or_default(),
            Ok(None) => {
                self.require_definitions().await?;
                let message = format!("The operator on {name} does not serve the namespace {namespace}.");
                return Err(Error::new(Code::EngineUnsupported, message).remedy(
                    "Give the connection another with namespace=NAME, or have it added to the chart's `namespaces`.",
                ));
            }
            // Without the chart there is no role to ask for.
            Err(error) if error.code == Code::Denied => {
                return self.require_definitions().await.and(Err(error));
            }
            Err(error) => return Err(error),
        };
        // The version is read by itself, since another one may have changed the rest.
        let stated: Value = serde_json::from_str(&text).unwrap_or_default();
        let protocol = stated["protocol"].as_u64().unwrap_or_default();
        serde_json::from_str(&text).ok().filter(|_| protocol == u64::from(PROTOCOL)).ok_or_else(|| {
            let theirs = quoted(stated["version"].as_str().unwrap_or("unknown"));
            let own = env!("CARGO_PKG_VERSION");
            let remedy = if protocol > u64::from(PROTOCOL) {
                "Update Skerry on this computer.".into()
            } else {
                format!("Ask its administrator to upgrade the chart to {own}.")
            };
            let message =
                format!("The hub {name} runs Skerry {theirs}, with which Skerry {own} cannot work.");
            Error::new(Code::EngineUnsupported, message).remedy(remedy)
        })
    }

    async fn require_definitions(&self) -> Result<()> {
        let client = self.client().await?;
        match self.ask("discover", API_VERSION, client.list_api_group_resources(API_VERSION)).await {
            Err(error) if error.code == Code::NotFound => Err(Error::new(
                Code::EngineUnsupported,
                format!("Skerry's operator is not installed on {}.", self.name),
            )
            .remedy("Check the context, or have the chart skerry-operator installed there with Helm.")),
            _ => Ok(()),
        }
    }

    /// Fails with those of the permissions that the user lacks.
    pub(crate) async fn require_permissions(&self, rules: &[Rule]) -> Result<()> {
        let mut checks = Vec::new();
        for (group, resource, verbs) in rules {
            for verb in *verbs {
                checks.push(self.lacking(group, resource, verb));
            }
        }
        let lacking: Vec<_> = try_join_all(checks).await?.into_iter().flatten().collect();
        match lacking.split_at_checked(MAX_LISTED_PERMISSIONS) {
            _ if lacking.is_empty() => Ok(()),
            Some((first, rest @ [_, ..])) => {
                Err(self.forbidden(&format!("{} and {} more", listed(first), rest.len())))
            }
            _ => Err(self.forbidden(&listed(&lacking))),
        }
    }

    /// Returns the permission in words, if the user lacks it.
    async fn lacking(&self, group: &str, resource: &str, verb: &str) -> Result<Option<String>> {
        let mut parts = resource.split('/').map(String::from);
        let attributes = ResourceAttributes {
            namespace: Some(self.namespace.clone()),
            group: Some(group.into()),
            resource: parts.next(),
            subresource: parts.next(),
            verb: Some(verb.into()),
            ..ResourceAttributes::default()
        };
        let spec =
            SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
        let question = SelfSubjectAccessReview { spec, ..Default::default() };
        let api = Api::all(self.client().await?);
        let answer = self
            .ask("create", "selfsubjectaccessreviews", api.create(&PostParams::default(), &question))
            .await?;
        Ok((!answer.status.is_some_and(|status| status.allowed)).then(|| format!("{verb} {resource}")))
    }

    /// Returns the name by which the hub knows the user. Kubernetes before 1.28 does not say.
    pub(crate) async fn user(&self) -> Option<String> {
        let api = Api::all(self.client().await.ok()?);
        let answer = self
            .ask(
                "create",
                "selfsubjectreviews",
                api.create(&PostParams::default(), &SelfSubjectReview::default()),
            )
            .await;
        answer.or_debug("asking a hub for the user's name")?.status?.user_info?.username
    }
}
