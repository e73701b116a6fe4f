//! Claims from the ready pools of hubs, and deletes them. Their operators fill them, and keep the queue.

use futures::FutureExt;
use futures::future::BoxFuture;
use skerry_core::provider::Provider;
use skerry_core::{Code, Error, Result};
use tokio::time::Instant;

use crate::operations::runs::RunGuard;
use crate::planning::RUN_TTL;
use crate::ready_pools::ReadyPools;
use crate::ready_pools::claims::{Claim, Claimed};
use crate::ready_pools::members::EMPTYING_TIMEOUT;

impl ReadyPools {
    /// Takes a cluster from a ready pool here or on a hub, unless `cancelled` resolves first.
    pub async fn claim_until(
        &self,
        claim: Claim<'_>,
        announce: impl FnOnce(),
        cancelled: impl Future<Output = ()>,
    ) -> Result<Claimed> {
        let started = Instant::now();
        let Some(listed) = self.inventory.hub_pool(claim.pool)? else {
            return tokio::select! {
                claimed = Box::pin(self.claim(claim, announce)) => claimed,
                () = cancelled => Err(Error::new(Code::Cancelled, "Cancelled.")),
            };
        };
        let hub = self.inventory.connections.require_hub(listed.connection())?;
        let place = hub.place().await?;
        let ttl = claim.default_ttl.or(claim.lease.map(|_| RUN_TTL));
        let found =
            Box::pin(hub.claim(listed.on_hub.pool.name(), ttl, claim.patience, announce, cancelled)).await?;
        let expires_at = found.status.expires_at;
        let record = self.access.admit_from_hub(found, place).await?;
        self.store
            .change_lifecycle(&record.id, |lifecycle| lifecycle.run = claim.lease.map(RunGuard::key))?;
        Box::pin(self.hand_over(&record, &listed.spec(), &claim, expires_at, started)).await
    }

    /// Deletes a ready pool here or on a hub. The future that it returns waits for the unclaimed members to go.
    pub async fn remove_ready_pool<'a>(&'a self, name: &'a str) -> Result<BoxFuture<'a, Result<()>>> {
        let Some(listed) = self.inventory.hub_pool(name)? else {
            self.delete_ready_pool(name)?;
            return Ok(self.await_emptied(name).boxed());
        };
        let hub = self.inventory.connections.require_hub(listed.connection())?;
        Box::pin(hub.delete_ready_pool(listed.on_hub.pool.name())).await?;
        self.access.refresh_hub(listed.connection()).await;
        let timeout = self.timeout.unwrap_or(EMPTYING_TIMEOUT);
        let emptying = async move {
            let waiting = tokio::time::timeout(timeout.into(), hub.await_emptied(listed.on_hub.pool.name()));
            waiting.await.unwrap_or_else(|_| {
                let message = format!("Gave up after {timeout} of waiting for the members of {name} to go.");
                Err(Error::new(Code::Timeout, message)
                    .remedy("The pool is deleted, and the hub goes on removing them."))
            })
        };
        Ok(emptying.boxed())
    }
}
