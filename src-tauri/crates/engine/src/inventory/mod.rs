//! Says what exists: the stored records and history, joined with what the providers see.
//!
//! Nothing here starts an operation or changes a cluster. All that it writes is what it has found out: a service's
//! last answer, what a hub has, and that an operation has lost its process.

mod abilities;
pub mod feed;
mod history;
pub mod hubs;
pub mod kind_clusters;
pub mod observation;
pub mod overview;
pub mod ready_pools;
pub mod records;
pub mod snapshots;
pub mod views;

use std::sync::Arc;

use crate::connections::Connections;
use crate::state::clock::Clock;
use crate::state::home::Home;
use crate::state::store::Store;

/// Reads records, history and the state of clusters.
#[derive(Clone)]
pub struct Inventory {
    pub home: Arc<Home>,
    pub store: Arc<Store>,
    pub clock: Arc<dyn Clock>,
    pub connections: Arc<Connections>,
}
