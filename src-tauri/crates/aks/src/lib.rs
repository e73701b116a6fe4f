//! The provider for Azure Kubernetes Service.
//!
//! `api` talks to Azure, `resources` reads and writes its JSON, `rules` checks a spec against what AKS allows, and
//! `requests` builds the changes. `service` joins them into a `ManagedService`, which [`FACTORY`] offers to the engine.

#![warn(missing_docs)]

mod account;
mod api;
#[doc(hidden)]
mod compat;
mod kubelogin;
mod requests;
mod resources;
mod rules;
mod service;

pub use account::FACTORY;
#[doc(hidden)]
pub use compat::*;
