//! Makes clients of a cluster, from its keys or from a kubeconfig.

pub mod foreign;
pub mod keys;
mod plugin;
pub mod session;
