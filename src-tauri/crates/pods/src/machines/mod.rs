//! Runs the nodes of a cluster as pods.

pub mod connection;
pub mod inventory;
pub mod lifecycle;
pub mod network;
pub mod pull;
pub mod resize;
pub mod start;
pub mod usage;
