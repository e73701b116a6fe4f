//! Carries out plans as operations: under the cluster's lock, with intent recorded before each act.

mod execution;
mod hub;
mod image_watches;
pub mod lifetime;
mod recorder;
mod restore;
mod resume;
pub mod runs;
pub mod start;

use std::sync::Arc;

use skerry_core::spec::values::Seconds;

use crate::access::AccessService;
use crate::addons::AddonService;
use crate::connections::Connections;
use crate::inventory::Inventory;
use crate::planning::Planner;
use crate::settings::SettingsService;
use crate::state::clock::Clock;
use crate::state::home::Home;
use crate::state::store::Store;
use crate::workloads::WorkloadService;

/// Starts, cancels and resumes operations, and changes the lifetimes of clusters.
#[derive(Clone)]
pub struct Operations {
    pub home: Arc<Home>,
    pub store: Arc<Store>,
    pub clock: Arc<dyn Clock>,
    pub connections: Arc<Connections>,
    pub settings: Arc<SettingsService>,
    pub inventory: Arc<Inventory>,
    pub access: Arc<AccessService>,
    pub addons: Arc<AddonService>,
    pub workloads: Arc<WorkloadService>,
    pub planner: Arc<Planner>,
    /// The user's timeout for each whole operation, which replaces those of its steps and of the spec.
    pub timeout: Option<Seconds>,
}
