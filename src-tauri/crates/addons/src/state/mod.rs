//! What Skerry remembers about a cluster's add-ons, in the cluster's private files.

mod generators;
pub mod inventory;
pub mod secrets;
