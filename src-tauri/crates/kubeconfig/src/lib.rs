//! The only code that writes to files which the user owns. Each edit can be taken back, byte for byte.

mod config;
mod credentials;
mod document;
pub mod envrc;
mod file;
mod kubeconfigs;
mod lock;
mod platform;
mod search_path;
pub mod shell;
pub mod vscode;

pub use config::Owner;
pub use credentials::Credentials;
pub use kubeconfigs::{Context, Kubeconfigs, Merged, Outlook};
pub use search_path::{default_kubeconfig, listed_kubeconfigs};
