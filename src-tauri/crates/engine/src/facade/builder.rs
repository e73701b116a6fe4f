//! Opens an engine, with the real providers and clock or with others.

use std::path::PathBuf;
use std::sync::Arc;

use skerry_core::Result;
use skerry_core::error::LogError;

use crate::connections::Connections;
use crate::connections::connector::Connector;
use crate::connections::standard::standard_connectors;
use crate::facade::engine::{Engine, Foundation};
use crate::host::launcher::{KeeperLauncher, NoLauncher, SystemLauncher};
use crate::state::clock::{Clock, SystemClock};
use crate::state::home::Home;
use crate::state::store::Store;

/// Collects what an engine is opened with.
///
/// It starts with the system's clock, no providers and [`NoLauncher`], so an engine that is built with it reaches no
/// container engine, detects no account and starts no keeper unless it is told to.
pub struct EngineBuilder {
    home: Option<PathBuf>,
    connectors: Vec<Arc<dyn Connector>>,
    clock: Arc<dyn Clock>,
    launcher: Arc<dyn KeeperLauncher>,
}

impl Engine {
    /// Opens the user's home, as [`Home::locate`] finds it, with the real providers and clock.
    pub fn open() -> Result<Self> {
        Self::open_at(Home::locate()?)
    }

    /// Opens the home in the folder `root` with the real providers and clock. It is created if it does not exist.
    pub fn open_at(root: PathBuf) -> Result<Self> {
        Self::builder().home(root).connectors(standard_connectors()).launcher(Arc::new(SystemLauncher)).open()
    }

    /// Starts to describe an engine with providers or a clock of the caller's choice.
    pub fn builder() -> EngineBuilder {
        EngineBuilder {
            home: None,
            connectors: Vec::new(),
            clock: Arc::new(SystemClock),
            launcher: Arc::new(NoLauncher),
        }
    }
}

impl EngineBuilder {
    /// Sets the folder of the home. Without this, the one that [`Home::locate`] finds is used.
    pub fn home(self, root: impl Into<PathBuf>) -> Self {
        Self { home: Some(root.into()), ..self }
    }

    /// Registers a provider. A spec that names no connection goes to the local provider called `docker`.
    pub fn connector(self, connector: Arc<dyn Connector>) -> Self {
        self.connectors([connector])
    }

    /// Registers several providers, such as the [`standard_connectors`].
    pub fn connectors(mut self, connectors: impl IntoIterator<Item = Arc<dyn Connector>>) -> Self {
        self.connectors.extend(connectors);
        self
    }

    /// Sets the clock from which the engine reads the time of day.
    pub fn clock(self, clock: Arc<dyn Clock>) -> Self {
        Self { clock, ..self }
    }

    /// Sets how a keeper is started outside this process.
    pub fn launcher(self, launcher: Arc<dyn KeeperLauncher>) -> Self {
        Self { launcher, ..self }
    }

    /// Opens the home and its database, creating or migrating them if need be.
    pub fn open(self) -> Result<Engine> {
        let Self { home, connectors, clock, launcher } = self;
        let (home, setup_lock) = Home::open(home.map_or_else(Home::locate, Ok)?)?;
        let store = match Store::open(&home) {
            Err(_) if home.spend_reserve_if_full() => Store::open(&home)?,
            opened => opened?,
        };
        let home = Arc::new(home);
        let store = Arc::new(store);
        let connections = Arc::new(Connections::new(home.clone(), store.clone(), clock.clone(), connectors));
        // A full disk must not keep the user from deleting a cluster, and the next start tries again.
        connections.reconcile_connections(&setup_lock).or_log("backing up the connections");
        Ok(Engine::assemble(Arc::new(Foundation { home, store, clock, launcher, connections }), None))
    }
}
