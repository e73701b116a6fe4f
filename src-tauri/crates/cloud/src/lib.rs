//! What the providers of managed Kubernetes services share.
//!
//! A provider implements [`ManagedService`], which describes clusters and builds requests, and [`ApiAdapter`], which
//! signs requests in and reads failures. [`Driver`] makes a `Provider` of that: it sends the requests through a
//! [`Client`], waits for them, and sees to it that no cluster is created twice. An [`account::ProviderFactory`] offers
//! the provider to the engine.

#![warn(missing_docs)]

pub mod account;
mod backoff;
#[doc(hidden)]
mod compat;
mod driver;
mod http;
mod node_pools;
mod service;

#[doc(hidden)]
pub use compat::*;
pub use driver::{Driver, ID_LABEL};
pub use http::{Address, ApiAdapter, Body, Client, Method, Request, Response, whole_number};
pub use node_pools::{default_pool, leave_count_to_autoscaler};
pub use service::{AsyncOperation, DesiredState, ManagedService, OperationState, RemoteCluster};
pub use url::Url;
