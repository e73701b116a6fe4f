//! The controllers that run clusters, ready pools and claims on a hub.

#![warn(missing_docs)]

mod claims;
mod clusters;
mod context;
mod metrics;
mod pool_cache;
pub mod process;
mod ready_pools;
mod sources;
mod work_queue;

use std::sync::Arc;

pub use self::context::Context;
pub use self::metrics::Metrics;

/// Runs all controllers of one namespace, until the future is dropped.
pub async fn run_controllers(context: Arc<Context>) {
    tokio::join!(Box::pin(clusters::run(context.clone())), Box::pin(run_pools_and_claims(context)));
}

/// Runs the controllers of ready pools and of claims, which share one cache.
pub async fn run_pools_and_claims(context: Arc<Context>) {
    let cache = pool_cache::PoolCache::default();
    let controllers = async {
        tokio::join!(ready_pools::run(&context, &cache), claims::run(&context, &cache));
    };
    cache.serve(&context, Box::pin(controllers)).await;
}
