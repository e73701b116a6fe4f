//! The actions that bring a cluster to its Docker options.

use std::collections::BTreeSet;

use super::edit::PlanInput;
use super::{Action, Change, Impact};
use crate::provider::observed::{InspectedNode, Inspection};
use crate::spec::docker::port::LOOPBACK;
use crate::spec::draft::docker::{DockerDraft, SHAPES, differing};
use crate::spec::model::Spec;
use crate::text::{counted, listed};

/// The options that a node is made with.
const OF_NODES: [&str; 5] = ["registry", "mirrors", "certificates", "dnsSearch", "containerdPatches"];

/// What differs among the options that Kubernetes takes only once. Stating a default is no difference.
pub(super) fn reason_to_replace(old: &Spec, new: &Spec) -> Option<String> {
    let (was, is) = (&old.docker, &new.docker);
    let patches_differ = |pool: Option<&str>| {
        let [was, is] = [old, new].map(|spec| {
            spec.kubeadm_patches(pool).map(|it| (&it.kind, &it.api_version, &it.edit)).collect::<Vec<_>>()
        });
        was != is
    };
    let lasting =
        new.node_pools.iter().map(|pool| pool.name.as_str()).filter(|name| old.pool(name).is_some());
    let checks = [
        ("network", was.network != is.network),
        ("apiAddress", was.api_address.unwrap_or(LOOPBACK) != is.api_address.unwrap_or(LOOPBACK)),
        ("podSubnet", was.pod_range() != is.pod_range()),
        ("serviceSubnet", was.service_range() != is.service_range()),
        ("cni", was.has_default_cni() != is.has_default_cni()),
        ("kubeProxy", was.kube_proxy_mode() != is.kube_proxy_mode()),
        ("featureGates", was.feature_gates != is.feature_gates),
        ("runtimeConfig", was.runtime_config != is.runtime_config),
        ("kubeadmPatches", lasting.map(Some).chain([None]).any(patches_differ)),
    ];
    let changed: Vec<_> = checks.iter().filter(|(_, differs)| *differs).map(|(key, _)| key).collect();
    (!changed.is_empty()).then(|| format!("Only a new cluster can have another {}", listed(changed)))
}

pub(super) fn changed_keys(old: &Spec, new: &Spec) -> Vec<&'static str> {
    differing(&DockerDraft::from(&old.docker), &DockerDraft::from(&new.docker), SHAPES)
}

fn signed_differences(old: &[String], new: &[String]) -> Vec<String> {
    let gone = old.iter().filter(|entry| !new.contains(entry)).map(|entry| format!("- {entry}"));
    gone.chain(new.iter().filter(|entry| !old.contains(entry)).map(|entry| format!("+ {entry}"))).collect()
}

pub(super) fn rebuild(situation: &PlanInput, staying: &[&InspectedNode]) -> Option<Action> {
    let (old, new) = (&situation.recorded.spec, &situation.wanted.spec);
    let nodes: Vec<_> = staying.iter().filter(|node| node.needs_rebuild).collect();
    let mut causes = BTreeSet::new();
    for node in &nodes {
        let [was, is] = [old, new].map(|spec| {
            spec.mounts(node.pool.as_deref()).iter().map(|mount| format!("mount {mount}")).collect::<Vec<_>>()
        });
        causes.extend(signed_differences(&was, &is));
    }
    causes.extend(
        changed_keys(old, new).iter().filter(|key| OF_NODES.contains(key)).map(|key| format!("~ {key}")),
    );
    let names: Vec<_> = nodes.iter().map(|node| node.name.clone()).collect();
    let summary = format!("Rebuild {}", counted(names.len(), "node"));
    let effect = format!("The pods on {} restart; API objects and volume data stay", listed(&names));
    let fallback = causes.is_empty().then_some("Their mounts or files differ from the spec's");
    let hiding = causes
        .iter()
        .any(|cause| cause.starts_with("+ mount"))
        .then_some("A new mount takes the place of what a node had at its target");
    let lost: Vec<_> = nodes.iter().filter(|node| node.has_lost_mount).map(|node| &node.name).collect();
    let loss = (!lost.is_empty()).then(|| {
        format!(
            "The source of a mount is gone, so data outside /var is lost on {}. Put it back to keep that",
            listed(lost)
        )
    });
    let impact = if loss.is_some() { Impact::Destructive } else { Impact::Disruptive };
    let action = Action::new(summary, impact, Change::Rebuild { nodes: names })
        .with(causes)
        .with(fallback)
        .with(hiding);
    (!nodes.is_empty()).then(|| action.with([loss.unwrap_or(effect)]))
}

/// The actions for what runs beside the nodes, and for the images in them.
pub fn host_integration(found: &Inspection, spec: &Spec) -> Vec<Action> {
    let found = &found.surroundings;
    let registry = spec.docker.registry.filter(|_| !found.has_registry).map(|port| {
        Action::new(
            format!("Connect the registry at localhost:{port}"),
            Impact::InPlace,
            Change::ConnectRegistry,
        )
    });
    let differences = signed_differences(&found.published, &spec.published());
    let lasting = spec.published().iter().any(|entry| found.published.contains(entry));
    let ports = (!differences.is_empty()).then(|| {
        Action::new("Change the published ports", Impact::InPlace, Change::Publish)
            .with(differences)
            .with(lasting.then_some("Open connections through its other ports are cut"))
    });
    let images = (!found.absent_images.is_empty()).then(|| loading(found.absent_images.clone(), Vec::new()));
    [registry, ports, images].into_iter().flatten().collect()
}

pub fn loading(images: Vec<String>, archives: Vec<String>) -> Action {
    let summary = format!("Load {}", listed(images.iter().chain(&archives)));
    Action::new(summary, Impact::InPlace, Change::Load { images, archives })
}

/// For the plan of a new cluster.
pub(super) fn creation_details(spec: &Spec) -> Vec<String> {
    let mounts = spec.node_sections().into_iter().flat_map(|(_, _, options)| options.mounts);
    let mut details: Vec<_> = spec.published().iter().map(|entry| format!("+ {entry}")).collect();
    details.extend(mounts.map(|mount| format!("+ mount {mount}")));
    details.extend(spec.docker.registry.map(|port| format!("+ registry at localhost:{port}")));
    details.extend(spec.docker.images.iter().map(|image| format!("+ image {image}")));
    details.extend((!spec.docker.has_default_cni()).then(|| "No pod network: it waits for yours".into()));
    details
}

#[doc(hidden)]
pub use self::host_integration as surroundings;
