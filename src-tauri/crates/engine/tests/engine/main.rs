//! Tests the engine's rules through its public API, on a real database and with providers that exist only in memory.
//!
//! Each test has a [`support::World`] of its own, and runs on tokio's paused clock, so no wait takes real time. Nothing
//! here needs Docker, a network, another process or any of the user's files.

#![expect(clippy::unwrap_used, reason = "A panic in a helper fails its test, which is what is wanted.")]

mod approvals;
mod changes;
mod creation;
mod drift;
mod expiry;
mod history;
mod image_watches;
mod panics;
mod reachability;
mod ready_pools;
mod resumption;
mod snapshots;
mod steps;
mod stored;
mod support;
