//! The controllers that run clusters, ready pools and claims on a hub.

#![warn(missing_docs)]

mod clusters;
mod context;
mod metrics;
pub mod process;
mod sources;

use std::sync::Arc;

pub use self::context::Context;
pub use self::metrics::Metrics;

/// Runs all controllers of one namespace, until the future is dropped.
pub async fn run_controllers(context: Arc<Context>) {
    clusters::run(context).await;
}
