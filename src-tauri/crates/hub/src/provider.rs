//! A hub as a [`Provider`]: what it offers, and what it can say of a cluster. Its operator does the rest.

use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use kube::ResourceExt;
use kube::runtime::watcher;
use serde_json::json;
use skerry_core::provider::{
    Capabilities, Change, Demand, Diagnosis, Finding, ImageOffer, Inspection, Kubeconfig, Level, NodeUsage,
    Offer, Progress, Provider, ProviderIdentity, ReleaseOffer, Survey, Target,
};
use skerry_core::spec::values::Release;
use skerry_core::spec::{Field, PoolField, Spec};
use skerry_core::{Code, Error, Result};
use skerry_crds::claim::ClusterClaim;
use skerry_crds::cluster::ClusterResource;
use skerry_crds::ready_pool::ReadyPoolResource;

use crate::client::{Hub, Kind};

/// What people call the provider.
pub const TITLE: &str = "Hub";
/// Changes that come within this time are reported as one, since each has the whole namespace read again.
const SETTLE_TIME: Duration = Duration::from_millis(500);

impl Hub {
    fn left_to_operator(&self, what: &str) -> Error {
        Error::new(Code::EngineUnsupported, format!("Only the operator on {} {what}.", self.name))
            .remedy("Change the cluster's spec instead.")
    }

    /// Yields `true` when an object of the kind changes, and `false` when the watch breaks.
    async fn changes_of<K: Kind>(&self) -> Result<BoxStream<'static, bool>> {
        let events = watcher::watcher(self.api::<K>().await?, watcher::Config::default());
        Ok(events.map(|event| event.is_ok()).boxed())
    }
}

/// Returns the release that an image's tag names, as in `kindest/node:v1.34.3@sha256:…`.
fn release_of(image: &str) -> Option<Release> {
    Release::of_version(image.split('@').next()?.rsplit_once(':')?.1)
}

#[async_trait]
impl Provider for Hub {
    fn title(&self) -> &'static str {
        TITLE
    }

    async fn place(&self) -> Result<ProviderIdentity> {
        self.settings().await?;
        Ok(self.session().await?.place.clone())
    }

    async fn capabilities(&self, _: &Spec, _: Option<&Inspection>) -> Result<Capabilities> {
        let allowed = self.settings().await?.node_images;
        let offer =
            |image: &String| Some(ImageOffer { reference: image.clone(), release: release_of(image)? });
        let images: Vec<_> = allowed.iter().filter_map(offer).collect();
        let releases: std::collections::BTreeSet<_> = images.iter().map(|image| image.release).collect();
        Ok(Capabilities {
            place: self.session().await?.place.clone(),
            releases: releases
                .into_iter()
                .rev()
                .map(|release| ReleaseOffer { release, obstacle: None })
                .collect(),
            default_release: images.first().map(|image| image.release),
            images,
            fields: vec![
                Offer::new(Field::Image, "the release’s").among(&allowed),
                Offer::new(Field::CreateTimeout, "15m"),
                Offer::new(Field::DrainTimeout, "1m"),
            ],
            pool_fields: vec![
                Offer::new(PoolField::Count, 1),
                Offer::new(PoolField::Cores, "no limit"),
                Offer::new(PoolField::Memory, "no limit"),
                Offer::new(PoolField::Labels, ""),
                Offer::new(PoolField::Taints, ""),
            ],
            ..Capabilities::default()
        })
    }

    /// A hub that cannot be used keeps nobody from making clusters elsewhere, so that is only a warning.
    async fn diagnose(&self, _: Demand) -> Diagnosis {
        let finding = match self.test().await {
            Ok(found) => Finding::ok("hub", format!("{}: {found}", self.name)),
            Err(error) => Finding { level: Level::Warning, ..Finding::failed("hub", error) },
        };
        Diagnosis { findings: vec![finding], ..Diagnosis::default() }
    }

    /// No cluster on a hub is one home's own. [`Hub::listing`] has them all.
    async fn survey(&self, _: &[Target]) -> Result<Survey> {
        Ok(Survey { place: self.place().await?, clusters: Vec::new() })
    }

    async fn inspect(&self, _: &Target, _: &Spec) -> Result<Inspection> {
        Err(self.left_to_operator("inspects its clusters"))
    }

    async fn usage(&self, _: &Target) -> Result<Vec<NodeUsage>> {
        Err(Error::new(Code::EngineUnsupported, "Skerry does not measure the nodes on a hub.")
            .remedy("They are pods, so `kubectl top pods` on the hub shows what they use."))
    }

    async fn changes(&self) -> Result<BoxStream<'static, ()>> {
        let all = [
            self.changes_of::<ClusterResource>().await?,
            self.changes_of::<ClusterClaim>().await?,
            self.changes_of::<ReadyPoolResource>().await?,
        ];
        let changes = stream::select_all(all).take_while(|works| std::future::ready(*works));
        Ok(changes.ready_chunks(usize::from(u16::MAX)).then(|_| tokio::time::sleep(SETTLE_TIME)).boxed())
    }

    async fn prepare(&self, _: &Target, _: &dyn Progress) -> Result<()> {
        Err(self.left_to_operator("makes its clusters"))
    }

    async fn perform(&self, _: &Target, _: &[Change], _: &dyn Progress) -> Result<()> {
        Err(self.left_to_operator("changes its clusters"))
    }

    async fn explain(&self, _: &Target, _: &dyn Progress) -> Vec<String> {
        Vec::new()
    }

    async fn report(&self, target: &Target) -> Result<Vec<(String, String)>> {
        let resources = self.list::<ClusterResource>().await?;
        let own = resources.into_iter().find(|resource| resource.uid().as_ref() == Some(&target.id));
        let status = own.ok_or_else(|| self.gone(&target.cluster.name))?.status;
        Ok(vec![("hub-status.json".into(), format!("{:#}\n", json!(status)))])
    }

    fn context_name(&self, cluster: &str) -> String {
        format!("{}-{cluster}", self.name)
    }

    async fn kubeconfig(&self, target: &Target) -> Result<Kubeconfig> {
        Ok(Kubeconfig { text: self.kubeconfig_of(&target.cluster.name, None).await?, expires: None })
    }

    async fn renew_credentials(&self, _: &Target) -> Result<()> {
        Err(self
            .left_to_operator("issues keys")
            .remedy("`skerry kubeconfig NAME` always fetches its newest."))
    }
}
