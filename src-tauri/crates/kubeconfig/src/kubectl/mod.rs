//! The user's kubeconfig, as kubectl reads it: which files it consists of, and Skerry's entries in them.

pub mod config;
pub mod credentials;
pub mod kubeconfigs;
pub mod search_path;
#[cfg(test)]
mod tests;
pub mod view;
