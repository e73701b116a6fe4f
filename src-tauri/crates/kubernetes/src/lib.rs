//! The one client of a Kubernetes cluster.
