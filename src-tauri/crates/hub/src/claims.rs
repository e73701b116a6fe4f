//! Claims a cluster from a ready pool.

use std::time::Duration;

use kube::ResourceExt;
use serde_json::json;
use skerry_core::error::LogError;
use skerry_core::spec::values::Seconds;
use skerry_core::text::quoted;
use skerry_core::{Code, Error, Result};
use skerry_crds::claim::{ClaimSpec, ClusterClaim};
use skerry_crds::cluster::reason::WAITING_FOR_NETWORK;
use skerry_crds::conditions::READY;
use skerry_crds::names::CREATED_BY_ANNOTATION;
use tokio::time::Instant;

use crate::client::{Hub, Write, same_object};
use crate::listing::HubCluster;
use crate::watch::Watch;

/// A claim has this lifetime until it has its cluster, so that one whose process was killed in the queue goes soon.
const PROVISIONAL_TTL: Seconds = Seconds(300);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);

impl Hub {
    /// Takes a cluster from the pool. `default_ttl` is its lifetime if the pool states none, and `announce` is called
    /// once if there is a wait. The claim is withdrawn if it fails, or once `cancelled` resolves.
    pub async fn claim(
        &self,
        pool: &str,
        default_ttl: Option<Seconds>,
        patience: Seconds,
        announce: impl FnOnce(),
        cancelled: impl Future<Output = ()>,
    ) -> Result<HubCluster> {
        self.require_tunnel_permissions().await?;
        let found = self.ready_pool(pool).await?.ok_or_else(|| {
            Error::new(Code::NotFound, format!("{} has no ready pool called {}.", self.name, quoted(pool)))
                .remedy("`skerry ready-pool` lists them.")
        })?;
        let most = found.member.spec.ttl;
        let ttl = most.map_or(PROVISIONAL_TTL, |most| most.min(PROVISIONAL_TTL));
        let mut claim = ClusterClaim::new("", ClaimSpec { pool: pool.into(), ttl: Some(ttl.to_string()) });
        claim.metadata.name = None;
        claim.metadata.generate_name = Some(format!("{pool}-claim-"));
        claim.annotations_mut().extend(self.user().await.map(|user| (CREATED_BY_ANNOTATION.into(), user)));
        let claim = self.put(&claim, Write::Real).await?;
        let claiming = async {
            let name = self.await_cluster(&claim, patience, announce).await?;
            self.set_claim_ttl(&claim, default_ttl.filter(|_| most.is_none())).await?;
            self.cluster(&name).await?.ok_or_else(|| self.gone(&name))
        };
        let outcome = tokio::select! {
            outcome = Box::pin(claiming) => outcome,
            () = cancelled => Err(Error::new(Code::Cancelled, "Cancelled.")),
        };
        let tidying = match &outcome {
            // The cluster may outlive its pool, and still needs the pool's files then.
            Ok(HubCluster { resource, .. }) => self.own_files(&**resource, &json!(resource.spec)).await,
            Err(_) => self.remove::<ClusterClaim>(&claim.name_any(), same_object(&claim)).await,
        };
        tidying.or_log("tidying up after a claim");
        outcome
    }

    /// Waits until the claim is Ready, and returns the name of its cluster.
    async fn await_cluster(
        &self,
        claim: &ClusterClaim,
        patience: Seconds,
        announce: impl FnOnce(),
    ) -> Result<String> {
        let mut announce = Some(announce);
        let mut watch = Watch::of(self, claim);
        let since = Instant::now();
        loop {
            let current = watch.next().await?.ok_or_else(|| self.gone(&claim.name_any()))?;
            let status = current.status.unwrap_or_default();
            match (status.cluster, status.conditions.get(READY)) {
                (Some(name), _) if status.conditions.holds(READY) => return Ok(name),
                (Some(name), Some(ready)) if ready.reason == WAITING_FOR_NETWORK => return Ok(name),
                (Some(_), Some(ready)) if since.elapsed() > ANSWER_TIMEOUT + Duration::from(patience) => {
                    return Err(Error::new(
                        Code::Timeout,
                        format!("The claimed cluster cannot be used. {}", ready.message),
                    )
                    .remedy("Claim another."));
                }
                (None, Some(ready)) if since.elapsed() >= patience.into() => {
                    let message = format!("{} had no cluster ready within {patience}.", claim.spec.pool);
                    return Err(Error::new(Code::Timeout, message).remedy(&ready.message));
                }
                (None, Some(_)) => announce.take().map_or((), |announce| announce()),
                (None, None) if since.elapsed() > ANSWER_TIMEOUT => {
                    return Err(self.unanswered(ANSWER_TIMEOUT));
                }
                _ if since.elapsed() > ANSWER_TIMEOUT + Duration::from(patience) => {
                    return Err(self.unanswered(ANSWER_TIMEOUT));
                }
                _ => {}
            }
        }
    }
}
