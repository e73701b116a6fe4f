//! Finds out before anything is made whether a spec can work on the hub.

mod fields;
mod room;

use k8s_openapi::api::core::v1::Service;
use k8s_openapi::api::networking::v1::NetworkPolicy;
use skerry_core::provider::{Inspection, PreflightResult};
use skerry_core::spec::Cluster;
use skerry_core::{Problem, Result};
use skerry_crds::names::api_service;
use skerry_node::topology::{self, NodeIdentity};

use crate::hub::{Hub, name_taken};
use crate::machines::inventory;
use crate::objects::network;
use crate::ranges::HubLayout;

/// Checks the spec, and fills in its ranges. For a cluster that gets no new nodes, sizes or ranges, it only reads its own objects.
pub async fn run(hub: &Hub, cluster: &Cluster, existing: Option<&Inspection>) -> Result<PreflightResult> {
    let (mut result, image) = fields::check(&hub.settings, cluster, existing);
    let (service_name, policy_name) = (api_service(&cluster.name), network::policy_name(&hub.owner));
    let (service, policy, present) = tokio::try_join!(
        hub.get_any::<Service>(&service_name),
        hub.get_any::<NetworkPolicy>(&policy_name),
        inventory::nodes(hub)
    )?;
    let clashes = [
        service.as_ref().filter(|service| !hub.owns(*service)).map(|_| name_taken::<Service>(&service_name)),
        policy.filter(|policy| !hub.owns(policy)).map(|_| name_taken::<NetworkPolicy>(&policy_name)),
    ];
    for error in clashes.into_iter().flatten() {
        result.problems.push(Problem::new("metadata.name", error.message, "Choose another name."));
    }

    let mut spec = cluster.spec.clone();
    let stored = service.as_ref().filter(|service| hub.owns(*service)).and_then(network::stored_ranges);
    let options = &mut spec.docker;
    options.pod_subnet = options.pod_subnet.or(stored.map(|(pods, _)| pods));
    options.service_subnet = options.service_subnet.or(stored.map(|(_, services)| services));
    let has_new_ranges = stored.is_none() || stored != options.pod_subnet.zip(options.service_subnet);
    result.problems.extend(Box::pin(room::check_resizes(hub, &spec, &present)).await?);
    let added = added_nodes(cluster, present.into_iter().map(|objects| objects.node).collect());
    let layout = if has_new_ranges || !added.is_empty() {
        HubLayout::fetch(&hub.client).await?
    } else {
        HubLayout::default()
    };
    if has_new_ranges {
        layout.complete(&mut spec);
        result.problems.extend(layout.problems(&spec));
    }
    let is_sound = result.problems.is_empty() && spec.node_count() <= topology::MAX_NODES.into();
    if let Some(image) = image.filter(|_| is_sound && !added.is_empty()) {
        Box::pin(room::check(hub, &spec, &image, &added, &layout, &mut result)).await?;
    }
    Ok(PreflightResult { completed: Some(spec), ..result })
}

/// Returns the nodes that the spec has beyond those that are there.
fn added_nodes(cluster: &Cluster, mut nodes: Vec<NodeIdentity>) -> Vec<NodeIdentity> {
    let present = nodes.len();
    if !nodes.iter().any(NodeIdentity::is_control_plane) {
        nodes.push(NodeIdentity::control_plane(&cluster.name));
    }
    for pool in &cluster.spec.node_pools {
        let members = nodes.iter().filter(|node| node.pool() == Some(&pool.name)).count() as u32;
        nodes.extend(topology::allocate_workers(
            cluster,
            &pool.name,
            pool.count.saturating_sub(members),
            &nodes,
        ));
    }
    nodes.split_off(present)
}
