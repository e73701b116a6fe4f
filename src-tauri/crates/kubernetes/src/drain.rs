//! Takes nodes out of a cluster: cordons them, evicts their pods, and deletes their Node objects.

use std::time::{Duration, Instant};

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::{DeleteParams, EvictParams, ListParams, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};
use skerry_core::provider::Progress;
use skerry_core::spec::values::Seconds;
use skerry_core::{Code, Error, Result};

use crate::error::{KubeResult, has_status};
use crate::workloads::{full_name, is_evictable, node_of};

/// The annotation that marks a node as cordoned by Skerry, and not by someone else.
pub const DRAINING_ANNOTATION: &str = "skerry.dev/draining";
/// The pause between two rounds of evictions. A budget's refusal has to be tried again, so a watch would not do.
const EVICTION_INTERVAL: Duration = Duration::from_millis(400);

/// An eviction that a disruption budget has refused.
struct RefusedEviction<'a> {
    pod: &'a Pod,
    /// The API server's explanation.
    reason: String,
}

/// Returns all Node objects.
pub async fn list_nodes(client: &Client) -> Result<Vec<Node>> {
    let nodes = Api::<Node>::all(client.clone()).list(&ListParams::default()).await;
    Ok(nodes.for_job("list the nodes")?.items)
}

/// Keeps new pods off a node. One that is cordoned already, or does not exist, stays as it is.
pub async fn cordon(client: &Client, name: &str) -> Result<()> {
    let is_schedulable = |node: &Node| node.spec.as_ref().is_none_or(|spec| spec.unschedulable != Some(true));
    let patch = json!({
        "metadata": {"annotations": {DRAINING_ANNOTATION: "true"}},
        "spec": {"unschedulable": true},
    });
    patch_node_if(client, name, is_schedulable, patch).await
}

/// Undoes [`cordon`]. A node that someone else has cordoned stays as it is.
pub async fn uncordon(client: &Client, name: &str) -> Result<()> {
    let is_draining = |node: &Node| node.annotations().contains_key(DRAINING_ANNOTATION);
    let patch = json!({
        "metadata": {"annotations": {DRAINING_ANNOTATION: null}},
        "spec": {"unschedulable": false},
    });
    patch_node_if(client, name, is_draining, patch).await
}

async fn patch_node_if(
    client: &Client,
    name: &str,
    is_needed: fn(&Node) -> bool,
    patch: Value,
) -> Result<()> {
    let nodes = Api::<Node>::all(client.clone());
    let job = format!("cordon or uncordon {name}");
    if nodes.get_opt(name).await.for_job(&job)?.is_some_and(|node| is_needed(&node)) {
        tracing::info!(node = name, unschedulable = %patch["spec"]["unschedulable"], "changing a node's cordon");
        nodes.patch(name, &PatchParams::default(), &Patch::Merge(patch)).await.for_job(&job)?;
    }
    Ok(())
}

/// Evicts the pods of cordoned nodes, and waits until they are gone.
///
/// Name only nodes that are up: nothing would confirm the end of the pods on the others. It fails when a disruption
/// budget refuses an eviction and no pod has left for `budget_timeout`. The caller sets the overall deadline.
pub async fn evict_pods(
    client: &Client,
    nodes: &[String],
    budget_timeout: Seconds,
    progress: &dyn Progress,
) -> Result<()> {
    let mut fewest_pods = usize::MAX;
    let mut last_progress = Instant::now();
    loop {
        let pods: Vec<_> = pods_on(client, nodes).await?.into_iter().filter(is_evictable).collect();
        let Some(first) = pods.first() else { return Ok(()) };
        if pods.len() < fewest_pods {
            fewest_pods = pods.len();
            last_progress = Instant::now();
        }
        let not_yet_evicted = pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none());
        let refusals = try_join_all(not_yet_evicted.map(|pod| evict(client, pod))).await?;
        match refusals.into_iter().flatten().next() {
            Some(refused) if last_progress.elapsed() >= Duration::from(budget_timeout) => {
                return Err(blocked_error(&refused, budget_timeout));
            }
            Some(refused) => progress.advance(&format!("a budget holds {}", full_name(refused.pod)), None),
            None => progress.advance(&format!("waiting for {}", full_name(first)), None),
        }
        tokio::time::sleep(EVICTION_INTERVAL).await;
    }
}

/// Asks for a pod's eviction, and returns the refusal if a disruption budget does not let it go.
async fn evict<'a>(client: &Client, pod: &'a Pod) -> Result<Option<RefusedEviction<'a>>> {
    tracing::debug!(pod = full_name(pod), "evicting");
    match pod_api(client, pod).evict(&pod.name_any(), &EvictParams::default()).await {
        Err(kube::Error::Api(status)) if status.code == 429 => {
            let cause = status.details.as_ref().and_then(|details| details.causes.first());
            let reason = cause.map_or(&status.message, |cause| &cause.message).clone();
            Ok(Some(RefusedEviction { pod, reason }))
        }
        Err(error) if has_status(&error, 404) => Ok(None),
        result => {
            result.for_job(&format!("evict the pod {}", full_name(pod)))?;
            Ok(None)
        }
    }
}

fn blocked_error(refused: &RefusedEviction, timeout: Seconds) -> Error {
    let pod = full_name(refused.pod);
    let node = node_of(refused.pod).unwrap_or_default();
    let message =
        format!("The pod {pod} has blocked the removal of {node} for {timeout}. {}.", refused.reason);
    Error::new(Code::Blocked, message).remedy(
        "Loosen the budget, add replicas or delete the pod, then try again. timeouts.drain sets how long to wait.",
    )
}

/// Deletes those of the Node objects that exist.
pub async fn delete_nodes(client: &Client, names: &[String]) -> Result<()> {
    let nodes = Api::<Node>::all(client.clone());
    for name in names {
        tracing::info!(node = name, "deleting a Node");
        let result = nodes.delete(name, &DeleteParams::default()).await;
        if !result.as_ref().is_err_and(|error| has_status(error, 404)) {
            result.for_job(&format!("delete the node {name}"))?;
        }
    }
    Ok(())
}

/// Deletes the pods of nodes that are gone, without a grace period. Kubernetes would take a minute to notice that
/// they have no node. It still does so for a pod that cannot be deleted here.
pub async fn delete_pods(client: &Client, nodes: &[String]) -> Result<()> {
    let at_once = DeleteParams::default().grace_period(0);
    for pod in pods_on(client, nodes).await? {
        if let Err(error) = pod_api(client, &pod).delete(&pod.name_any(), &at_once).await {
            tracing::debug!(pod = full_name(&pod), %error, "could not delete a pod of a removed node");
        }
    }
    Ok(())
}

async fn pods_on(client: &Client, nodes: &[String]) -> Result<Vec<Pod>> {
    let pods = Api::<Pod>::all(client.clone()).list(&ListParams::default()).await.for_job("list the pods")?;
    let is_on_one = |pod: &Pod| node_of(pod).is_some_and(|node| nodes.iter().any(|name| name == node));
    Ok(pods.into_iter().filter(is_on_one).collect())
}

/// Returns the API of the pods in this pod's namespace.
fn pod_api(client: &Client, pod: &Pod) -> Api<Pod> {
    Api::namespaced(client.clone(), &pod.namespace().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mock_server::{MockServer, Reply};

    #[tokio::test]
    async fn a_node_that_someone_else_has_cordoned_is_left_alone() {
        let node = Reply::json(json!({"metadata": {"name": "a"}, "spec": {"unschedulable": true}}));
        let server = MockServer::start([node.clone(), node]).await;
        cordon(&server.client(), "a").await.unwrap();
        uncordon(&server.client(), "a").await.unwrap();
        assert_eq!(server.requests(), ["GET /api/v1/nodes/a"; 2]);
    }

    #[tokio::test]
    async fn a_budgets_refusal_gives_its_cause_and_a_missing_pod_is_no_error() {
        let refusal = json!({"code": 429, "message": "Cannot evict", "details": {"causes": [{"message": "It needs 1"}]}});
        let server =
            MockServer::start([Reply::text(429, &refusal.to_string()), Reply::failure(404, "gone")]).await;
        let pod = json!({"metadata": {"name": "web", "namespace": "shop"}});
        let pod = serde_json::from_value(pod).unwrap();
        assert_eq!(evict(&server.client(), &pod).await.unwrap().unwrap().reason, "It needs 1");
        assert!(evict(&server.client(), &pod).await.unwrap().is_none());
    }
}
