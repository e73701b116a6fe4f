//! The `Provider` that runs clusters in one namespace of a hub.

use std::sync::Arc;

use async_trait::async_trait;
use futures::stream::BoxStream;
use kube::Client;
use skerry_core::provider::{
    Capabilities, Change, Demand, Diagnosis, Inspection, Kubeconfig, NodeUsage, Progress, Provider,
    ProviderIdentity, Survey, Target,
};
use skerry_core::spec::Spec;
use skerry_core::{Code, Error, Result};
use skerry_crds::settings::HubSettings;

/// The provider that runs each node of a cluster as a pod of the hub.
pub struct PodsProvider {
    namespace: String,
}

impl PodsProvider {
    /// Creates the provider for the clusters of one namespace.
    pub fn new(_client: Client, namespace: &str, _settings: Arc<HubSettings>) -> Self {
        Self { namespace: namespace.into() }
    }
}

fn unsupported<T>() -> Result<T> {
    Err(Error::new(Code::EngineUnsupported, "Nodes cannot run as pods yet."))
}

#[async_trait]
impl Provider for PodsProvider {
    fn title(&self) -> &'static str {
        "the hub"
    }

    async fn place(&self) -> Result<ProviderIdentity> {
        Ok(ProviderIdentity { id: self.namespace.clone(), endpoint: self.namespace.clone() })
    }

    async fn capabilities(&self, _: &Spec, _: Option<&Inspection>) -> Result<Capabilities> {
        unsupported()
    }

    async fn diagnose(&self, _: Demand) -> Diagnosis {
        Diagnosis::default()
    }

    async fn survey(&self, _: &[Target]) -> Result<Survey> {
        unsupported()
    }

    async fn inspect(&self, _: &Target, _: &Spec) -> Result<Inspection> {
        unsupported()
    }

    async fn usage(&self, _: &Target) -> Result<Vec<NodeUsage>> {
        unsupported()
    }

    async fn changes(&self) -> Result<BoxStream<'static, ()>> {
        unsupported()
    }

    async fn prepare(&self, _: &Target, _: &dyn Progress) -> Result<()> {
        unsupported()
    }

    async fn perform(&self, _: &Target, _: &[Change], _: &dyn Progress) -> Result<()> {
        unsupported()
    }

    async fn explain(&self, _: &Target, _: &dyn Progress) -> Vec<String> {
        Vec::new()
    }

    fn context_name(&self, cluster: &str) -> String {
        skerry_node::topology::context_name(cluster)
    }

    async fn kubeconfig(&self, _: &Target) -> Result<Kubeconfig> {
        unsupported()
    }
}
