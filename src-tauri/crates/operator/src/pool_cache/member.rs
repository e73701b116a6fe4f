//! What is kept of a ready pool's member.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::{Resource, ResourceExt};
use skerry_core::lifecycle::operation::OperationStatus;
use skerry_core::spec::values::Seconds;
use skerry_core::spec::{Cluster, ReadyPool};
use skerry_core::{Code, Error};
use skerry_crds::claim::ClusterClaim;
use skerry_crds::cluster::{ClusterResource, ClusterStatus, reason};
use skerry_crds::conditions::{READY, Verdict};
use skerry_crds::document::cluster_source;
use skerry_crds::names::{
    CLAIM_LABEL, CLAIMED_AT_ANNOTATION, EXPIRES_ANNOTATION, MAX_TTL_ANNOTATION, POOL_LABEL,
};
use skerry_crds::ready_pool::ReadyPoolResource;

use super::table::{Key, Summary};

/// How long a member may be degraded before it is replaced. A node whose pod was evicted is back sooner.
const RECOVERY_SECONDS: i64 = 60;

/// A `Cluster` with the label of a ready pool.
pub struct Member {
    /// The name of its pool.
    pub pool: String,
    pub owner: Owner,
    /// Its condition `Ready`.
    pub ready: Verdict,
    pub health: Health,
}

/// Whom a member belongs to.
pub enum Owner {
    /// It is unclaimed.
    Pool { uid: String, made_from: Option<Box<Cluster>> },
    /// It is claimed.
    Claim(Binding),
    /// Its owner was deleted with `--cascade=orphan`, or it only bears the label. It is left alone.
    Nobody,
}

/// All that the one update of a claim has written on its member.
#[derive(Clone)]
pub struct Binding {
    /// The claim's name.
    pub claim: String,
    /// The claim's uid.
    pub uid: String,
    pub claimed_at: Option<Timestamp>,
    /// The pool's `ttl` at that time.
    pub max_ttl: Option<Seconds>,
    /// The text of the annotation by which the cluster expires.
    pub expires: Option<String>,
}

/// How a member is, by its status.
pub enum Health {
    Usable,
    /// It is on its way, or its service cannot be asked.
    Pending,
    /// It cannot be planned. It has no nodes, and its own controller goes on trying.
    Blocked(Error),
    /// Its creation or its deletion has failed.
    Failed(Error),
    /// It was usable, and is to be replaced unless it recovers by this time.
    Unhealthy {
        deadline: i64,
        why: String,
    },
}

impl Member {
    pub fn binding(&self) -> Option<&Binding> {
        if let Owner::Claim(binding) = &self.owner { Some(binding) } else { None }
    }

    /// Returns whether it is unclaimed, and is what the pool would make now.
    pub fn fits(&self, pool: &ReadyPool) -> bool {
        let Owner::Pool { made_from: Some(cluster), .. } = &self.owner else { return false };
        pool.makes(&cluster.spec) && pool.member.labels == cluster.labels
    }
}

impl Summary for Member {
    type Resource = ClusterResource;

    fn of(cluster: &ClusterResource) -> Self {
        let unknown = ClusterStatus::default();
        let status = cluster.status.as_ref().unwrap_or(&unknown);
        let ready = status.conditions.get(READY).map_or_else(
            || Verdict::no(reason::CREATING, ""),
            |ready| Verdict { holds: ready.status == "True", ..Verdict::no(&ready.reason, &ready.message) },
        );
        Self {
            pool: cluster.labels().get(POOL_LABEL).cloned().unwrap_or_default(),
            owner: owner(cluster),
            health: health(status, &ready),
            ready,
        }
    }

    fn keys(&self) -> Vec<Key> {
        match &self.owner {
            Owner::Pool { uid, .. } => vec![Key::UnclaimedIn(uid.clone())],
            Owner::Claim(it) => vec![Key::ClaimedFrom(self.pool.clone()), Key::HeldBy(it.claim.clone())],
            Owner::Nobody => Vec::new(),
        }
    }
}

fn controller<K: Resource<DynamicType = ()>>(cluster: &ClusterResource) -> Option<&OwnerReference> {
    let is_of_kind = |it: &&OwnerReference| it.kind == K::kind(&()) && it.api_version == K::api_version(&());
    cluster.owner_references().iter().find(|owner| owner.controller == Some(true)).filter(is_of_kind)
}

fn owner(cluster: &ClusterResource) -> Owner {
    let annotation = |name| cluster.annotations().get(name);
    if let Some(claim) = controller::<ClusterClaim>(cluster) {
        return Owner::Claim(Binding {
            claim: claim.name.clone(),
            uid: claim.uid.clone(),
            claimed_at: annotation(CLAIMED_AT_ANNOTATION).and_then(|text| text.parse().ok()),
            max_ttl: annotation(MAX_TTL_ANNOTATION).and_then(|text| text.parse().ok()),
            expires: annotation(EXPIRES_ANNOTATION).cloned(),
        });
    }
    match controller::<ReadyPoolResource>(cluster) {
        Some(pool) if !cluster.labels().contains_key(CLAIM_LABEL) => {
            let source = cluster_source(&cluster.name_any(), cluster.labels(), &cluster.spec.fields);
            let made_from = source.ok().filter(|_| !cluster.spec.stopped).map(|it| it.read().0.into());
            Owner::Pool { uid: pool.uid.clone(), made_from }
        }
        _ => Owner::Nobody,
    }
}

fn health(status: &ClusterStatus, ready: &Verdict) -> Health {
    if let Some(operation) = status.operation.as_ref().filter(|it| it.status == OperationStatus::Failed) {
        let unexplained = || Error::new(Code::Provider, &ready.message);
        return Health::Failed(operation.error.clone().unwrap_or_else(unexplained));
    }
    if status.provisioned && status.plan.is_some() {
        return Health::Unhealthy { deadline: 0, why: "It differs from its spec.".into() };
    }
    let since = status.conditions.get(READY).map_or(0, |ready| ready.last_transition_time.0.as_second());
    let unhealthy = |deadline| Health::Unhealthy { deadline, why: ready.message.clone() };
    match (ready.reason.as_str(), &status.error) {
        _ if ready.holds => Health::Usable,
        (reason::WAITING_FOR_NETWORK, _) => Health::Usable,
        (reason::MISSING, _) => unhealthy(0),
        (reason::DEGRADED | reason::STOPPED, _) => unhealthy(since + RECOVERY_SECONDS),
        (_, Some(error)) => Health::Blocked(error.clone()),
        _ => Health::Pending,
    }
}
