//! A kubeadm cluster on any node runtime.
