//! Sets up a cluster's network, and what nodes reach through it: the local registry and the user's proxy.

pub mod bridge;
pub mod proxy;
pub mod registry;
