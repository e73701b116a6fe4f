//! The only code that writes to files which the user owns. Each edit can be taken back, byte for byte.
//!
//! [`Kubeconfigs`] merges a cluster's [`Credentials`] into the user's kubeconfig. [`vscode`] and [`envrc`] point a
//! project folder at a cluster, and [`shell`] does so for one shell.

#![warn(missing_docs)]

#[doc(hidden)]
mod compat;
mod document;
pub mod envrc;
mod kubectl;
pub mod shell;
mod user_file;
pub mod vscode;

#[doc(hidden)]
pub use compat::*;
pub use kubectl::config::Owner;
pub use kubectl::credentials::Credentials;
pub use kubectl::kubeconfigs::{CurrentContext, Kubeconfigs, Merged};
pub use kubectl::search_path::{default_kubeconfig, listed_kubeconfigs};
pub use kubectl::view::{Context, KubeconfigView};
