//! A quick health check of a cluster, which asks its API server and not its runtime.

use std::time::Duration;

use futures::future::try_join_all;
use jiff::Timestamp;
use skerry_core::error::LogError;
use skerry_core::provider::{Node, NodeState, Observed, Target};
use skerry_core::spec::docker::Cni;
use skerry_files::ClusterFiles;
use skerry_kubernetes as kubernetes;

use crate::health::status::{self, HealthReport};
use crate::state::ClusterState;
use crate::topology;

/// How long a survey waits for an API server. A cluster that hangs must not hold up the list for long.
pub const SURVEY_TIMEOUT: Duration = Duration::from_secs(4);

/// Returns how a cluster is if its API alone shows it to be healthy, since reaching the runtime takes longer than that.
///
/// A node counts as Ready for a while after it has died, so each kubelet has to answer too.
pub async fn observe_if_healthy(target: &Target) -> Option<Observed> {
    // Only the runtime knows whether the ports are open.
    if !target.cluster.spec.published_entries().is_empty() {
        return None;
    }
    let state = ClusterState::load(&ClusterFiles::of(target)).or_debug("reading a cluster's state")?;
    let client = state.client().or_debug("making a cluster's client")?;
    let expected = topology::initial_nodes(&target.cluster);
    let paths: Vec<_> =
        expected.iter().map(|node| format!("/api/v1/nodes/{}/proxy/healthz", node.name)).collect();
    let asking = async {
        tokio::join!(
            HealthReport::fetch(&client),
            try_join_all(paths.iter().map(|path| kubernetes::get_text(&client, path)))
        )
    };
    let (report, kubelets) =
        tokio::time::timeout(SURVEY_TIMEOUT, asking).await.or_debug("waiting for a cluster's API")?;
    let report = report?;
    kubelets.or_debug("asking a cluster's kubelets")?;

    let mut nodes = Vec::new();
    for node in expected {
        if !status::reported_state(report.node(&node.name)?, Timestamp::UNIX_EPOCH, Cni::Default).is_healthy()
        {
            return None;
        }
        let pool = node.pool().map(String::from);
        nodes.push(Node { name: node.name, pool, state: NodeState::Ready, address: None });
    }
    report.is_dns_running(Timestamp::UNIX_EPOCH).then(|| Observed {
        id: target.id.clone(),
        name: target.cluster.name.clone(),
        nodes,
        api_answers: true,
        dns_ready: true,
        ..Observed::default()
    })
}
