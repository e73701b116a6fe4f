//! The fakes, and the helpers that all tests share.

mod clock;
mod cluster;
mod log;
mod provider;
mod requests;
mod snapshots;
mod work;
mod world;

pub use log::errors_mentioning;
pub use requests::{apply, approval_of, changes_of, create, delete, ready_pool, scale, spec_file};
pub use work::{STEP_TIMEOUT, Work};
pub use world::World;

/// A minute, in the seconds that the fake clock counts.
pub const MINUTE: i64 = 60;
/// An hour, in the seconds that the fake clock counts.
pub const HOUR: i64 = 60 * MINUTE;

/// The fields of a local cluster with two workers.
pub const TWO_WORKERS: &str = "nodePools: [{name: web, count: 2}]";
/// The fields of a managed cluster with two workers.
pub const MANAGED: &str = "connection: cloud, nodePools: [{name: web, count: 2}]";
