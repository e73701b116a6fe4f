//! The provider for gridscale Managed Kubernetes.
//!
//! `api` talks to gridscale, `resources` reads and writes its JSON, and `rules` checks a spec against its templates.
//! `service` joins them into a `ManagedService`, which [`FACTORY`] offers to the engine.

#![warn(missing_docs)]

mod account;
mod api;
#[doc(hidden)]
mod compat;
mod resources;
mod rules;
mod service;
mod terraform;

pub use account::FACTORY;
#[doc(hidden)]
pub use compat::*;
