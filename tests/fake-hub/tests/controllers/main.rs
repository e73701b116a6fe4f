//! The operator's controllers, on a real API server with a fake runtime.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod access;
mod approvals;
mod clusters;
mod steps;
