//! Turns a request into a plan: it validates the spec, observes the cluster, and lists the actions between them.
//!
//! Planning never changes a cluster or its record.

mod adoption;
mod apply;
mod check;
mod create;
mod delete;
pub mod dispatch;
mod hub;
pub mod hub_pool;
pub mod job;
mod load;
mod power;
pub mod ready_pool;
pub mod request;
pub mod snapshots;

use std::sync::Arc;

pub use self::hub::{RUN_TTL, nothing_waits};
use crate::access::AccessService;
use crate::addons::AddonService;
use crate::connections::Connections;
use crate::inventory::Inventory;
use crate::state::clock::Clock;
use crate::state::home::Home;
use crate::state::store::Store;
use crate::workloads::WorkloadService;

/// Makes plans.
pub struct Planner {
    pub home: Arc<Home>,
    pub store: Arc<Store>,
    pub clock: Arc<dyn Clock>,
    pub connections: Arc<Connections>,
    pub inventory: Arc<Inventory>,
    pub access: Arc<AccessService>,
    pub addons: Arc<AddonService>,
    pub workloads: Arc<WorkloadService>,
}
