//! The engine, and how its services are wired together.

use std::sync::Arc;

use skerry_core::spec::values::Seconds;

use crate::access::AccessService;
use crate::addons::AddonService;
use crate::bundle::LogBundler;
use crate::connections::Connections;
use crate::host::launcher::KeeperLauncher;
use crate::inventory::Inventory;
use crate::keeper::KeeperServices;
use crate::leader_election::LeaderElection;
use crate::operations::Operations;
use crate::planning::Planner;
use crate::ready_pools::ReadyPools;
use crate::reconciliation::Reconciler;
use crate::settings::SettingsService;
use crate::specs::templates::Templates;
use crate::state::clock::Clock;
use crate::state::home::Home;
use crate::state::store::Store;
use crate::workloads::WorkloadService;

/// The one API of all front ends. It is cheap to clone, and any number of processes may have one on the same home.
#[derive(Clone)]
pub struct Engine {
    pub(super) home: Arc<Home>,
    pub(super) connections: Arc<Connections>,
    pub(super) settings: Arc<SettingsService>,
    pub(super) templates: Arc<Templates>,
    pub(super) election: Arc<LeaderElection>,
    pub(super) inventory: Arc<Inventory>,
    pub(super) access: Arc<AccessService>,
    pub(super) addons: Arc<AddonService>,
    pub(super) workloads: Arc<WorkloadService>,
    pub(super) bundler: Arc<LogBundler>,
    pub(super) planner: Arc<Planner>,
    pub(super) operations: Arc<Operations>,
    pub(super) reconciler: Arc<Reconciler>,
    pub(super) ready_pools: Arc<ReadyPools>,
    pub(super) keeper: Arc<KeeperServices>,
    foundation: Arc<Foundation>,
}

/// The parts of an engine that hold state. All other services are made from these, and hold only caches.
pub struct Foundation {
    pub home: Arc<Home>,
    pub store: Arc<Store>,
    pub clock: Arc<dyn Clock>,
    pub launcher: Arc<dyn KeeperLauncher>,
    pub connections: Arc<Connections>,
}

impl Engine {
    /// Makes each service, in the order in which they depend on one another.
    pub(super) fn assemble(foundation: Arc<Foundation>, timeout: Option<Seconds>) -> Self {
        let Foundation { home, store, clock, launcher, connections } = &*foundation;
        let settings = Arc::new(SettingsService {
            home: home.clone(),
            store: store.clone(),
            launcher: launcher.clone(),
        });
        let templates = Arc::new(Templates {
            store: store.clone(),
            connections: connections.clone(),
            settings: settings.clone(),
        });
        let election =
            Arc::new(LeaderElection { home: home.clone(), store: store.clone(), launcher: launcher.clone() });
        let inventory = Arc::new(Inventory {
            home: home.clone(),
            store: store.clone(),
            clock: clock.clone(),
            connections: connections.clone(),
        });
        let access = Arc::new(AccessService {
            home: home.clone(),
            store: store.clone(),
            clock: clock.clone(),
            connections: connections.clone(),
            inventory: inventory.clone(),
            settings: settings.clone(),
            election: election.clone(),
        });
        let addons = Arc::new(AddonService {
            home: home.clone(),
            connections: connections.clone(),
            inventory: inventory.clone(),
            access: access.clone(),
        });
        let workloads = Arc::new(WorkloadService {
            home: home.clone(),
            store: store.clone(),
            connections: connections.clone(),
            election: election.clone(),
            inventory: inventory.clone(),
            access: access.clone(),
            clients: Default::default(),
            last_seen: Default::default(),
        });
        let planner = Arc::new(Planner {
            home: home.clone(),
            store: store.clone(),
            clock: clock.clone(),
            connections: connections.clone(),
            inventory: inventory.clone(),
            access: access.clone(),
            addons: addons.clone(),
            workloads: workloads.clone(),
        });
        let operations = Arc::new(Operations {
            home: home.clone(),
            store: store.clone(),
            clock: clock.clone(),
            connections: connections.clone(),
            settings: settings.clone(),
            inventory: inventory.clone(),
            access: access.clone(),
            addons: addons.clone(),
            workloads: workloads.clone(),
            planner: planner.clone(),
            timeout,
        });
        let bundler = Arc::new(LogBundler {
            home: home.clone(),
            store: store.clone(),
            clock: clock.clone(),
            connections: connections.clone(),
            inventory: inventory.clone(),
            operations: operations.clone(),
        });
        let reconciler = Arc::new(Reconciler {
            store: store.clone(),
            connections: connections.clone(),
            inventory: inventory.clone(),
            addons: addons.clone(),
            planner: planner.clone(),
            operations: operations.clone(),
        });
        let ready_pools = Arc::new(ReadyPools {
            home: home.clone(),
            store: store.clone(),
            clock: clock.clone(),
            settings: settings.clone(),
            inventory: inventory.clone(),
            access: access.clone(),
            operations: operations.clone(),
            election: election.clone(),
            timeout,
        });
        let keeper = Arc::new(KeeperServices {
            home: home.clone(),
            store: store.clone(),
            clock: clock.clone(),
            connections: connections.clone(),
            inventory: inventory.clone(),
            access: access.clone(),
            workloads: workloads.clone(),
            operations: operations.clone(),
            reconciler: reconciler.clone(),
            ready_pools: ready_pools.clone(),
            election: election.clone(),
        });
        Self {
            home: home.clone(),
            connections: connections.clone(),
            settings,
            templates,
            election,
            inventory,
            access,
            addons,
            workloads,
            bundler,
            planner,
            operations,
            reconciler,
            ready_pools,
            keeper,
            foundation,
        }
    }

    /// Returns an engine that gives each operation that long in all, instead of the timeouts of its steps and its spec.
    pub fn with_timeout(self, timeout: Option<Seconds>) -> Self {
        Self::assemble(self.foundation, timeout)
    }

    /// Returns the home on which the engine works.
    pub fn home(&self) -> &Home {
        &self.home
    }
}
