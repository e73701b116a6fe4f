//! Reads, claims from and deletes ready pools, and ties clusters to runs.

use futures::future::BoxFuture;
use skerry_core::Result;
use skerry_core::spec::{ReadyPool, Spec};

use crate::facade::engine::Engine;
use crate::inventory::ready_pools::ReadyPoolView;
use crate::operations::runs::RunGuard;
use crate::planning::request::Request;
use crate::ready_pools::claims::{Claim, Claimed};

impl Engine {
    /// Returns all ready pools with their members.
    pub fn ready_pools(&self) -> Result<Vec<ReadyPoolView>> {
        self.inventory.ready_pools()
    }

    /// Returns the ready pool with that name, as the user has stated it.
    pub fn ready_pool(&self, name: &str) -> Result<ReadyPool> {
        self.inventory.ready_pool(name)
    }

    /// Returns the bytes of memory that the pool's unclaimed members use on this computer. It takes about a second.
    pub async fn ready_pool_memory(&self, pool: &str) -> Result<u64> {
        self.inventory.ready_pool_memory(pool).await
    }

    /// Returns the name of a pool that has a cluster of that spec ready now.
    pub fn pool_for(&self, spec: &Spec) -> Option<String> {
        self.inventory.pool_for(spec)
    }

    /// Takes a cluster from a ready pool, waiting in its queue if need be. `announce` is called once, if there is a
    /// wait.
    pub async fn claim(&self, claim: Claim<'_>, announce: impl FnOnce()) -> Result<Claimed> {
        self.claim_until(claim, announce, std::future::pending()).await
    }

    /// Does what [`Self::claim`] does, unless `cancelled` resolves first. It then leaves the queue, also on a hub.
    pub async fn claim_until(
        &self,
        claim: Claim<'_>,
        announce: impl FnOnce(),
        cancelled: impl Future<Output = ()>,
    ) -> Result<Claimed> {
        self.ready_pools.claim_until(claim, announce, cancelled).await
    }

    /// Deletes a ready pool here or on a hub. The future that it returns waits until the unclaimed members are gone,
    /// which they also do if it is dropped.
    pub async fn remove_ready_pool<'a>(&'a self, name: &'a str) -> Result<BoxFuture<'a, Result<()>>> {
        self.ready_pools.remove_ready_pool(name).await
    }

    /// Deletes a ready pool. The keeper then removes its unclaimed members.
    pub fn delete_ready_pool(&self, name: &str) -> Result<()> {
        self.ready_pools.delete_ready_pool(name)
    }

    /// Waits until the keeper has removed the unclaimed members of a pool that was deleted.
    pub async fn await_emptied(&self, pool: &str) -> Result<()> {
        self.ready_pools.await_emptied(pool).await
    }

    /// Begins a run, whose cluster is deleted once the returned guard is gone.
    pub fn begin_run(&self) -> Result<RunGuard> {
        self.operations.begin_run()
    }

    /// Returns the request that deletes the run's cluster, unless that is gone already.
    pub fn end_run(&self, run: &RunGuard) -> Result<Option<Request>> {
        self.operations.end_run(run)
    }

    /// Lets the run's cluster outlive the run. A lifetime of its own goes on.
    pub fn keep_run_cluster(&self, run: &RunGuard) -> Result<()> {
        self.operations.keep_run_cluster(run)
    }
}
