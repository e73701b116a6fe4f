//! Chooses the ports on loopback at which the keeper listens, for links and for the tunnels to clusters on a hub.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::time::Duration;

use skerry_core::{Code, Error, Result};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::leader_election::LeaderElection;
use crate::state::store::Store;

/// These lie below the ports that systems hand to outgoing connections, and above those that programs default to.
const LOCAL_PORTS: Range<u16> = 20_000..27_000;
const LISTEN_TIMEOUT: Duration = Duration::from_secs(15);
const LISTEN_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Returns the wanted port if it is free. Otherwise the same `identity` gets the same port each time, so that a
/// bookmark outlives its cluster.
pub fn choose_port(store: &Store, wanted: Option<u16>, identity: impl Hash) -> Result<u16> {
    let lifecycles = store.snapshot()?.lifecycles;
    let links = lifecycles.values().flat_map(|it| &it.forwards).map(|it| it.local_port);
    let taken: Vec<_> = links.chain(lifecycles.values().filter_map(|it| it.tunnel)).collect();
    let is_free = |port: &u16| {
        *port > 0 && !taken.contains(port) && TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok()
    };
    let mut hasher = DefaultHasher::new();
    identity.hash(&mut hasher);
    let first = LOCAL_PORTS.start + (hasher.finish() % LOCAL_PORTS.len() as u64) as u16;
    let found = match wanted {
        Some(port) => Some(port).filter(is_free),
        None => (first..LOCAL_PORTS.end).chain(LOCAL_PORTS.start..first).find(is_free),
    };
    found.ok_or_else(|| {
        Error::new(Code::Invalid, format!("Skerry cannot listen on port {}.", wanted.unwrap_or(first)))
            .remedy("Choose one above 1023 that nothing else uses.")
    })
}

/// Starts a keeper if there is none, and waits until it listens at a port that has been stored.
pub async fn await_listener(election: &LeaderElection, port: u16) -> Result<()> {
    election.wake_keeper()?;
    let listening = async {
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.is_err() {
            sleep(LISTEN_POLL_INTERVAL).await;
        }
    };
    timeout(LISTEN_TIMEOUT, listening).await.map_err(|_| {
        Error::new(
            Code::Timeout,
            format!("The keeper does not listen at {}:{port} yet.", Ipv4Addr::LOCALHOST),
        )
        .remedy("`skerry doctor` says whether it can run.")
    })
}
