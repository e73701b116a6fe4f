//! What "usable" means, and the waits for it.

use std::time::Duration;

use futures::StreamExt;
use futures::future::try_join_all;
use futures::stream::FuturesUnordered;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Node, Pod, ServiceAccount};
use kube::{Api, Client, ResourceExt};
use skerry_core::Result;
use skerry_core::progress::Progress;

use crate::api;
use crate::node_files::CLUSTER_RESOLVER_PATH;
use crate::shell::Shell;

pub const API_STEP: &str = "API server answers";
pub const NODES_STEP: &str = "Nodes are Ready";
pub const DNS_STEP: &str = "DNS answers";
pub const DNS_PODS: &str = "k8s-app=kube-dns";

pub const BOOT_LIMIT: Duration = Duration::from_secs(90);
pub const WAIT_LIMIT: Duration = Duration::from_secs(180);
const EXTRA_PER_NODE: Duration = Duration::from_secs(5);

/// After a restart, the API shows what a node reported before it, until the kubelet reports again.
pub fn is_ready(node: &Node, booted: Timestamp) -> bool {
    let conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
    let mut taints = node.spec.iter().flat_map(|spec| spec.taints.iter().flatten());
    let reports_ready = conditions.filter(|condition| condition.type_ == "Ready").any(|ready| {
        let heartbeat = ready.last_heartbeat_time.as_ref();
        ready.status == "True" && heartbeat.is_some_and(|time| time.0.as_second() >= booted.as_second())
    });
    reports_ready
        && !taints.any(|taint| {
            matches!(&*taint.key, "node.kubernetes.io/not-ready" | "node.kubernetes.io/unreachable")
        })
}

pub fn is_serving(pod: &Pod, booted: Timestamp) -> bool {
    let mut containers = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
    pod.metadata.deletion_timestamp.is_none()
        && containers.any(|container| {
            let started =
                container.state.as_ref().and_then(|state| state.running.as_ref()?.started_at.as_ref());
            container.ready && started.is_some_and(|time| time.0.as_second() >= booted.as_second())
        })
}

/// Waits until the nodes are Ready, and each of them can look up a Service through the cluster's DNS.
pub async fn await_usable(client: &Client, nodes: &[Shell], progress: &dyn Progress) -> Result<()> {
    let limit = WAIT_LIMIT + EXTRA_PER_NODE * nodes.len() as u32;
    let waiting = async {
        progress.step(NODES_STEP, limit, await_nodes(client, nodes, progress)).await?;
        progress.step(DNS_STEP, limit, await_dns(client, nodes)).await
    };
    let mut ends: FuturesUnordered<_> = nodes.iter().map(Shell::end).collect();
    tokio::select! {
        outcome = waiting => outcome,
        Some(error) = ends.next() => Err(error),
    }
}

async fn await_nodes(client: &Client, shells: &[Shell], progress: &dyn Progress) -> Result<()> {
    let all_ready = |nodes: &[Node]| {
        let is_up = |shell: &&Shell| {
            nodes.iter().any(|node| node.name_any() == shell.node && is_ready(node, shell.booted))
        };
        let ready = shells.iter().filter(is_up).count();
        progress.advance(&format!("{ready} of {}", shells.len()), None);
        ready == shells.len()
    };
    api::await_objects(&Api::all(client.clone()), "", all_ready).await;
    // Pods are refused until their namespace has its default account.
    let accounts: Api<ServiceAccount> = Api::namespaced(client.clone(), "default");
    api::await_objects(&accounts, "", |accounts| {
        accounts.iter().any(|account| account.name_any() == "default")
    })
    .await;
    Ok(())
}

async fn await_dns(client: &Client, shells: &[Shell]) -> Result<()> {
    let pods: Api<Pod> = Api::namespaced(client.clone(), "kube-system");
    // The control plane comes first if it is among them, and DNS runs there.
    let booted =
        shells.first().filter(|shell| shell.node.ends_with("-control-plane")).map(|shell| shell.booted);
    api::await_objects(&pods, DNS_PODS, |pods| {
        pods.iter().any(|pod| is_serving(pod, booted.unwrap_or_default()))
    })
    .await;
    // The images have no dig, so the C library asks, with the cluster's resolver mounted for it alone.
    // The script gives up after a while, or it would run on when a wait is cancelled.
    let probe = format!(
        "unshare --mount bash -ec 'mount --bind {CLUSTER_RESOLVER_PATH} /etc/resolv.conf
        while ((SECONDS < 10)); do
          timeout 0.$((3 + SECONDS * 2 / 3)) getent ahostsv4 kubernetes.default.svc.cluster.local. && exit
          sleep 0.1
        done'"
    );
    let probes = shells.iter().map(|shell| async {
        while shell.run("look up a name", &probe).await?.is_empty() {}
        Ok(())
    });
    try_join_all(probes).await.map(drop)
}
