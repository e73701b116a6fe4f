//! Changes when the operator deletes a cluster.

use std::time::Duration;

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::Patch;
use serde_json::json;
use skerry_core::spec::values::Seconds;
use skerry_core::{Code, Error, Result};
use skerry_crds::claim::ClusterClaim;
use skerry_crds::cluster::ClusterResource;
use skerry_crds::names::{EXPIRES_ANNOTATION, MAX_TTL_ANNOTATION, NEVER};
use tokio::time::Instant;

use crate::client::Hub;
use crate::listing::HubCluster;
use crate::watch::Watch;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);

impl Hub {
    /// Makes the cluster expire at `end`, in seconds since 1970, or never. Returns once the operator has noted that.
    pub async fn set_expiry(&self, cluster: &HubCluster, end: Option<i64>) -> Result<()> {
        let name = &cluster.cluster.name;
        if let Some(claim) = &cluster.claim {
            let since = cluster.status.lifetime_since.unwrap_or_else(|| Timestamp::now().as_second());
            let ttl = end.map(|end| Seconds((end - since).max(1).try_into().unwrap_or(u32::MAX)));
            let pool = &claim.spec.pool;
            let most = cluster
                .resource
                .annotations()
                .get(MAX_TTL_ANNOTATION)
                .and_then(|most| most.parse::<Seconds>().ok());
            if let Some(most) = most.filter(|most| ttl.is_none_or(|ttl| ttl > *most)) {
                let message =
                    format!("The ready pool {pool} lets {name} live for {most} from its claim, at most.");
                return Err(Error::new(Code::Blocked, message).remedy("Claim another when it has expired."));
            }
            return self.set_claim_ttl(claim, ttl).await;
        }
        let end = end.map(Timestamp::from_second).transpose().map_err(|_| {
            Error::new(Code::Invalid, "That is too far in the future.").remedy("Keep the cluster instead.")
        })?;
        let value = end.map_or(NEVER.into(), |end| end.to_string());
        let patch = json!({"metadata": {"uid": cluster.id, "annotations": {EXPIRES_ANNOTATION: value}}});
        let resource: ClusterResource = self.patch(name, Patch::Merge(patch)).await?;
        let mut watch = Watch::of(self, &resource);
        let since = Instant::now();
        while watch.next().await?.ok_or_else(|| self.gone(name))?.status.and_then(|it| it.expires_at) != end {
            if since.elapsed() > ANSWER_TIMEOUT {
                return Err(self.unanswered(ANSWER_TIMEOUT));
            }
        }
        Ok(())
    }

    /// Gives the claim this lifetime, or else its pool's, and waits until the operator has noted that.
    pub(crate) async fn set_claim_ttl(&self, claim: &ClusterClaim, ttl: Option<Seconds>) -> Result<()> {
        let name = claim.name_any();
        let patch = json!({"metadata": {"uid": claim.uid()}, "spec": {"ttl": ttl}});
        let claim: ClusterClaim = self.patch(&name, Patch::Merge(patch)).await?;
        let mut watch = Watch::of(self, &claim);
        let since = Instant::now();
        loop {
            let status = watch.next().await?.ok_or_else(|| self.gone(&name))?.status.unwrap_or_default();
            if status.observed_generation >= claim.metadata.generation {
                return Ok(());
            } else if since.elapsed() > ANSWER_TIMEOUT {
                return Err(self.unanswered(ANSWER_TIMEOUT));
            }
        }
    }
}
