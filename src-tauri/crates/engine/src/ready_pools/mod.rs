//! Claims clusters from ready pools, and removes pools and their members. The keeper fills the pools.

pub mod claims;
mod hub;
mod members;

use std::sync::Arc;

use skerry_core::spec::values::Seconds;

use crate::access::AccessService;
use crate::inventory::Inventory;
use crate::leader_election::LeaderElection;
use crate::operations::Operations;
use crate::settings::SettingsService;
use crate::state::clock::Clock;
use crate::state::home::Home;
use crate::state::store::Store;

/// Acts on ready pools and their members.
pub struct ReadyPools {
    pub home: Arc<Home>,
    pub store: Arc<Store>,
    pub clock: Arc<dyn Clock>,
    pub settings: Arc<SettingsService>,
    pub inventory: Arc<Inventory>,
    pub access: Arc<AccessService>,
    pub operations: Arc<Operations>,
    pub election: Arc<LeaderElection>,
    /// The user's timeout for waiting until a pool is empty.
    pub timeout: Option<Seconds>,
}
