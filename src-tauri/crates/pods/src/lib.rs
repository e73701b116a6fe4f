//! A kubeadm cluster whose nodes are pods of another cluster.

#![warn(missing_docs)]

mod provider;

pub use self::provider::PodsProvider;
