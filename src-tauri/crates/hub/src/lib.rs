//! The app's client of a hub: a Kubernetes cluster on which Skerry's operator runs.
//!
//! The operator plans and acts, so a [`Hub`] only asks it for a plan, writes what the user has approved into a
//! resource, and follows that resource's status. Every request is made with the user's own kubeconfig context.
//!
//! `account` and `client` reach the hub, and `watch` waits for one resource. `listing` reads what is there. The other
//! modules each add one thing that can be asked for.

#![warn(missing_docs)]

mod access;
mod account;
mod changes;
mod checks;
mod claims;
mod client;
mod files;
mod lifetime;
mod listing;
mod progress;
mod provider;
mod ready_pools;
mod review;
mod watch;

pub use account::{SETTINGS, pin_settings};
pub use changes::Submission;
pub use client::Hub;
pub use k8s_openapi::api::core::v1::ConfigMap;
pub use listing::{HubCluster, HubPool, Listing};
pub use provider::TITLE;
pub use review::{Edit, Proposal};
