//! Drains workers through the eviction API, then removes them.

use std::time::{Duration, Instant};

use futures::future::{join_all, try_join_all};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::{DeleteParams, EvictParams, ListParams, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::json;
use skerry_core::quantity::Span;
use skerry_core::text::counted;
use skerry_core::{Code, Error, Result};

use super::Work;
use crate::api::{self, KubeResult};
use crate::readiness::{self, WAIT_LIMIT};
use crate::registration::{DRAINING_ANNOTATION, MARKS_ANNOTATION};
use crate::{teardown, workloads};

/// Pods may ask for long grace periods.
const DRAIN_LIMIT: Duration = Duration::from_secs(900);
const BUDGET_PATIENCE: Span = Span(60);
const DRAIN_PAUSE: Duration = Duration::from_millis(400);

pub fn steps(count: usize) -> Vec<String> {
    ["Drain", "Remove"].map(|verb| format!("{verb} {}", counted(count, "node"))).into()
}

pub(super) async fn run(work: &Work<'_>, names: &[String]) -> Result<()> {
    let steps = steps(names.len());
    if let Err(error) = work.progress.step(&steps[0], DRAIN_LIMIT, drain(work, names)).await {
        let reopening = try_join_all(names.iter().map(|name| set_draining(&work.client, name, false)));
        if matches!(tokio::time::timeout(Duration::from_secs(10), reopening).await, Ok(Ok(_))) {
            work.progress.notice("No node was removed, and all take pods again.");
        }
        return Err(error);
    }
    work.progress.firm_step(&steps[1], discard(work, names)).await
}

/// Cordons or uncordons a node. One that someone else cordoned stays as it is.
pub(super) async fn set_draining(client: &Client, name: &str, is_draining: bool) -> Result<()> {
    let (nodes, job) = (Api::<Node>::all(client.clone()), format!("cordon or uncordon {name}"));
    let Some(node) = nodes.get_opt(name).await.for_job(&job)? else { return Ok(()) };
    let is_cordoned = node.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true));
    if (is_draining && is_cordoned) || (!is_draining && !node.annotations().contains_key(DRAINING_ANNOTATION))
    {
        return Ok(());
    }
    let patch = json!({
        "metadata": {"annotations": {DRAINING_ANNOTATION: is_draining.then_some("true")}},
        "spec": {"unschedulable": is_draining},
    });
    nodes.patch(name, &PatchParams::default(), &Patch::Merge(patch)).await.map(drop).for_job(&job)
}

async fn pods_on(client: &Client, names: &[String]) -> Result<Vec<Pod>> {
    let pods = Api::<Pod>::all(client.clone()).list(&ListParams::default()).await.for_job("list the pods")?;
    Ok(pods
        .into_iter()
        .filter(|pod| workloads::node_of(pod).is_some_and(|node| names.iter().any(|name| name == node)))
        .collect())
}

async fn drain(work: &Work<'_>, names: &[String]) -> Result<()> {
    let client = &work.client;
    try_join_all(names.iter().map(|name| set_draining(client, name, true))).await?;
    // The pods of a node that is down are not running, and nothing would confirm their end.
    let (holdings, objects) =
        (work.holdings().await?, Api::<Node>::all(client.clone()).list(&ListParams::default()).await);
    let objects = objects.for_job("list the nodes")?.items;
    let is_up = |name: &&String| {
        holdings.nodes.values().any(|node| node.seat.name == **name && node.is_running())
            && objects
                .iter()
                .any(|node| node.name_any() == **name && readiness::is_ready(node, Default::default()))
    };
    let live: Vec<_> = names.iter().filter(is_up).cloned().collect();
    let patience = work.site.spec.timeouts.drain.unwrap_or(BUDGET_PATIENCE);
    let (mut fewest, mut last_progress) = (usize::MAX, Instant::now());
    loop {
        let pods: Vec<_> =
            pods_on(client, &live).await?.into_iter().filter(workloads::is_evictable).collect();
        if pods.is_empty() {
            return Ok(());
        }
        if pods.len() < fewest {
            (fewest, last_progress) = (pods.len(), Instant::now());
        }
        let untouched = pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none());
        let refusals = try_join_all(untouched.map(|pod| evict(client, pod))).await?;
        match refusals.into_iter().flatten().next() {
            Some((pod, reason)) if last_progress.elapsed() >= Duration::from(patience) => {
                return Err(blocked(pod, &reason, patience));
            }
            Some((pod, _)) => {
                work.progress.advance(&format!("a budget holds {}", workloads::full_name(pod)), None)
            }
            None => work.progress.advance(&format!("waiting for {}", workloads::full_name(&pods[0])), None),
        }
        tokio::time::sleep(DRAIN_PAUSE).await;
    }
}

/// Returns the pod and Kubernetes' reason if a disruption budget does not let it go.
async fn evict<'a>(client: &Client, pod: &'a Pod) -> Result<Option<(&'a Pod, String)>> {
    let pods = Api::<Pod>::namespaced(client.clone(), &pod.namespace().unwrap_or_default());
    match pods.evict(&pod.name_any(), &EvictParams::default()).await {
        Err(kube::Error::Api(status)) if status.code == 429 => {
            let cause = status.details.as_ref().and_then(|details| details.causes.first());
            Ok(Some((pod, cause.map_or(&status.message, |cause| &cause.message).clone())))
        }
        Err(error) if api::has_status(&error, 404) => Ok(None),
        other => other.map(|_| None).for_job(&format!("evict the pod {}", workloads::full_name(pod))),
    }
}

fn blocked(pod: &Pod, reason: &str, patience: Span) -> Error {
    let (name, node) = (workloads::full_name(pod), workloads::node_of(pod).unwrap_or_default());
    Error::new(Code::Blocked, format!("The pod {name} has blocked the removal of {node} for {patience}. {reason}."))
        .remedy("Loosen the budget, add replicas or delete the pod, then try again. timeouts.drain sets how long to wait.")
}

/// Removes the nodes without asking their pods. The Node goes first, so none outlives its container.
pub(super) async fn discard(work: &Work<'_>, names: &[String]) -> Result<()> {
    let removing = async {
        let unregistered = unregister(&work.client, names).await;
        loop {
            let holdings = work.holdings().await?;
            let doomed = holdings.nodes.values().filter(|node| names.contains(&node.seat.name));
            let removals =
                join_all(doomed.map(|node| teardown::remove_node(&work.daemon.docker, node))).await;
            if !removals.into_iter().collect::<Result<Vec<_>>>()?.contains(&false) {
                return unregistered.and(delete_pods(&work.client, names).await);
            }
            tokio::time::sleep(DRAIN_PAUSE).await;
        }
    };
    tokio::time::timeout(WAIT_LIMIT, removing).await.unwrap_or_else(|_| {
        Err(Error::new(Code::Timeout, "The nodes could not be removed in time.")
            .remedy("Check that no other container uses their volumes."))
    })
}

async fn unregister(client: &Client, names: &[String]) -> Result<()> {
    for name in names {
        match Api::<Node>::all(client.clone()).delete(name, &DeleteParams::default()).await {
            Err(error) if api::has_status(&error, 404) => {}
            other => other.map(drop).for_job(&format!("delete the node {name}"))?,
        }
    }
    Ok(())
}

/// Kubernetes would take a minute to notice that these pods have no node.
async fn delete_pods(client: &Client, nodes: &[String]) -> Result<()> {
    for pod in pods_on(client, nodes).await? {
        let pods = Api::<Pod>::namespaced(client.clone(), &pod.namespace().unwrap_or_default());
        pods.delete(&pod.name_any(), &DeleteParams::default().grace_period(0)).await.ok();
    }
    Ok(())
}

/// Deletes those of Skerry's Nodes whose container and volume someone has removed.
pub(super) async fn forget_lost_nodes(work: &Work<'_>) -> Result<()> {
    let forgetting = async {
        let holdings = work.holdings().await?;
        let objects = Api::<Node>::all(work.client.clone())
            .list(&ListParams::default())
            .await
            .for_job("list the nodes")?;
        let ours = objects
            .iter()
            .filter(|node| node.annotations().contains_key(MARKS_ANNOTATION))
            .map(Node::name_any);
        let lost: Vec<_> =
            ours.filter(|name| holdings.nodes.values().all(|node| node.seat.name != *name)).collect();
        if !lost.is_empty() {
            unregister(&work.client, &lost).await?;
            delete_pods(&work.client, &lost).await?;
        }
        Ok(())
    };
    work.progress.within(WAIT_LIMIT, forgetting).await
}
