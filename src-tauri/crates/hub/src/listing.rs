//! Reads the clusters and the ready pools of a hub.

use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use skerry_core::lifecycle::hub::HubStatus;
use skerry_core::lifecycle::operation::OperationStatus;
use skerry_core::lifecycle::state::{Pending, Phase};
use skerry_core::lifecycle::status::Status;
use skerry_core::provider::ProviderIdentity;
use skerry_core::spec::{Cluster, DEFAULT_CONNECTION, ReadyPool};
use skerry_core::text::printable;
use skerry_core::{Code, Error, Result};
use skerry_crds::claim::ClusterClaim;
use skerry_crds::cluster::{ClusterResource, ClusterStatus, reason};
use skerry_crds::conditions::READY;
use skerry_crds::document;
use skerry_crds::names::{CLAIM_LABEL, CREATED_BY_ANNOTATION, OPERATOR, POOL_LABEL};
use skerry_crds::ready_pool::ReadyPoolResource;

use crate::client::Hub;

/// All that a namespace of a hub holds.
pub struct Listing {
    /// Which hub and namespace answered.
    pub place: ProviderIdentity,
    /// The clusters, but for the unclaimed members of ready pools.
    pub clusters: Vec<HubCluster>,
    /// The ready pools.
    pub ready_pools: Vec<HubPool>,
}

/// A cluster as its hub has it.
#[derive(Clone, Debug)]
pub struct HubCluster {
    /// The uid of its resource.
    pub id: String,
    /// Its spec, as far as that can be read, with the hub as its connection.
    pub cluster: Cluster,
    /// How far its creation or deletion has come.
    pub phase: Phase,
    /// When its resource was made, in RFC 3339.
    pub created_at: String,
    /// How it is.
    pub status: HubStatus,
    pub(crate) resource: Box<ClusterResource>,
    pub(crate) claim: Option<Box<ClusterClaim>>,
}

/// A ready pool as its hub has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HubPool {
    /// Its spec, as far as that can be read, with the hub as its connection.
    pub pool: ReadyPool,
    /// The names of the members that can be claimed.
    pub ready: Vec<String>,
    /// The names of the members that are being created.
    pub building: Vec<String>,
    /// The names of the members that have been claimed.
    pub claimed: Vec<String>,
    /// What is wrong with its spec, or why its last member failed.
    pub error: Option<Error>,
}

impl HubCluster {
    /// Returns the ready pool in which the cluster waits to be claimed.
    pub fn unclaimed_in(&self) -> Option<&str> {
        let labels = self.resource.labels();
        labels.get(POOL_LABEL).filter(|_| !labels.contains_key(CLAIM_LABEL)).map(String::as_str)
    }
}

impl Hub {
    /// Returns all that the namespace holds.
    pub async fn listing(&self) -> Result<Listing> {
        let (settings, resources, claims, pools) = tokio::join!(
            Box::pin(self.settings()),
            Box::pin(self.list::<ClusterResource>()),
            Box::pin(self.list::<ClusterClaim>()),
            Box::pin(self.list::<ReadyPoolResource>()),
        );
        // Its error explains those of the others.
        settings?;
        let claims = claims?;
        let read = |resource: ClusterResource| {
            let name = resource.labels().get(CLAIM_LABEL);
            let claim =
                claims.iter().find(|claim| name.is_some() && claim.metadata.name.as_ref() == name).cloned();
            self.read_cluster(resource, claim)
        };
        let mut clusters: Vec<_> = resources?.into_iter().map(read).collect();
        let ready_pools = pools?.iter().map(|pool| self.read_pool(pool, &clusters)).collect();
        clusters.retain(|cluster| cluster.unclaimed_in().is_none());
        Ok(Listing { place: self.session().await?.place.clone(), clusters, ready_pools })
    }

    /// Returns the cluster that has this name on the hub.
    pub async fn cluster(&self, name: &str) -> Result<Option<HubCluster>> {
        let Some(resource) = self.get::<ClusterResource>(name).await? else { return Ok(None) };
        let claim = match resource.labels().get(CLAIM_LABEL) {
            Some(claim) => self.get(claim).await?,
            None => None,
        };
        Ok(Some(self.read_cluster(resource, claim)))
    }

    /// Returns the cluster with that name and uid, or fails.
    pub async fn require_cluster(&self, name: &str, id: &str) -> Result<HubCluster> {
        self.cluster(name).await?.filter(|found| found.id == id).ok_or_else(|| self.gone(name))
    }

    pub(crate) fn gone(&self, name: &str) -> Error {
        Error::new(Code::NotFound, format!("{name} has been deleted on {}.", self.name))
            .remedy("`skerry list` shows what exists.")
    }

    pub(crate) fn read_cluster(&self, resource: ClusterResource, claim: Option<ClusterClaim>) -> HubCluster {
        let name = resource.name_any();
        let source = document::cluster_source(&name, resource.labels(), &resource.spec.fields);
        let mut cluster = source.map(|source| source.read().0).unwrap_or_default();
        cluster.name.clone_from(&name);
        let is_managed = cluster.spec.connection() != DEFAULT_CONNECTION;
        cluster.spec.connection = Some(self.name.clone());

        let stated = resource.status.clone().unwrap_or_default();
        let is_deleting = resource.metadata.deletion_timestamp.is_some();
        let status = if is_deleting { Status::Deleting } else { status_of(&stated) };
        let (since, end) = match claim.as_ref().and_then(|claim| claim.status.as_ref()) {
            Some(claim) => (claim.claimed_at, claim.expires_at),
            None => (stated.ttl_since, stated.expires_at),
        };
        let counts = stated.ready_nodes.as_deref().and_then(|text| text.split_once('/'));
        let status = HubStatus {
            name,
            created_by: claim.as_ref().map_or_else(|| creator(&resource), creator),
            status,
            error: error_of(&stated, status),
            node_counts: counts.and_then(|(ready, all)| ready.parse().ok().zip(all.parse().ok())),
            version: stated.version.as_deref().map(printable),
            image: stated.image,
            nodes: stated.nodes,
            is_managed,
            billing: stated.billing,
            lifetime_since: since.map(|time| time.as_second()),
            expires_at: end.map(|time| time.as_second()),
            claimed_from: claim.as_ref().map(|claim| claim.spec.pool.clone()),
            drift: stated.drift,
            pending: stated.plan.map(|plan| Pending {
                plan: plan.id,
                actions: plan.actions.into_iter().map(|action| action.summary).collect(),
                reason: plan.reason,
            }),
        };
        HubCluster {
            id: resource.uid().unwrap_or_default(),
            cluster,
            phase: match (is_deleting, stated.provisioned) {
                (true, _) => Phase::Deleting,
                (false, true) => Phase::Provisioned,
                (false, false) => Phase::Creating,
            },
            created_at: resource.creation_timestamp().map(|time| time.0.to_string()).unwrap_or_default(),
            status,
            resource: resource.into(),
            claim: claim.map(Box::new),
        }
    }

    pub(crate) fn read_pool(&self, resource: &ReadyPoolResource, clusters: &[HubCluster]) -> HubPool {
        let name = resource.name_any();
        let source =
            document::ready_pool_source(&name, resource.labels(), &resource.spec.fields).unwrap_or_default();
        let mut member = Cluster { name: name.clone(), ..source.read().0 };
        member.spec.connection = Some(self.name.clone());
        let pool = ReadyPool::read(member, &source.draft.stock.unwrap_or_default(), &mut Vec::new());
        let error = resource.status.as_ref().and_then(|status| status.error.clone()).map(in_one_line);
        let mut read = HubPool { pool, ready: Vec::new(), building: Vec::new(), claimed: Vec::new(), error };
        for cluster in clusters.iter().filter(|cluster| cluster.phase != Phase::Deleting) {
            let list = match cluster.unclaimed_in() == Some(&name) {
                true if cluster.status.status.is_healthy() => &mut read.ready,
                true => &mut read.building,
                false if cluster.status.claimed_from.as_ref() == Some(&name) => &mut read.claimed,
                false => continue,
            };
            list.push(cluster.cluster.name.clone());
        }
        read
    }
}

/// Returns who the app has noted as the maker, or else the program that first wrote the resource, such as kubectl.
fn creator(resource: &impl ResourceExt) -> Option<String> {
    let first_writer = || {
        let writers =
            resource.managed_fields().iter().filter(|entry| entry.manager.as_deref() != Some(OPERATOR));
        let manager =
            writers.min_by_key(|entry| entry.time.as_ref().map(|time| time.0))?.manager.as_deref()?;
        Some(if manager.starts_with("kubectl") { "kubectl" } else { manager })
    };
    resource.annotations().get(CREATED_BY_ANNOTATION).map(String::as_str).or_else(first_writer).map(printable)
}

fn status_of(status: &ClusterStatus) -> Status {
    match status.conditions.get(READY).map_or(reason::CREATING, |ready| &ready.reason) {
        reason::WAITING_FOR_NETWORK => Status::WaitingForNetwork,
        _ if status.conditions.holds(READY) => Status::Ready,
        reason::CREATING => Status::Creating,
        reason::UPDATING => Status::Updating,
        reason::STARTING => Status::Starting,
        reason::STOPPING => Status::Stopping,
        reason::DELETING => Status::Deleting,
        reason::STOPPED => Status::Stopped,
        reason::MISSING => Status::Missing,
        _ if status.provisioned => Status::Degraded,
        reason::AWAITING_APPROVAL => Status::Stopped,
        _ => Status::Failed,
    }
}

fn error_of(stated: &ClusterStatus, status: Status) -> Option<Error> {
    let failed = stated.operation.as_ref().filter(|operation| {
        operation.status == OperationStatus::Failed
            && Some(operation.generation) == stated.observed_generation
    });
    let is_unwell = !(status.is_busy() || matches!(status, Status::Ready | Status::Stopped));
    let condition = stated.conditions.get(READY).filter(|_| is_unwell);
    let error = stated.error.clone().or_else(|| failed?.error.clone());
    error.map(in_one_line).or_else(|| Some(Error::new(Code::Provider, &condition?.message)))
}

/// Moves the first of an error's problems into its message, since a list shows nothing else.
fn in_one_line(error: Error) -> Error {
    let Some(first) = error.problems.first() else { return error };
    let message = format!("Its spec on the hub cannot be applied. {}: {}", first.field, first.message);
    Error::new(error.code, message).remedy(&first.remedy)
}
