//! Finds the connections that lead to a hub, whose operator plans and acts by itself.

use std::sync::Arc;

use futures::future::join_all;
use skerry_core::error::LogError;
use skerry_core::provider::{Demand, Finding, Provider};
use skerry_core::{Code, Error, Result};
use skerry_hub::Hub;

use crate::connections::Connections;

impl Connections {
    /// Returns the hub behind the connection, if it leads to one.
    pub fn hub(&self, connection: &str) -> Option<Arc<Hub>> {
        self.require_hub(connection).ok()
    }

    /// Returns the hub behind the connection, or fails.
    pub fn require_hub(&self, connection: &str) -> Result<Arc<Hub>> {
        let hub = if self.is_local(connection) { None } else { self.resolve_account(connection)?.hub };
        hub.ok_or_else(|| {
            Error::new(Code::EngineUnavailable, format!("{connection} is not a hub."))
                .remedy("`skerry connection list` shows what it is.")
        })
    }

    /// Returns the names of the connections to hubs. None is ever detected, since most contexts are no hub.
    pub fn hub_names(&self) -> Vec<String> {
        let saved = self.store.connections().or_debug("reading the connections").unwrap_or_default();
        saved.into_iter().map(|saved| saved.name).filter(|name| self.hub(name).is_some()).collect()
    }

    /// Checks each hub.
    pub async fn diagnose_hubs(&self) -> Vec<Finding> {
        let hubs: Vec<_> = self.hub_names().iter().filter_map(|name| self.hub(name)).collect();
        let diagnoses = join_all(hubs.iter().map(|hub| hub.diagnose(Demand::TYPICAL))).await;
        diagnoses.into_iter().flat_map(|diagnosis| diagnosis.findings).collect()
    }
}
