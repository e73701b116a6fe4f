//! The custom resources of a hub, which the operator and the app share.
//!
//! A resource's `spec` is kept as the JSON that the user wrote. [`document`] reads it by the rules of a spec file, so
//! that a mistake in one resource is a problem with its field, and not the end of a watch.

#![warn(missing_docs)]

pub mod claim;
pub mod cluster;
pub mod conditions;
pub mod definitions;
pub mod document;
pub mod names;
pub mod plan;
pub mod ready_pool;
pub mod review;
pub mod settings;
pub mod state;
