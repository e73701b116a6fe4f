//! Makes and changes a kubeadm cluster on any [`NodeRuntime`](runtime::NodeRuntime).
//!
//! A runtime runs machines from a node image, and knows nothing of Kubernetes. This crate knows what to put in those
//! machines, and in which order. Each module uses only those above it in this list:
//!
//! | Modules | Subject |
//! |---|---|
//! | [`topology`], [`addresses`], [`pki`], [`host`], [`state`], `steps` | A cluster's nodes, ranges, keys and stored state |
//! | [`kubeadm`] | kubeadm's documents, and the user's patches to them |
//! | [`context`] | All of the above for one cluster |
//! | [`files`] | The files that a node is given |
//! | [`runtime`], `session` | What a runtime has to provide, and what an operation works with |
//! | [`health`] | Waiting for a cluster, and explaining why a wait failed |
//! | `bootstrap` | The way from a machine to a registered node |
//! | `snapshot` | Copying the nodes' data out and in, and fitting the objects in it to another cluster |
//! | [`operations`], [`inspect`] | What a provider calls |

#![warn(missing_docs)]

pub mod addresses;
mod bootstrap;
pub mod context;
pub mod files;
pub mod health;
pub mod host;
pub mod inspect;
pub mod kubeadm;
pub mod operations;
pub mod pki;
pub mod runtime;
mod session;
mod snapshot;
pub mod state;
mod steps;
#[cfg(test)]
mod testing;
pub mod topology;
