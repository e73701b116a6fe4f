//! The controllers that run clusters, ready pools and claims on a hub.

#![warn(missing_docs)]

mod context;
mod metrics;
pub mod process;
pub mod sources;

use std::sync::Arc;

pub use self::context::Context;
pub use self::metrics::Metrics;

/// Runs all controllers of one namespace, until the future is dropped.
pub async fn run_controllers(_context: Arc<Context>) {
    std::future::pending().await
}
