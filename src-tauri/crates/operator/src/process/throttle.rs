//! Bounds the requests that the controllers have in flight.
//!
//! Each request takes a connection of its own. A thousand clusters that are applied at once would open as many, and
//! the API server would then be too busy to renew the operator's Lease.

use std::sync::Arc;

use kube::Client;
use tokio::sync::Semaphore;

const MAX_REQUESTS: usize = 32;

/// Returns a client whose requests wait their turn. A watch or an exec counts only until its answer begins.
pub fn throttled(client: Client) -> Client {
    let namespace = client.default_namespace().to_owned();
    let turns = Arc::new(Semaphore::new(MAX_REQUESTS));
    let send = move |request| {
        let (client, turns) = (client.clone(), turns.clone());
        async move {
            let _turn = turns.acquire().await;
            client.send(request).await
        }
    };
    Client::new(tower::service_fn(send), namespace)
}
