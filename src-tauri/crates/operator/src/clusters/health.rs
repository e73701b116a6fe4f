//! Looks at how a cluster is, and keeps its kubeconfig's Secret current.

use std::time::Duration;

use k8s_openapi::ByteString;
use kube::ResourceExt;
use skerry_core::error::LogError;
use skerry_core::spec::Cluster;
use skerry_core::{Code, Error, Result};
use skerry_crds::cluster::{ClusterResource, reason};
use skerry_crds::conditions::Verdict;
use skerry_crds::names::{KUBECONFIG_KEY, kubeconfig_secret};

use super::controller::Clusters;
use super::record::Record;
use super::secrets;
use super::status::{StatusWriter, note_observation};

const OBSERVE_TIMEOUT: Duration = Duration::from_secs(20);

/// Brings back lost node pods, notes the nodes in the status, and returns whether the cluster can be used.
pub async fn observe(
    clusters: &Clusters,
    record: &Record,
    applied: &Cluster,
    status: &StatusWriter,
) -> Verdict {
    let observing = async {
        let provider = clusters.accounts.connect(&clusters.context, &applied.spec).await?.provider;
        let target = record.target(applied);
        let revived = provider.revive(&target).await;
        let observed = provider.observe(&target).await?;
        let verdict = note_observation(&mut status.get(), &*provider, &applied.spec, observed);
        Ok(match revived {
            // A quota may be why a node does not come back.
            Err(error) if !verdict.holds => Verdict::no(reason::DEGRADED, error.explanation()),
            revived => {
                revived.or_log("bringing back a cluster's nodes");
                verdict
            }
        })
    };
    let late = |_| Err(Error::new(Code::Timeout, "The cluster's provider does not answer."));
    let verdict: Result<_> = tokio::time::timeout(OBSERVE_TIMEOUT, observing).await.unwrap_or_else(late);
    verdict.unwrap_or_else(|error| Verdict::no(reason::UNREACHABLE, error.explanation()))
}

/// Writes the cluster's kubeconfig and its files into their Secrets, where those differ. This renews credentials that
/// are due, and puts back a Secret that someone has deleted.
pub async fn publish_secrets(
    clusters: &Clusters,
    resource: &ClusterResource,
    record: &Record,
    applied: &Cluster,
) -> Result<()> {
    let context = &*clusters.context;
    let connection = clusters.accounts.connect(context, &applied.spec).await?;
    connection.remember(&record.state.files)?;
    let text = record.kubeconfig(&*connection.provider, applied).await?;
    record.state.persist(context, resource).await?;
    let data = [(KUBECONFIG_KEY.into(), ByteString(text.into()))].into();
    secrets::write(context, resource, &kubeconfig_secret(&resource.name_any()), data).await
}
