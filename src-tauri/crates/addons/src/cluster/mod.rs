//! Reads and writes an add-on's objects in a cluster.

pub mod api;
pub mod normalize;
pub mod ownership;
pub mod repeats;
pub mod replacement;
pub mod writes;
