//! Gives Services links on loopback, and finds out whether something answers at a link.
//!
//! A link is only a line in the cluster's lifecycle. The keeper's [`Forwarder`](super::forwarder::Forwarder) listens.

use std::net::Ipv4Addr;
use std::time::Duration;

use skerry_core::error::LogError;
use skerry_core::lifecycle::forward::PortForward;
use skerry_core::workloads::{ObjectRef, ServicePort};
use skerry_core::{Code, Error, Result};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::timeout;
use url::Url;

use crate::inventory::views::ClusterView;
use crate::ports::{await_listener, choose_port};
use crate::workloads::WorkloadService;

const MAX_FORWARDS: usize = 64;
/// A forwarder that has nothing behind it closes a connection within this time. A node refuses only so many
/// connections a second, so the forwarder may have to try again a second later.
const PROBE_TIME: Duration = Duration::from_millis(1600);

impl WorkloadService {
    /// Gives a port of a Service a link, or returns the one that it has, once the keeper listens there.
    pub async fn open_service(
        &self,
        name: &str,
        service: &ObjectRef,
        port: &ServicePort,
        local_port: Option<u16>,
    ) -> Result<PortForward> {
        service.check()?;
        let id = self.id_for_links(name).await?;
        let is_same = |forward: &PortForward| forward.service_ref() == *service && forward.port == port.port;
        let forwards = self.store.lifecycle(&id)?.forwards;
        let existing =
            forwards.iter().find(|it| is_same(it) && local_port.is_none_or(|port| port == it.local_port));
        if let Some(forward) = existing {
            await_listener(&self.election, forward.local_port).await?;
            return Ok(forward.clone());
        }
        if forwards.len() >= MAX_FORWARDS {
            return Err(Error::new(
                Code::Invalid,
                format!("{name} has {MAX_FORWARDS} links, which is the limit."),
            )
            .remedy("Close some of them."));
        }
        let local_port = choose_port(&self.store, local_port, (name, service, port.port))?;
        let forward = PortForward {
            namespace: service.namespace.clone(),
            service: service.name.clone(),
            port: port.port,
            local_port,
            url: format!("{}://{}:{local_port}", port.scheme(), Ipv4Addr::LOCALHOST),
        };
        self.store.change_cluster(&id, |_, lifecycle| {
            lifecycle.forwards.retain(|other| !is_same(other));
            lifecycle.forwards.push(forward.clone());
        })?;
        await_listener(&self.election, local_port).await?;
        Ok(forward)
    }

    /// Removes those of the cluster's links that `is_meant` picks, and returns them.
    pub async fn close_links(
        &self,
        name: &str,
        is_meant: impl Fn(&PortForward) -> bool,
    ) -> Result<Vec<PortForward>> {
        let id = self.id_for_links(name).await?;
        let closed = self.store.change_cluster(&id, |_, lifecycle| {
            lifecycle.forwards.extract_if(.., |it| is_meant(it)).collect()
        })?;
        Ok(closed.unwrap_or_default())
    }

    /// Returns whether something answers at one of the cluster's links. That cannot be known of UDP.
    pub async fn probe(&self, cluster: &ClusterView, url: &str) -> Option<bool> {
        let link = cluster.links.iter().find(|link| link.url == url)?;
        let address = Url::parse(&link.url).ok().filter(|url| !["udp", "sctp"].contains(&url.scheme()))?;
        // A cluster that is far away may take longer to refuse a connection than the probe waits.
        if let Some(forward) = cluster.forwards.iter().find(|forward| forward.url == url) {
            let backend = async {
                let client = self.client_named(&cluster.name).await?;
                client.require_backend(&forward.service_ref(), forward.port).await
            };
            if Box::pin(backend).await.or_debug("looking for a link's pod").is_none() {
                return Some(false);
            }
        }
        // Browsers take every name below `localhost` for loopback, but not every resolver does.
        let host = address.host_str().filter(|host| !host.ends_with("localhost")).unwrap_or("127.0.0.1");
        Some(holds_connection(host.trim_matches(['[', ']']), address.port_or_known_default()?).await)
    }

    async fn id_for_links(&self, name: &str) -> Result<String> {
        let record = self.record(name).await?;
        match self.inventory.kind_cluster(name) {
            None => Ok(record.id),
            Some(other) => Err(Error::new(
                Code::Blocked,
                format!("{} made {name}, so Skerry keeps no links for it.", other.made_by),
            )
            .remedy("Use `kubectl port-forward`.")),
        }
    }
}

/// Returns whether a connection is accepted and then kept. Nothing is sent, so this suits any protocol, and leaves no
/// request in the application's log.
async fn holds_connection(host: &str, port: u16) -> bool {
    let Ok(Ok(mut connection)) = timeout(PROBE_TIME, TcpStream::connect((host, port))).await else {
        return false;
    };
    !matches!(timeout(PROBE_TIME, connection.read(&mut [0])).await, Ok(Ok(0) | Err(_)))
}
