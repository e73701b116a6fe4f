//! A kubeadm cluster whose nodes are pods of another cluster.

#![warn(missing_docs)]
