//! The parts of saving a cluster, and of giving what was saved to the nodes of any cluster.
//!
//! A snapshot holds each node's data and none of its keys or settings. New machines are made as for any cluster, and
//! get that data before their kubelets start. The objects in etcd are then fitted to their names and keys.

pub mod archive;
pub mod freeze;
pub mod layout;
pub mod migration;
mod objects;
pub mod pods;
