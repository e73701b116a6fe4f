//! Gives a cluster on a hub an address on loopback, once it is used here. The keeper listens there.

use skerry_core::Result;
use skerry_core::lifecycle::hub::HubStatus;
use skerry_hub::Hub;

use crate::access::AccessService;
use crate::ports::{await_listener, choose_port};
use crate::state::store::clusters::Record;

impl AccessService {
    /// Returns the kubeconfig of a cluster on a hub, with an address that works from this computer now.
    pub(super) async fn kubeconfig_through(
        &self,
        hub: &Hub,
        record: &Record,
        status: &HubStatus,
    ) -> Result<String> {
        let tunnel = if status.is_managed { None } else { Some(self.tunnel_port(hub, record).await?) };
        let kubeconfig = hub.kubeconfig_of(&status.name, tunnel).await?;
        if let Some(port) = tunnel {
            await_listener(&self.election, port).await?;
        }
        self.home.cluster_files(&record.cluster.name).create()?;
        Ok(kubeconfig)
    }

    async fn tunnel_port(&self, hub: &Hub, record: &Record) -> Result<u16> {
        if let Some(port) = self.store.lifecycle(&record.id)?.tunnel {
            return Ok(port);
        }
        hub.require_tunnel_permissions().await?;
        let record = record.clone();
        // The lock keeps two processes from choosing one port for two clusters.
        self.with_exports(move |service| {
            let name = &record.cluster.name;
            let port = choose_port(&service.store, None, (&service.home.id, name))?;
            let stored = service
                .store
                .change_cluster(&record.id, |_, lifecycle| *lifecycle.tunnel.get_or_insert(port))?;
            stored.ok_or_else(|| service.inventory.no_such_cluster(name))
        })
        .await
    }
}
