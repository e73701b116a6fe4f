//! The small container that holds a cluster's published ports, so that they can change while its nodes run.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use bollard::models::{
    ContainerCreateBody, ContainerSummary, ContainerSummaryStateEnum as State, HostConfig, PortBinding,
};
use bollard::query_parameters::CreateContainerOptions;
use ipnet::Ipv4Net;
use k8s_openapi::api::core::v1::Service;
use kube::api::{ListParams, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};
use skerry_core::provider::{Link, Progress};
use skerry_core::spec::docker::port::{LOOPBACK, NodeTarget, Port, PortMapping};
use skerry_core::spec::docker::published::PublishedEntry;
use skerry_core::spec::values::{CONTROL_PLANE_ROLE, POOL_LABEL};
use skerry_core::{Code, Error, Result};
use skerry_kubernetes::{self as kubernetes, KubeResult, workloads};
use skerry_node::addresses::dial_address;
use skerry_node::context::ClusterContext;
use skerry_node::files::{FileSet, add_controller};
use skerry_node::health::BOOT_TIMEOUT;

use crate::client::daemon::Daemon;
use crate::client::errors::{DockerResult, Failure, request_error};
use crate::containers::inventory::{ClusterResources, Owner};
use crate::containers::{console, container, inventory, removal, restart_policy};
use crate::labels;
use crate::ports::host_ports::Picker;

const USER: &str = "skerry:forwarder";
/// On a Service: its ports, each with the loopback port that leads to it.
const LOOPBACK_ANNOTATION: &str = "skerry.dev/loopback-ports";
/// Docker cannot add a port to a running container, so those for Services are opened in advance.
const LOOPBACK_PORTS: usize = 16;
const FIRST_INNER_PORT: usize = 40_000;

/// A port of the host, and the one in the forwarder that Docker leads it to.
struct Opening {
    port: Port,
    inner: usize,
}

/// Replaces the forwarder by one with the spec's ports, or by none.
pub async fn publish(
    daemon: &Daemon,
    owner: &Owner,
    client: &Client,
    context: &mut ClusterContext,
    progress: &dyn Progress,
) -> Result<()> {
    remove(daemon, &ClusterResources::of(daemon, owner).await?).await?;
    if !context.spec.docker.load_balancers {
        progress.within(BOOT_TIMEOUT, release_services(client)).await?;
    }
    if context.spec.published_entries().is_empty() {
        return Ok(());
    }
    let openings = open(daemon, context).await?;
    context.save_state()?;
    let rights = json!([
        {"apiGroups": [""], "resources": ["nodes", "pods", "services"], "verbs": ["list", "watch"]},
        {"apiGroups": ["discovery.k8s.io"], "resources": ["endpointslices"], "verbs": ["list", "watch"]},
        {"apiGroups": [""], "resources": ["services/status"], "verbs": ["patch"]},
    ]);
    progress.within(BOOT_TIMEOUT, kubernetes::grant(client, USER, rights)).await?;
    let name = create(daemon, owner, context, &openings).await?;
    daemon.docker.start_container(&name, None).await.map_err(|cause| {
        let error = request_error(&cause, "publish the ports");
        if Failure::PortTaken.is(&cause) {
            Error { code: Code::Blocked, ..error }.remedy("Free that port, or choose another, and try again.")
        } else {
            error
        }
    })?;
    let is_working = |line: &str| line.contains("skerry: forwarding");
    progress
        .within(BOOT_TIMEOUT, console::await_line(&daemon.docker, &name, Default::default(), is_working))
        .await
}

pub async fn remove(daemon: &Daemon, resources: &ClusterResources) -> Result<()> {
    match resources.forwarder.as_ref().and_then(|forwarder| forwarder.id.as_ref()) {
        Some(id) => removal::force_remove(&daemon.docker, id).await,
        None => Ok(()),
    }
}

/// The spec's ports in their order, then those for Services. One that Skerry picks stays the same while it is free.
async fn open(daemon: &Daemon, context: &mut ClusterContext) -> Result<Vec<Opening>> {
    let stated = context
        .spec
        .port_mappings()
        .into_iter()
        .map(|publication| (publication.to_string(), publication.port));
    let spare = Port { host: None, ..Port::tcp_on_loopback(0) };
    let count = if context.spec.docker.load_balancers { LOOPBACK_PORTS } else { 0 };
    let wanted = stated.chain((0..count).map(|index| (format!("service {index}"), spare)));
    let (mut picker, mut openings) = (Picker::new(daemon, &context.spec).await?, Vec::new());
    let earlier = std::mem::take(&mut context.state.picked_ports);
    for (inner, (key, mut port)) in (FIRST_INNER_PORT..).zip(wanted) {
        if port.host.is_none() {
            let picked = picker.pick(port.address, port.protocol, earlier.get(&key).copied())?;
            context.state.picked_ports.insert(key, picked);
            port.host = Some(picked);
        }
        openings.push(Opening { port, inner });
    }
    Ok(openings)
}

/// Where Docker hands out no address: below its share of a cluster's own network, or at the far end of a shared one.
async fn balancer_range(daemon: &Daemon, owner: &Owner, context: &ClusterContext) -> Result<Ipv4Net> {
    let subnet = context.addresses().nodes;
    if context.has_fixed_addresses() {
        return Ok(subnet.load_balancer_block());
    }
    let taken = inventory::reserved::<Ipv4Net>(daemon, labels::BALANCERS).await?;
    subnet.shared_load_balancer_blocks().find(|block| !taken.contains(block)).ok_or_else(|| {
        Error::new(
            Code::HostUnfit,
            format!(
                "The network {} has no room for LoadBalancer addresses.",
                owner.network_name(&context.spec)
            ),
        )
        .remedy("Use a larger network, or leave docker.network out.")
    })
}

async fn create(
    daemon: &Daemon,
    owner: &Owner,
    context: &ClusterContext,
    openings: &[Opening],
) -> Result<String> {
    let publications = context.spec.port_mappings();
    let (stated, spare) = openings.split_at(publications.len());
    let range = match context.spec.docker.load_balancers {
        true => Some(balancer_range(daemon, owner, context).await?),
        false => None,
    };
    let addresses: Vec<Ipv4Addr> = range.iter().flat_map(Ipv4Net::hosts).collect();
    let settings = json!({
        "ports": publications.iter().zip(stated).map(rule).collect::<Value>(),
        "loopback": spare.iter().map(|it| json!({"host": it.port.host, "inner": it.inner})).collect::<Value>(),
        "addresses": addresses,
        "serviceRange": context.networking.services.0,
    });
    let links: Vec<_> =
        publications.iter().zip(stated).map(|(publication, opening)| link(publication, opening)).collect();
    let mut labels = owner.labels();
    let published: Vec<_> = context.spec.published_entries().iter().map(ToString::to_string).collect();
    labels.insert(labels::PUBLISHED.into(), json!(published).to_string());
    labels.insert(labels::LINKS.into(), json!(links).to_string());
    labels.extend(range.map(|range| (labels::BALANCERS.into(), range.to_string())));

    let binding = |Opening { port, inner }: &Opening| {
        let host = PortBinding {
            host_ip: Some(port.address.to_string()),
            host_port: port.host.map(|it| it.to_string()),
        };
        (format!("{inner}/{}", port.protocol), Some(vec![host]))
    };
    let bindings: HashMap<_, _> = openings.iter().map(binding).collect();
    let body = ContainerCreateBody {
        image: Some(context.state.image.id.clone()),
        entrypoint: Some(vec!["/bin/bash".into(), "/kind/skerry/forward.sh".into(), context.api_endpoint()]),
        stop_signal: Some("SIGKILL".into()),
        labels: Some(labels),
        exposed_ports: Some(bindings.keys().cloned().collect()),
        host_config: Some(HostConfig {
            network_mode: Some(owner.network_name(&context.spec)),
            port_bindings: Some(bindings),
            cap_add: Some(vec!["NET_ADMIN".into()]),
            sysctls: Some(HashMap::from([("net.ipv4.ip_forward".into(), "1".into())])),
            log_config: Some(container::readable_log()),
            restart_policy: Some(restart_policy::with_engine()),
            ..HostConfig::default()
        }),
        ..ContainerCreateBody::default()
    };
    let name = format!("skerry-{}-ports-{}", owner.name, owner.id);
    let options = CreateContainerOptions { name: Some(name.clone()), ..CreateContainerOptions::default() };
    daemon.docker.create_container(Some(options), body).await.to("create the container for the ports")?;

    let mut files = FileSet::default();
    add_controller(&mut files, context, "forwarder", USER)?;
    files.add("/kind/skerry/forward.sh", include_str!("../../scripts/forward.sh"));
    files.add("/kind/skerry/forward.jq", include_str!("../../scripts/forward.jq"));
    files.add("/kind/skerry/ports.json", settings.to_string());
    container::upload(&daemon.docker, &name, &files).await.map(|()| name)
}

fn rule((publication, Opening { port, inner }): (&PortMapping, &Opening)) -> Value {
    let (label, value) = match &publication.reach {
        NodeTarget::AnyNode => (None, ""),
        NodeTarget::ControlPlane => (Some(CONTROL_PLANE_ROLE), ""),
        NodeTarget::Pool(pool) => (Some(POOL_LABEL), pool.as_str()),
    };
    json!({"inner": inner, "protocol": port.protocol, "node": port.node, "label": label, "value": value})
}

fn url(address: IpAddr, host: u16, protocol: &str, far_end: u16) -> String {
    let scheme = match protocol {
        "tcp" if [host, far_end].iter().any(|number| number % 1000 == 443) => "https",
        "tcp" => "http",
        other => other,
    };
    format!("{scheme}://{}", SocketAddr::new(dial_address(address), host))
}

fn link(publication: &PortMapping, Opening { port, .. }: &Opening) -> Link {
    let place = match &publication.reach {
        NodeTarget::AnyNode => "the nodes".into(),
        NodeTarget::ControlPlane => "the control plane".into(),
        NodeTarget::Pool(pool) => format!("pool {pool}"),
    };
    let audience = if port.address.is_loopback() { "" } else { ", open to the network" };
    Link {
        url: url(port.address, port.host.unwrap_or_default(), port.protocol, port.node),
        target: format!("port {} of {place}{audience}", port.node),
    }
}

fn from_label<T: serde::de::DeserializeOwned + Default>(
    forwarder: Option<&ContainerSummary>,
    key: &str,
) -> T {
    let running = forwarder.filter(|forwarder| forwarder.state == Some(State::RUNNING));
    running.and_then(|it| serde_json::from_str(it.labels.as_ref()?.get(key)?).ok()).unwrap_or_default()
}

/// In the words of `Spec::published`.
pub fn published(resources: &ClusterResources) -> Vec<String> {
    from_label(resources.forwarder.as_ref(), labels::PUBLISHED)
}

pub async fn links(resources: &ClusterResources, client: &Client) -> Vec<Link> {
    let mut links: Vec<Link> = from_label(resources.forwarder.as_ref(), labels::LINKS);
    if published(resources)
        .iter()
        .any(|entry| PublishedEntry::from_stored(entry) == PublishedEntry::LoadBalancers)
    {
        links.extend(served(client).await.unwrap_or_default().iter().flat_map(service_links));
    }
    links
}

async fn served(client: &Client) -> kube::Result<Vec<Service>> {
    let services = Api::<Service>::all(client.clone()).list(&ListParams::default()).await?.into_iter();
    let is_balancer = |service: &Service| {
        service.spec.as_ref().is_some_and(|it| it.type_.as_deref() == Some("LoadBalancer"))
    };
    Ok(services
        .filter(|service| is_balancer(service) && service.annotations().contains_key(LOOPBACK_ANNOTATION))
        .collect())
}

fn service_links(service: &Service) -> Vec<Link> {
    let ports: BTreeMap<u16, u16> = service
        .annotations()
        .get(LOOPBACK_ANNOTATION)
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default();
    let name = workloads::full_name(service);
    let link = |(port, host)| Link {
        url: url(LOOPBACK, host, "tcp", port),
        target: format!("port {port} of the Service {name}"),
    };
    ports.into_iter().map(link).collect()
}

/// Takes back the addresses that nothing answers on any more.
async fn release_services(client: &Client) -> Result<()> {
    let patch = json!({"metadata": {"annotations": {LOOPBACK_ANNOTATION: null}}, "status": {"loadBalancer": {"ingress": null}}});
    for service in served(client).await.for_job("list the Services")? {
        let services = Api::<Service>::namespaced(client.clone(), &service.namespace().unwrap_or_default());
        let released =
            services.patch_status(&service.name_any(), &PatchParams::default(), &Patch::Merge(&patch)).await;
        released.for_job("take a Service's address back")?;
    }
    Ok(())
}
