//! The decisions that are made about a cluster during its life, as pure functions.
//!
//! Nothing here reads a clock, a file or a database. The caller passes in what it has observed, and acts on the
//! answer. All times are seconds since 1970.

pub mod approval;
pub mod backoff;
pub mod capacity;
pub mod expiry;
pub mod forward;
pub mod hub;
pub mod operation;
pub mod ready_pool;
pub mod state;
pub mod status;
