//! Has the operator plan a change, without making it.

use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use skerry_core::error::LogError;
use skerry_core::lifecycle::state::Phase;
use skerry_core::plan::{Action, Change, Impact, Plan};
use skerry_core::spec::Cluster;
use skerry_core::spec::draft::Draft;
use skerry_core::spec::values::Labels;
use skerry_core::{Code, Error, Result};
use skerry_crds::cluster::{ClusterResource, ClusterSpec};
use skerry_crds::document;
use skerry_crds::review::{ClusterReview, ReviewSpec, ReviewStatus};
use tokio::time::Instant;

use crate::client::{Hub, Write, same_object};
use crate::listing::HubCluster;
use crate::watch::Watch;

/// The operator deletes a review after a minute.
const REVIEW_TIMEOUT: Duration = Duration::from_secs(55);
const CONNECTION: &str = "connection";

/// A change to a cluster's resource.
pub enum Edit<'a> {
    /// The cluster gets these labels and this spec, and runs. The ConfigMap has the local files that the spec named.
    Spec(&'a Cluster, Option<Box<ConfigMap>>),
    /// The cluster is stopped, or else runs with the spec that it has.
    Stopped(bool),
}

/// A change that the operator has planned, with all that it takes to ask for it.
pub struct Proposal {
    /// What the operator would do. Its id is the hub's.
    pub plan: Plan,
    /// The cluster as it was when the plan was made, unless it is a new one.
    pub base: Option<HubCluster>,
    pub(crate) digest: String,
    pub(crate) wanted: Box<ReviewSpec>,
    pub(crate) files: Option<Box<ConfigMap>>,
}

impl Proposal {
    /// Returns the plan that waits on the hub, if one does.
    pub fn waiting(cluster: HubCluster) -> Option<Self> {
        let plan = cluster.resource.status.as_ref()?.plan.as_ref()?;
        Some(Self {
            plan: plan.to_plan(&cluster.cluster.name),
            digest: plan.digest.clone(),
            wanted: as_it_is(&cluster.cluster.name, Some(&cluster)).into(),
            files: None,
            base: Some(cluster),
        })
    }

    /// Returns a text that changes with the plan, and with the resource that it was made for.
    pub fn basis(&self) -> String {
        let base = self.base.as_ref().map(|base| (&base.id, base.resource.metadata.generation));
        serde_json::json!([self.digest, base]).to_string()
    }
}

impl Hub {
    /// Returns the operator's plan for an edit of the cluster `name`, which is `base` now. An error has all problems.
    pub async fn review(&self, name: &str, base: Option<HubCluster>, edit: Edit<'_>) -> Result<Proposal> {
        if base.is_none() {
            self.require_tunnel_permissions().await?;
        }
        if base.as_ref().is_some_and(|base| base.phase == Phase::Deleting) {
            let message = format!("{name} is being deleted on {}.", self.name);
            return Err(Error::new(Code::Busy, message).remedy("Wait for that to end."));
        }
        let mut wanted = as_it_is(name, base.as_ref());
        let (withdraws, files) = match edit {
            Edit::Spec(cluster, bundle) => {
                let account = wanted.spec.fields.remove(CONNECTION);
                wanted.spec = spec_of(cluster)?;
                wanted.spec.fields.extend(account.map(|account| (CONNECTION.into(), account)));
                wanted.labels.clone_from(&cluster.labels);
                (base.as_ref().is_some_and(|base| base.cluster != *cluster), bundle)
            }
            Edit::Stopped(is_stopped) => {
                (std::mem::replace(&mut wanted.spec.stopped, is_stopped) != is_stopped, None)
            }
        };
        let resource = edited(base.as_ref().map(|base| &*base.resource), &wanted);
        let (answer, admission) = tokio::join!(
            Box::pin(self.plan_for(wanted.clone(), files.as_deref())),
            Box::pin(self.put(&resource, Write::DryRun))
        );
        let answer = answer?;
        // A conflict only means that the status has changed meanwhile.
        admission.map(drop).or_else(|error| if error.code == Code::Busy { Ok(()) } else { Err(error) })?;
        let mut plan = answer.to_plan(name);
        // The cluster may match the spec while its resource asks for something else, which is then taken back.
        let is_unsettled = |base: &HubCluster| base.status.pending.is_some() || base.status.error.is_some();
        if plan.actions.is_empty() && withdraws && base.as_ref().is_some_and(is_unsettled) {
            let action = Action::new("Update the spec", Impact::InPlace, Change::Record);
            plan.actions.push(action.with(["The change that the hub has not applied is withdrawn"]));
        }
        Ok(Proposal { plan, base, digest: answer.digest, wanted: wanted.into(), files })
    }

    pub(crate) async fn plan_for(
        &self,
        wanted: ReviewSpec,
        files: Option<&ConfigMap>,
    ) -> Result<skerry_crds::plan::PlanStatus> {
        let answer = self.answer_to(wanted, files, REVIEW_TIMEOUT).await?;
        answer.plan.ok_or_else(|| answer.error.unwrap_or_else(|| self.unanswered(REVIEW_TIMEOUT)))
    }

    /// Creates a review, and waits for its status.
    pub(crate) async fn answer_to(
        &self,
        wanted: ReviewSpec,
        files: Option<&ConfigMap>,
        patience: Duration,
    ) -> Result<ReviewStatus> {
        self.upload(files).await?;
        let mut review = ClusterReview::new("", wanted);
        review.metadata.name = None;
        review.metadata.generate_name = Some("review-".into());
        let review = self.put(&review, Write::Real).await?;
        if let Some(files) = files {
            self.add_owner(&files.name_any(), &review).await?;
        }
        let since = Instant::now();
        let mut watch = Watch::of(self, &review);
        let answer = loop {
            let Some(current) = watch.next().await?.filter(|_| since.elapsed() < patience) else {
                break None;
            };
            if let Some(status) = current.status.filter(|status| *status != ReviewStatus::default()) {
                break Some(status);
            }
        };
        // A review with files is left to the operator, so that they are still there for the next review or the change.
        if files.is_none() || answer.is_none() {
            let removal = self.remove::<ClusterReview>(&review.name_any(), same_object(&review)).await;
            removal.or_debug("deleting a review");
        }
        answer.ok_or_else(|| self.unanswered(patience))
    }
}

/// Returns the spec of a resource for the cluster. The name of the user's connection means nothing on the hub.
pub fn spec_of(cluster: &Cluster) -> Result<ClusterSpec> {
    let fields = document::fields(&Draft { connection: String::new(), ..Draft::from(cluster) })?;
    Ok(ClusterSpec { stopped: false, fields })
}

fn as_it_is(name: &str, base: Option<&HubCluster>) -> ReviewSpec {
    ReviewSpec {
        cluster: name.into(),
        labels: base.map(|base| base.cluster.labels.clone()).unwrap_or_default(),
        spec: base.map(|base| base.resource.spec.clone()).unwrap_or_default(),
    }
}

/// Returns the resource with the wanted labels and spec.
pub fn edited(current: Option<&ClusterResource>, wanted: &ReviewSpec) -> ClusterResource {
    let mut resource =
        current.cloned().unwrap_or_else(|| ClusterResource::new(&wanted.cluster, ClusterSpec::default()));
    resource.spec = wanted.spec.clone();
    set_labels(&mut resource, &wanted.labels);
    resource
}

/// Replaces a resource's labels, but for those with a prefix, which the hub's tools have set.
pub fn set_labels(resource: &mut impl ResourceExt, labels: &Labels) {
    resource.labels_mut().retain(|key, _| key.contains('/'));
    resource.labels_mut().extend(labels.clone());
}
