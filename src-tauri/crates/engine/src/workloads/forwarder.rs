//! Listens at the links of all clusters, and at the tunnels to those on hubs, for as long as this process is the keeper.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use skerry_core::error::LogError;
use skerry_core::lifecycle::forward::PortForward;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};

use crate::state::store::snapshot::Snapshot;
use crate::workloads::WorkloadService;

/// Further connections to one link wait to be accepted.
const MAX_CONNECTIONS: usize = 256;
/// Each connection takes two file descriptors, and macOS starts a process with a limit of 256.
const OPEN_FILES: u64 = 8192;
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// Where a port on loopback leads.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Route {
    /// It leads to a Service in the cluster with this name.
    Link(String, PortForward),
    /// It leads to the API server of a cluster on a hub, which knows it by `name`.
    Tunnel { connection: String, name: String, port: u16 },
}

/// One listener for each route. Dropping this closes them, with their connections.
pub struct Forwarder {
    service: Arc<WorkloadService>,
    tasks: JoinSet<()>,
    listeners: HashMap<Route, AbortHandle>,
}

impl Forwarder {
    pub fn new(service: Arc<WorkloadService>) -> Self {
        Self { service, tasks: JoinSet::new(), listeners: HashMap::new() }
    }

    /// Starts and ends listeners, so that there is one for each stored link and tunnel.
    pub fn follow(&mut self, snapshot: &Snapshot) {
        let mut wanted = Vec::new();
        for (record, lifecycle) in snapshot.with_lifecycles() {
            wanted.extend(
                lifecycle
                    .forwards
                    .iter()
                    .map(|forward| Route::Link(record.cluster.name.clone(), forward.clone())),
            );
            if let Some((status, port)) = lifecycle.hub.as_ref().zip(lifecycle.tunnel) {
                let connection = record.cluster.spec.connection().into();
                wanted.push(Route::Tunnel { connection, name: status.name.clone(), port });
            }
        }
        self.listeners.extract_if(|route, _| !wanted.contains(route)).for_each(|(_, task)| task.abort());
        while self.tasks.try_join_next().is_some() {}
        for route in wanted {
            self.listeners
                .entry(route)
                .or_insert_with_key(|route| self.tasks.spawn(listen(self.service.clone(), route.clone())));
        }
    }
}

async fn listen(service: Arc<WorkloadService>, route: Route) {
    rlimit::increase_nofile_limit(OPEN_FILES).or_debug("raising the limit of open files");
    let (Route::Link(_, PortForward { local_port: port, .. }) | Route::Tunnel { port, .. }) = &route;
    let listener = bind(*port).await;
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => {
                match accepted.or_debug("accepting a connection to a link") {
                    Some((connection, _)) => {
                        connections.spawn(carry(service.clone(), route.clone(), connection));
                    }
                    None => tokio::time::sleep(RETRY_INTERVAL).await,
                }
            }
        }
    }
}

/// Waits until the port can be had. The last keeper, or another program, may still hold it.
async fn bind(port: u16) -> TcpListener {
    loop {
        if let Some(listener) =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.or_debug("listening at a link")
        {
            return listener;
        }
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}

/// Carries one connection. If it leads nowhere it is closed, as a Service without endpoints refuses one.
async fn carry(service: Arc<WorkloadService>, route: Route, connection: TcpStream) {
    connection.set_nodelay(true).or_debug("turning off a connection's delay");
    let carrying = async {
        match route {
            Route::Link(cluster, forward) => {
                let client = Box::pin(service.client_named(&cluster)).await?;
                client.forward(&forward.service_ref(), forward.port, connection).await
            }
            // A client of TLS speaks first, so one that closes without a word has only looked for the listener.
            Route::Tunnel { .. } if !matches!(connection.peek(&mut [0]).await, Ok(1..)) => Ok(()),
            Route::Tunnel { connection: hub, name, .. } => {
                service.connections.require_hub(&hub)?.forward(&name, connection).await
            }
        }
    };
    Box::pin(carrying).await.or_debug("forwarding a connection");
}
