//! The operator's controllers, on a real API server with a fake runtime.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod pooling;

mod access;
mod addons;
mod approvals;
mod claim_restarts;
mod claims;
mod clusters;
mod ready_pools;
mod steps;
