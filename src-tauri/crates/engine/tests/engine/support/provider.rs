//! A provider that keeps its clusters in memory. It answers from what it holds, never from what the engine has
//! recorded, and panics if it is asked for something that it does not model.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::BoxStream;
use skerry_core::provider::{
    Capabilities, Change, Demand, Diagnosis, Finding, Host, Inspection, Kubeconfig, Managed, ManagedStatus,
    NodeUsage, Offer, PreflightResult, Progress, Provider, ProviderIdentity, ReleaseOffer, Snapshots, Step,
    Survey, Target,
};
use skerry_core::spec::values::Release;
use skerry_core::spec::{Field, PoolField, Spec};
use skerry_core::{Code, Error, Result};
use skerry_engine::{Account, Connector, Detected, Endpoint, Home, ProviderOffer};
use skerry_files::{ClusterFile, ClusterFiles};
use skerry_snapshot::Store;

use crate::support::cluster::{DEFAULT_RELEASE, FakeCluster, Flavour, HOST_SIZE};
use crate::support::snapshots::{self, Forecast};
use crate::support::work::{STEP_TIMEOUT, Work, WorkControl};

const KUBECONFIG: &str = "\
clusters: [{name: fake, cluster: {server: 'https://cluster.invalid'}}]
users: [{name: fake, user: {token: fake}}]
contexts: [{name: fake, context: {cluster: fake, user: fake}}]
";

pub struct FakeProvider {
    /// Holds, fails and counts this provider's work.
    pub work: WorkControl,
    pub forecast: Mutex<Forecast>,
    flavour: Flavour,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The number of the container engine or account that answers now.
    identity: u32,
    /// The clusters of each container engine or account.
    clusters: BTreeMap<u32, Vec<FakeCluster>>,
    is_down: bool,
    has_image: bool,
    /// The build that each tag names.
    builds: BTreeMap<String, String>,
    findings: Vec<Finding>,
    snapshots: Option<Store>,
}

impl State {
    fn clusters(&mut self) -> &mut Vec<FakeCluster> {
        self.clusters.entry(self.identity).or_default()
    }

    fn cluster(&mut self, id: &str) -> Option<&mut FakeCluster> {
        self.clusters().iter_mut().find(|cluster| cluster.id == id)
    }
}

impl FakeProvider {
    pub fn new(flavour: Flavour) -> Self {
        Self { work: WorkControl::default(), forecast: Mutex::default(), flavour, state: Mutex::default() }
    }

    /// Returns the clusters that really exist.
    pub fn clusters(&self) -> Vec<FakeCluster> {
        self.state().clusters().clone()
    }

    pub fn cluster(&self, name: &str) -> FakeCluster {
        self.clusters().into_iter().find(|cluster| cluster.name == name).unwrap()
    }

    /// Changes a cluster without the engine's knowledge.
    pub fn tamper(&self, name: &str, change: impl FnOnce(&mut FakeCluster)) {
        change(self.state().clusters().iter_mut().find(|cluster| cluster.name == name).unwrap());
    }

    /// Removes a cluster without the engine's knowledge.
    pub fn lose(&self, name: &str) {
        self.state().clusters().retain(|cluster| cluster.name != name);
    }

    /// Makes another container engine or account answer, which has clusters of its own. The first has the number 0.
    pub fn answer_as(&self, identity: u32) {
        self.state().identity = identity;
    }

    /// Gives the tag to another build.
    pub fn build(&self, image: &str, build: &str) {
        self.state().builds.insert(image.into(), build.into());
    }

    pub fn go_down(&self) {
        self.state().is_down = true;
    }

    pub fn come_back(&self) {
        self.state().is_down = false;
    }

    /// Sets what a diagnosis finds.
    pub fn set_findings(&self, findings: Vec<Finding>) {
        self.state().findings = findings;
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Returns the state as a request reaches it, which fails while the provider is down.
    fn reach(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.state();
        if state.is_down {
            return Err(Error::new(Code::EngineUnavailable, "The fake is down."));
        }
        Ok(state)
    }

    /// Does one piece of the work for a change, as a step that can be cancelled and can time out.
    pub(super) async fn run(
        &self,
        work: Work,
        target: &Target,
        change: &Change,
        progress: &dyn Progress,
    ) -> Result<()> {
        if work == Work::Download && self.state().has_image {
            return Ok(());
        }
        let working = async {
            self.work.attempt(work).await?;
            take_effect(&mut *self.reach()?, work, target, change)
        };
        progress.step(work.step(), STEP_TIMEOUT, working).await
    }
}

fn work_for(change: &Change) -> &'static [Work] {
    match change {
        Change::Create => &[Work::Download, Work::Boot, Work::AwaitReady],
        Change::Delete => &[Work::Delete],
        Change::AddNodes { .. } => &[Work::AddNodes],
        Change::RemoveNodes { .. } => &[Work::RemoveNodes],
        Change::MarkControlPlane => &[Work::TaintControlPlane],
        Change::Upgrade => &[Work::UpgradeControlPlane, Work::UpgradePools],
        Change::Load { .. } => &[Work::Load],
        Change::Stop => &[Work::Stop],
        Change::Start { .. } | Change::Repair { .. } => &[Work::Start],
        Change::SaveSnapshot { .. } => &[Work::Save],
        Change::RestoreSnapshot { .. } => &[Work::RemoveOldNodes, Work::LoadSnapshot, Work::AwaitReady],
        Change::Record => &[],
        other => unimplemented!("the fake does not model {other:?}"),
    }
}

fn take_effect(state: &mut State, work: Work, target: &Target, change: &Change) -> Result<()> {
    let spec = &target.cluster.spec;
    let builds = state.builds.clone();
    let store = state.snapshots.clone();
    let store = || store.as_ref().unwrap();
    match (work, change, state.cluster(&target.id)) {
        (Work::Download, ..) => state.has_image = true,
        (Work::Delete | Work::RemoveOldNodes, ..) => {
            state.clusters().retain(|cluster| cluster.id != target.id)
        }
        (Work::Boot, _, None) => state.clusters().push(match &spec.docker.snapshot {
            Some(snapshot) => snapshots::load(store(), snapshot, target)?,
            None => FakeCluster::boot(target),
        }),
        (Work::Stop, _, Some(cluster)) => cluster.is_stopped = true,
        (Work::Start, _, Some(cluster)) => (cluster.is_stopped, cluster.is_ready) = (false, true),
        (Work::Save, Change::SaveSnapshot { snapshot }, Some(cluster)) => {
            snapshots::save(store(), snapshot, target, cluster)?
        }
        (Work::CheckSnapshot, Change::RestoreSnapshot { snapshot }, _) => store().open(snapshot)?.verify()?,
        (Work::LoadSnapshot, Change::RestoreSnapshot { snapshot }, None) => {
            state.clusters().push(snapshots::load(store(), snapshot, target)?);
            ClusterFiles::of(target).remove(ClusterFile::PendingRestore)?;
        }
        // A create that was begun is picked up.
        (Work::Boot, _, Some(_)) => {}
        (Work::AwaitReady, _, Some(cluster)) => cluster.is_ready = true,
        (Work::AddNodes, Change::AddNodes { pool, count }, Some(cluster)) => {
            cluster.add_nodes(spec, Some(pool), *count)
        }
        (Work::RemoveNodes, Change::RemoveNodes { nodes, .. }, Some(cluster)) if !nodes.is_empty() => {
            cluster.nodes.retain(|node| !nodes.contains(&node.name))
        }
        (Work::Load, Change::Load { images, .. }, Some(cluster)) => {
            cluster.images.extend(builds.into_iter().filter(|(image, _)| images.contains(image)))
        }
        (Work::TaintControlPlane, _, Some(cluster)) => cluster.nodes[0].marks = spec.node_metadata(None),
        (Work::UpgradeControlPlane, _, Some(cluster)) => {
            cluster.release = spec.release.unwrap();
            cluster.has_lagging_pools = true;
        }
        (Work::UpgradePools, _, Some(cluster)) => cluster.has_lagging_pools = false,
        other => unimplemented!("the fake does not model {other:?}"),
    }
    Ok(())
}

#[async_trait]
impl Provider for FakeProvider {
    fn title(&self) -> &'static str {
        "Fake"
    }

    fn managed(&self) -> Option<&dyn Managed> {
        (self.flavour == Flavour::Managed).then_some(self)
    }

    fn snapshots(&self) -> Option<&dyn Snapshots> {
        (self.flavour == Flavour::Local).then_some(self)
    }

    async fn place(&self) -> Result<ProviderIdentity> {
        let identity = self.reach()?.identity;
        Ok(ProviderIdentity { id: format!("fake-{identity}"), endpoint: "memory".into() })
    }

    async fn capabilities(&self, _: &Spec, _: Option<&Inspection>) -> Result<Capabilities> {
        let offer = |minor| ReleaseOffer { release: Release::v1(minor), obstacle: None };
        Ok(Capabilities {
            place: self.place().await?,
            releases: [35, 34, 33].map(offer).into(),
            default_release: Some(DEFAULT_RELEASE),
            fields: vec![Offer::new(Field::CreateTimeout, "none"), Offer::new(Field::Image, "any")],
            has_docker_options: self.flavour == Flavour::Local,
            pool_fields: vec![Offer::new(PoolField::Count, 1)],
            host: (self.flavour == Flavour::Local).then_some(Host { size: HOST_SIZE, max_nodes: 10 }),
            ..Capabilities::default()
        })
    }

    async fn diagnose(&self, _: Demand) -> Diagnosis {
        Diagnosis { findings: self.state().findings.clone(), ..Diagnosis::default() }
    }

    async fn preflight(&self, target: &Target, existing: Option<&Inspection>) -> Result<PreflightResult> {
        let spec = &target.cluster.spec;
        let release = spec.release.or(existing.map(|found| found.release)).or(Some(DEFAULT_RELEASE));
        let completed = self.managed().map(|_| Spec { release, ..spec.clone() });
        Ok(PreflightResult { release, completed, ..PreflightResult::default() })
    }

    async fn survey(&self, _: &[Target]) -> Result<Survey> {
        let place = self.place().await?;
        let clusters = self.clusters().iter().map(|cluster| cluster.observed(self.flavour)).collect();
        Ok(Survey { place, clusters })
    }

    async fn inspect(&self, target: &Target, recorded: &Spec) -> Result<Inspection> {
        self.work.attempt(Work::Inspect).await?;
        let found = self.reach()?.cluster(&target.id).map(|cluster| cluster.inspection(self.flavour));
        Ok(found.unwrap_or_else(|| Inspection {
            name: target.cluster.name.clone(),
            release: recorded.release.unwrap_or(DEFAULT_RELEASE),
            managed: self.managed().map(|_| ManagedStatus::default()),
            ..Inspection::default()
        }))
    }

    async fn usage(&self, _: &Target) -> Result<Vec<NodeUsage>> {
        unimplemented!("the fake does not model usage")
    }

    async fn changes(&self) -> Result<BoxStream<'static, ()>> {
        Ok(futures::stream::pending().boxed())
    }

    fn planned_steps(&self, _: &Target, changes: &[Change]) -> Vec<Step> {
        changes.iter().flat_map(work_for).map(|work| work.planned_step()).collect()
    }

    async fn prepare(&self, target: &Target, progress: &dyn Progress) -> Result<()> {
        // The image of a replacement counts as another one.
        self.state().has_image = false;
        self.run(Work::Download, target, &Change::Create, progress).await
    }

    async fn perform(&self, target: &Target, changes: &[Change], progress: &dyn Progress) -> Result<()> {
        for change in changes {
            for work in work_for(change) {
                self.run(*work, target, change, progress).await?;
            }
        }
        Ok(())
    }

    /// Names the nodes, whose logs exist only for as long as they do.
    async fn explain(&self, target: &Target, _: &dyn Progress) -> Vec<String> {
        let nodes = self.state().cluster(&target.id).map(|cluster| cluster.nodes.clone());
        nodes.into_iter().flatten().map(|node| node.name).collect()
    }

    async fn missing_images(
        &self,
        target: &Target,
        images: &[String],
        _: &[String],
    ) -> Result<(Vec<String>, Vec<String>)> {
        let mut state = self.reach()?;
        let running = state.cluster(&target.id).filter(|cluster| cluster.is_ready);
        let loaded = running.ok_or_else(|| Error::new(Code::Blocked, "It is not running."))?.images.clone();
        if !images.iter().all(|image| state.builds.contains_key(image)) {
            return Err(Error::new(Code::NotFound, "There is no such image."));
        }
        let missing = images.iter().filter(|image| loaded.get(*image) != state.builds.get(*image));
        Ok((missing.cloned().collect(), Vec::new()))
    }

    async fn image_builds(&self, images: &[String]) -> Result<Vec<Option<String>>> {
        let state = self.reach()?;
        Ok(images.iter().map(|image| state.builds.get(image).cloned()).collect())
    }

    fn context_name(&self, cluster: &str) -> String {
        format!("fake-{cluster}")
    }

    async fn kubeconfig(&self, target: &Target) -> Result<Kubeconfig> {
        self.reach()?.cluster(&target.id).ok_or_else(|| Error::new(Code::NotFound, "It is gone."))?;
        Ok(Kubeconfig { text: KUBECONFIG.into(), expires: None })
    }
}

#[async_trait]
impl Managed for FakeProvider {
    fn can_stop(&self) -> bool {
        false
    }

    fn billing(&self, spec: &Spec, _: bool) -> String {
        format!("{} nodes", spec.worker_count())
    }

    async fn renew(&self, _: &Target) -> Result<()> {
        unimplemented!("the fake's credentials do not expire")
    }

    fn has_terraform(&self) -> bool {
        false
    }

    async fn terraform(&self, _: &Target) -> Result<String> {
        unimplemented!("the fake does not model Terraform")
    }
}

/// Registers a local fake as the connection `docker`, which is the default, and a managed one as `cloud`.
pub struct FakeConnector(pub Arc<FakeProvider>);

impl Connector for FakeConnector {
    fn offer(&self) -> ProviderOffer {
        let name = if self.is_local() { "docker" } else { "cloud" };
        ProviderOffer { name, title: "Fake", usual_setup: "nothing", settings: Vec::new() }
    }

    fn is_local(&self) -> bool {
        self.0.flavour == Flavour::Local
    }

    fn detect(&self) -> Vec<Detected> {
        vec![Detected {
            name: self.offer().name.into(),
            origin: "the test".into(),
            needs_environment: false,
            settings: Ok(BTreeMap::new()),
        }]
    }

    fn connect(&self, _: Account, _: &Endpoint) -> Result<Arc<dyn Provider>> {
        Ok(self.0.clone())
    }

    fn connect_local(&self, _: Account, _: &Endpoint, home: &Home) -> Result<Arc<dyn Provider>> {
        self.0.state().snapshots = Some(home.snapshots());
        Ok(self.0.clone())
    }
}
