//! The operator's side of the fake runtime. It answers from what it holds, never from what the operator has recorded.

use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::BoxStream;
use k8s_openapi::api::core::v1::Service;
use kube::api::{DeleteParams, Patch, PatchParams};
use kube::{Api, Client};
use serde_json::json;
use skerry_core::provider::{
    Capabilities, Change, Demand, Diagnosis, Host, Inspection, Kubeconfig, NodeUsage, Observed, Offer,
    PreflightResult, Progress, Provider, ProviderIdentity, ReleaseOffer, Step, Survey, Target,
};
use skerry_core::spec::values::Release;
use skerry_core::spec::{Field, PoolField, Spec};
use skerry_core::{Code, Error, Result};
use skerry_crds::names::{API_PORT, CLUSTER_LABEL, OPERATOR, api_service};

use super::cluster::{DEFAULT_RELEASE, FakeCluster, HOST_SIZE, stated_release};
use super::control::{FakeRuntime, Work};

const STEP_TIMEOUT: Duration = Duration::from_secs(900);
/// The file in a cluster's private folder that stands for its keys.
const KEYS: &str = "fake.json";

pub struct FakeProvider {
    runtime: FakeRuntime,
    services: Api<Service>,
    /// Every cluster's kubeconfig leads to the hub's own API server, where add-ons can really be installed.
    kubeconfig: String,
}

impl FakeProvider {
    pub fn new(hub: &Path, client: Client, namespace: &str) -> Self {
        Self {
            runtime: FakeRuntime::in_folder(hub),
            services: Api::namespaced(client, namespace),
            kubeconfig: std::fs::read_to_string(hub.join("admin.kubeconfig")).unwrap(),
        }
    }

    /// Makes the keys, the Service and the nodes, or picks up a create that was begun.
    async fn boot(&self, target: &Target, progress: &dyn Progress) -> Result<()> {
        if self.runtime.find(&target.id).is_some() {
            return Ok(());
        }
        std::fs::create_dir_all(&target.folder).unwrap();
        std::fs::write(target.folder.join(KEYS), json!({"id": target.id}).to_string()).unwrap();
        progress.persist_files().await?;

        let name = &target.cluster.name;
        let owner = json!({
            "apiVersion": "skerry.dev/v1", "kind": "Cluster", "name": name, "uid": target.id, "controller": true,
        });
        let service = Patch::Apply(json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": api_service(name), "labels": {CLUSTER_LABEL: name}, "ownerReferences": [owner]},
            "spec": {"selector": {CLUSTER_LABEL: name}, "ports": [{"name": "https", "port": API_PORT}]},
        }));
        let made = self.services.patch(&api_service(name), &PatchParams::apply(OPERATOR), &service).await;
        made.map_err(hub_error)?;
        self.runtime.save(&FakeCluster::boot(target));
        Ok(())
    }

    async fn delete(&self, target: &Target) -> Result<()> {
        self.runtime.attempt(Work::Delete, &target.cluster.name).await?;
        self.runtime.remove(&target.id);
        match self.services.delete(&api_service(&target.cluster.name), &DeleteParams::default()).await {
            Err(kube::Error::Api(status)) if status.is_not_found() => Ok(()),
            outcome => outcome.map(drop).map_err(hub_error),
        }
    }

    async fn change(&self, work: Work, target: &Target, change: &Change) -> Result<()> {
        self.runtime.attempt(work, &target.cluster.name).await?;
        let mut cluster = self.existing(target)?;
        cluster.change(&target.cluster.spec, change);
        self.runtime.save(&cluster);
        Ok(())
    }

    fn existing(&self, target: &Target) -> Result<FakeCluster> {
        self.runtime.find(&target.id).ok_or_else(|| Error::new(Code::NotFound, "The cluster has no nodes."))
    }
}

fn hub_error(error: kube::Error) -> Error {
    Error::new(Code::Provider, format!("The hub has refused: {error}."))
}

fn step(change: &Change) -> Step {
    match change {
        Change::Create => Step::new("boot", "Start the nodes"),
        Change::Delete => Step::new("delete", "Remove the nodes"),
        _ => Step::new("change", "Change the nodes"),
    }
}

#[async_trait]
impl Provider for FakeProvider {
    fn title(&self) -> &'static str {
        "Fake"
    }

    async fn place(&self) -> Result<ProviderIdentity> {
        Ok(ProviderIdentity { id: "fake".into(), endpoint: "files".into() })
    }

    async fn capabilities(&self, _: &Spec, _: Option<&Inspection>) -> Result<Capabilities> {
        use {Field::*, PoolField::*};
        let offer = |minor| ReleaseOffer { release: Release::v1(minor), obstacle: None };
        Ok(Capabilities {
            place: self.place().await?,
            releases: [35, 34, 33].map(offer).into(),
            default_release: Some(DEFAULT_RELEASE),
            fields: [Image, CreateTimeout, DrainTimeout].map(|field| Offer::new(field, "")).into(),
            pool_fields: [Count, Cores, Memory, Labels, Taints].map(|field| Offer::new(field, "")).into(),
            host: Some(Host { size: HOST_SIZE, max_nodes: 10 }),
            ..Capabilities::default()
        })
    }

    async fn diagnose(&self, _: Demand) -> Diagnosis {
        Diagnosis::default()
    }

    async fn preflight(&self, target: &Target, existing: Option<&Inspection>) -> Result<PreflightResult> {
        self.runtime.attempt(Work::Preflight, &target.cluster.name).await?;
        let unstated = existing.map_or(DEFAULT_RELEASE, |found| found.release);
        let release = stated_release(&target.cluster.spec).or(Some(unstated));
        Ok(PreflightResult { release, ..PreflightResult::default() })
    }

    async fn survey(&self, _: &[Target]) -> Result<Survey> {
        let clusters = self.runtime.clusters().iter().map(FakeCluster::observed).collect();
        Ok(Survey { place: self.place().await?, clusters })
    }

    async fn observe(&self, target: &Target) -> Result<Option<Observed>> {
        self.runtime.attempt(Work::Observe, &target.cluster.name).await?;
        Ok(self.runtime.find(&target.id).map(|cluster| cluster.observed()))
    }

    async fn inspect(&self, target: &Target, recorded: &Spec) -> Result<Inspection> {
        self.runtime.attempt(Work::Inspect, &target.cluster.name).await?;
        let nothing = || Inspection {
            name: target.cluster.name.clone(),
            release: stated_release(recorded).unwrap_or(DEFAULT_RELEASE),
            ..Inspection::default()
        };
        Ok(self.runtime.find(&target.id).map_or_else(nothing, |cluster| cluster.inspection()))
    }

    async fn usage(&self, _: &Target) -> Result<Vec<NodeUsage>> {
        Ok(Vec::new())
    }

    async fn changes(&self) -> Result<BoxStream<'static, ()>> {
        Ok(futures::stream::pending().boxed())
    }

    fn planned_steps(&self, _: &Target, changes: &[Change]) -> Vec<Step> {
        changes.iter().map(step).collect()
    }

    async fn prepare(&self, _: &Target, _: &dyn Progress) -> Result<()> {
        Ok(())
    }

    async fn perform(&self, target: &Target, changes: &[Change], progress: &dyn Progress) -> Result<()> {
        for change in changes {
            let working = async {
                match change {
                    Change::Delete => self.delete(target).await,
                    Change::Create => {
                        self.boot(target, progress).await?;
                        self.change(Work::Create, target, change).await
                    }
                    _ => self.change(Work::Update, target, change).await,
                }
            };
            progress.step(step(change), STEP_TIMEOUT, working).await?;
        }
        Ok(())
    }

    async fn explain(&self, _: &Target, _: &dyn Progress) -> Vec<String> {
        Vec::new()
    }

    fn context_name(&self, cluster: &str) -> String {
        format!("skerry-{cluster}")
    }

    /// Fails if the operator has lost the cluster's private folder. A comment tells the clusters apart.
    async fn kubeconfig(&self, target: &Target) -> Result<Kubeconfig> {
        let cluster = self.existing(target)?;
        let keys = target.folder.join(KEYS);
        std::fs::metadata(&keys).map_err(|error| Error::file("read", &keys, error))?;
        Ok(Kubeconfig { text: format!("# {}\n{}", cluster.name, self.kubeconfig), expires: None })
    }
}
