//! What is done to a cluster as a whole, beside the operations of `skerry_node`.

pub mod observe;
pub mod revive;
pub mod teardown;
