//! The `Provider` that runs clusters on a Docker engine.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use async_trait::async_trait;
use bollard::query_parameters::EventsOptions;
use futures::StreamExt;
use futures::stream::BoxStream;
use skerry_core::error::LogError;
use skerry_core::plan::Change;
use skerry_core::provider::{
    Capabilities, Demand, Diagnosis, Host, ImageOffer, Inspection, InternalEndpoint, Kubeconfig, NodeUsage,
    Observed, Offer, PreflightResult, Progress, Provider, ProviderIdentity, Registry, ReleaseOffer, Step,
    Survey, Target,
};
use skerry_core::spec::values::{ByteSize, Cores, MIB, NodeSize};
use skerry_core::spec::{Field, PoolField, Spec};
use skerry_core::{Problem, Result};
use skerry_files::ClusterFiles;
use skerry_node::files::containerd;
use skerry_node::health::logs;
use skerry_node::operations;
use skerry_node::state::ClusterState;
use skerry_node::{kubeadm, topology};

use crate::client::daemon::Daemon;
use crate::client::endpoint;
use crate::clusters::{inspect, kind, survey, teardown};
use crate::config::Config;
use crate::containers::inventory::Owner;
use crate::images::{catalog, choice, load, local};
use crate::labels;
use crate::network::{bridge, registry};
use crate::preflight::{checks, doctor, mounts, name_clash};
use crate::runtime::DockerRuntime;

/// Below this, the kubelet and the system pods leave no room for anything else.
const SMALLEST_NODE: NodeSize = NodeSize { cores: Cores(250), memory: ByteSize(256 * MIB) };

/// The warnings and the problems that a spec's patches have on any engine.
pub fn review_patches(spec: &Spec) -> (Vec<String>, Vec<Problem>) {
    let mut review = kubeadm::review(spec);
    review.problems.extend(containerd::config(None, &spec.docker).err());
    (review.warnings, review.problems)
}

/// Unless it is given an endpoint, it finds the engine anew for each job, and so follows a change of the Docker context.
pub struct DockerProvider {
    home: String,
    endpoint: Option<String>,
    config: Arc<Config>,
}

impl DockerProvider {
    /// `home` is the id that labels this home's resources.
    pub fn new(home: impl Into<String>, endpoint: Option<String>) -> Self {
        Self { home: home.into(), endpoint, config: Arc::new(Config::from_environment()) }
    }

    async fn daemon(&self) -> Result<Daemon> {
        match self.endpoint.clone() {
            Some(address) => {
                Daemon::connect_to(&endpoint::Endpoint { address, chosen_by: None }, &self.config).await
            }
            None => Daemon::connect(&self.config).await,
        }
    }

    /// `diagnose`, and whether a node image can be had. A plan leaves that out, since its spec may name another image.
    pub async fn diagnose_with_image(&self, demand: Demand) -> Diagnosis {
        let daemon = self.daemon().await;
        let image = async { doctor::node_image(daemon.as_ref().ok()?, demand.release).await };
        let (mut diagnosis, image) = tokio::join!(doctor::diagnose(daemon.clone(), demand), image);
        diagnosis.findings.extend(image);
        diagnosis
    }

    /// Returns the engine's images that could be loaded into nodes, newest first.
    pub async fn loadable_images(&self) -> Result<Vec<String>> {
        load::candidates(&self.daemon().await?).await
    }

    /// Returns the local registries on the engine, whichever home made them.
    pub async fn registries(&self) -> Result<Vec<Registry>> {
        registry::list(&self.daemon().await?).await
    }

    /// Deletes the local registry on a port, with the images in it.
    pub async fn delete_registry(&self, port: u16) -> Result<()> {
        registry::delete(&self.daemon().await?, port).await
    }

    async fn runtime(&self, target: &Target) -> Result<DockerRuntime> {
        Ok(DockerRuntime { daemon: self.daemon().await?, owner: self.owner(target) })
    }

    fn owner(&self, target: &Target) -> Owner {
        Owner { home: self.home.clone(), id: target.id.clone(), name: target.cluster.name.clone() }
    }
}

#[async_trait]
impl Provider for DockerProvider {
    fn title(&self) -> &'static str {
        "Docker"
    }

    async fn place(&self) -> Result<ProviderIdentity> {
        Ok(self.daemon().await?.info.place())
    }

    async fn capabilities(&self, _: &Spec, _: Option<&Inspection>) -> Result<Capabilities> {
        let daemon = self.daemon().await?;
        let info = &daemon.info;
        let local = local::list(&daemon).await?;
        let pinned = catalog::PINNED.iter().map(|pinned| pinned.release);
        let releases: BTreeSet<_> = pinned.chain(local.iter().map(|(_, release)| *release)).collect();
        let offer = |release| ReleaseOffer { release, obstacle: catalog::obstacle(release, info) };
        let (least, size) = (SMALLEST_NODE, info.host_size());
        Ok(Capabilities {
            place: info.place(),
            releases: releases.into_iter().rev().map(offer).collect(),
            default_release: catalog::newest_runnable(info).map(|pinned| pinned.release),
            images: local.into_iter().map(|(reference, release)| ImageOffer { reference, release }).collect(),
            fields: vec![
                Offer::new(Field::Image, "the release’s"),
                Offer::new(Field::CreateTimeout, "15m"),
                Offer::new(Field::DrainTimeout, "1m"),
            ],
            pool_fields: vec![
                Offer::new(PoolField::Count, 1),
                Offer::new(PoolField::Cores, "no limit").within(least.cores.0.into(), size.cores.0.into(), 1),
                Offer::new(PoolField::Memory, "no limit").within(least.memory.0, size.memory.0, 1),
                Offer::new(PoolField::Labels, ""),
                Offer::new(PoolField::Taints, ""),
            ],
            has_docker_options: true,
            max_pools: None,
            host: Some(Host { size, max_nodes: topology::MAX_NODES.into() }),
        })
    }

    async fn diagnose(&self, demand: Demand) -> Diagnosis {
        doctor::diagnose(self.daemon().await, demand).await
    }

    async fn preflight(&self, target: &Target, existing: Option<&Inspection>) -> Result<PreflightResult> {
        bridge::ranges(&self.config)?;
        let (daemon, owner) = (self.daemon().await?, self.owner(target));
        let (mut vetting, clash) = tokio::try_join!(
            choice::vet(&daemon, &target.cluster.spec, existing),
            name_clash::find(&daemon, &owner, target)
        )?;
        vetting.problems.extend(clash);
        let is_new = existing.is_none_or(|found| found.control_plane().is_none());
        mounts::vet(&daemon.info, &target.cluster, existing, &mut vetting);
        checks::add(&daemon, &owner, &target.cluster.spec, is_new, &mut vetting).await?;
        Ok(vetting)
    }

    async fn survey(&self, known: &[Target]) -> Result<Survey> {
        survey::run(&self.daemon().await?, &self.home, known).await
    }

    async fn observe(&self, target: &Target) -> Result<Option<Observed>> {
        match skerry_node::inspect::observe_if_healthy(target).await {
            Some(observed) => Ok(Some(observed)),
            None => Ok(self
                .survey(std::slice::from_ref(target))
                .await?
                .clusters
                .into_iter()
                .find(|it| it.id == target.id)),
        }
    }

    fn pin(&self, spec: &mut Spec) {
        spec.docker.image = choice::named(&self.config, spec);
    }

    async fn inspect(&self, target: &Target, recorded: &Spec) -> Result<Inspection> {
        inspect::inspect(&self.runtime(target).await?, target, recorded).await
    }

    async fn usage(&self, target: &Target) -> Result<Vec<NodeUsage>> {
        inspect::usage(&self.runtime(target).await?, target).await
    }

    async fn changes(&self) -> Result<BoxStream<'static, ()>> {
        let events =
            ["create", "start", "die", "destroy", "pause", "unpause", "update"].map(String::from).into();
        // kind's clusters are listed too, so a change to any node counts.
        let ours = vec![labels::KIND_CLUSTER.into()];
        let filters = Some(HashMap::from([("event".into(), events), ("label".into(), ours)]));
        let events =
            self.daemon().await?.docker.events(Some(EventsOptions { filters, ..EventsOptions::default() }));
        Ok(events.take_while(|event| std::future::ready(event.is_ok())).map(drop).boxed())
    }

    fn planned_steps(&self, target: &Target, changes: &[Change]) -> Vec<Step> {
        match changes {
            [Change::Create] => operations::create_steps(&target.cluster.spec),
            [Change::Delete] => vec![teardown::step()],
            [Change::Stop] => operations::stop_steps(),
            others => operations::update_steps(&target.cluster, others),
        }
    }

    async fn prepare(&self, target: &Target, progress: &dyn Progress) -> Result<()> {
        operations::fetch_node_image(&self.runtime(target).await?, &target.cluster.spec, progress).await?;
        Ok(())
    }

    async fn perform(&self, target: &Target, changes: &[Change], progress: &dyn Progress) -> Result<()> {
        let runtime = self.runtime(target).await?;
        let DockerRuntime { daemon, owner } = &runtime;
        let makes_containers = |change: &Change| {
            matches!(change, Change::Create | Change::AddNodes { .. } | Change::Rebuild { .. })
        };
        if changes.iter().any(makes_containers) {
            mounts::prepare(&daemon.info, &target.cluster)?;
        }
        match changes {
            [Change::Create] => operations::create(&runtime, target, progress).await,
            [Change::Delete] if kind::is_kind_cluster(&target.id) => {
                kind::delete(daemon, &target.id, progress).await
            }
            [Change::Delete] => teardown::run(daemon, owner, progress).await,
            [Change::Stop] => operations::stop(&runtime, progress).await,
            others => operations::update(&runtime, target, others, progress).await,
        }
    }

    async fn explain(&self, target: &Target, progress: &dyn Progress) -> Vec<String> {
        match self.runtime(target).await.or_log("reaching Docker for a cluster's logs") {
            Some(runtime) => logs::collect(&runtime, progress).await,
            None => Vec::new(),
        }
    }

    async fn report(&self, target: &Target) -> Result<Vec<(String, String)>> {
        inspect::report(&self.runtime(target).await?, target).await
    }

    async fn missing_images(
        &self,
        target: &Target,
        images: &[String],
        archives: &[String],
    ) -> Result<(Vec<String>, Vec<String>)> {
        inspect::missing_images(&self.runtime(target).await?, images, archives).await
    }

    async fn renew_credentials(&self, target: &Target) -> Result<()> {
        if kind::is_kind_cluster(&target.id) {
            Ok(())
        } else {
            ClusterState::renew_admin(&ClusterFiles::of(target)).await
        }
    }

    fn context_name(&self, cluster: &str) -> String {
        topology::context_name(cluster)
    }

    fn internal_endpoint(&self, target: &Target) -> Option<InternalEndpoint> {
        let shared = kind::is_kind_cluster(&target.id).then(|| topology::KIND_NETWORK.into()).or(target
            .cluster
            .spec
            .docker
            .network
            .clone());
        let server = format!("https://{}", topology::api_endpoint(&target.cluster.name));
        Some(InternalEndpoint {
            network: shared.unwrap_or_else(|| self.owner(target).own_network_name()),
            server,
        })
    }

    async fn kubeconfig(&self, target: &Target) -> Result<Kubeconfig> {
        if kind::is_kind_cluster(&target.id) {
            return Ok(Kubeconfig {
                text: kind::kubeconfig(&self.daemon().await?, &target.id).await?,
                expires: None,
            });
        }
        let text = ClusterState::load(&ClusterFiles::of(target))?.admin_kubeconfig(&target.cluster.name);
        Ok(Kubeconfig { text, expires: None })
    }
}
