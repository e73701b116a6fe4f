//! The objects that a cluster has on the hub. Nothing here sends a request.

pub mod machine;
pub mod network;
pub mod node;
pub mod pod;
