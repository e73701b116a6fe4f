//! Looks at a cluster, without writing to the hub.

use skerry_core::error::LogError;
use skerry_core::provider::{Inspection, Node, NodeState, Observed, Target};
use skerry_core::spec::Spec;
use skerry_core::{Code, Error, Result};
use skerry_crds::names::API_PORT;
use skerry_files::ClusterFiles;
use skerry_node::context::ClusterContext;
use skerry_node::health::status::{HealthReport, node_state};
use skerry_node::inspect::SURVEY_TIMEOUT;
use skerry_node::runtime::MachineState;
use skerry_node::state::ClusterState;

use crate::hub::Hub;
use crate::machines::inventory::{self, NodeObjects};
use crate::machines::resize;
use crate::objects::network;
use crate::runtime::PodsRuntime;
use crate::{images, size};

/// Reads the cluster's state. Users can edit that, so it must not send the operator to any other server.
pub fn state(hub: &Hub, target: &Target) -> Result<ClusterState> {
    let state = ClusterState::load(&ClusterFiles::of(target))?;
    if state.api_names == network::api_names(&hub.owner) && state.api_port == API_PORT {
        return Ok(state);
    }
    Err(Error::new(Code::Storage, "The cluster's stored state names another API server than its own.")
        .remedy("Restore its Secret, or delete the cluster and create it again."))
}

pub fn context(hub: &Hub, target: &Target) -> Result<ClusterContext> {
    Ok(ClusterContext::new(size::host(), target, state(hub, target)?))
}

/// Returns how the cluster is, unless it has no nodes. No command is run in any of them.
pub async fn observe(hub: &Hub, target: &Target) -> Result<Option<Observed>> {
    let nodes = inventory::nodes(hub).await?;
    if nodes.is_empty() {
        return Ok(None);
    }
    let booted_at =
        nodes.iter().find(|objects| objects.node.is_control_plane()).and_then(NodeObjects::booted_at);
    let asking = async {
        booted_at?;
        let client =
            state(hub, target).and_then(|state| state.client()).or_debug("connecting to a cluster")?;
        let asking = tokio::time::timeout(SURVEY_TIMEOUT, HealthReport::fetch(&client));
        asking.await.or_debug("asking a cluster for its health")?
    };
    let report = asking.await;
    let describe = |objects: &NodeObjects| {
        let state = node_state(
            &objects.status(),
            objects.booted_at(),
            report.as_ref(),
            target.cluster.spec.docker.cni(),
        );
        Node {
            name: objects.node.name.clone(),
            pool: objects.node.pool().map(String::from),
            state: unless_returning(state, objects),
            address: objects.machine.as_ref().map(|machine| machine.record.address.to_string()),
        }
    };
    let image = nodes.iter().find_map(|objects| images::read(&objects.machine.as_ref()?.record.image));
    Ok(Some(Observed {
        id: target.id.clone(),
        name: target.cluster.name.clone(),
        version: image.as_ref().map(|image| image.version.clone()),
        image: image.map(|image| image.reference),
        nodes: nodes.iter().map(describe).collect(),
        api_answers: report.is_some(),
        dns_ready: report
            .as_ref()
            .zip(booted_at)
            .is_some_and(|(report, booted_at)| report.is_dns_running(booted_at)),
        // The one port that a spec can have here is the ingress's, which is done without.
        ports_are_open: true,
        ..Observed::default()
    }))
}

/// Looks closely at a cluster that was last given the spec `recorded`.
pub async fn inspect(hub: &Hub, target: &Target, recorded: &Spec) -> Result<Inspection> {
    let nodes = inventory::nodes(hub).await?;
    let statuses: Vec<_> = nodes.iter().map(NodeObjects::status).collect();
    let runtime = PodsRuntime::unattended(hub, &target.cluster.spec);
    let context = context(hub, target)?;
    let mut inspection = skerry_node::inspect::inspect(&runtime, &context, &statuses, recorded).await;
    for (inspected, objects) in inspection.nodes.iter_mut().zip(&nodes) {
        inspected.state = unless_returning(inspected.state, objects);
        // A size that the hub refuses is for `preflight` to report.
        let trial = resize::would_restart(hub, objects, &context.spec).await;
        inspected.restarts_to_resize = trial.or_debug("trying a resize").unwrap_or_default();
    }
    Ok(inspection)
}

/// Keeps a node whose pod is on its way back from counting as stopped.
fn unless_returning(state: NodeState, objects: &NodeObjects) -> NodeState {
    let is_returning = match objects.state() {
        MachineState::Restarting => true,
        MachineState::Unusable => objects.pod.is_some(),
        _ => false,
    };
    if is_returning { NodeState::NotReady } else { state }
}
