//! The paths inside a node that more than one step has to agree on.

/// While this file exists, the kubelet does not start.
pub(crate) const HOLD_KUBELET: &str = "/kind/skerry/hold-kubelet";
/// This file holds the address that the node's other files were written for.
pub(crate) const ADDRESS: &str = "/kind/skerry/address";
/// This `resolv.conf` names the cluster's DNS.
pub(crate) const CLUSTER_RESOLVER: &str = "/kind/skerry/resolv.conf";
/// This script sets the node's routes, and its name for the host, before its kubelet starts.
pub(crate) const SET_ROUTES: &str = "/kind/skerry/set-routes";
pub(crate) const CNI_CONFIG: &str = "/etc/cni/net.d/10-kindnet.conflist";
/// The public image's entrypoint expects kubeadm's configuration at exactly this path.
pub(crate) const KUBEADM_CONFIG: &str = "/kind/kubeadm.conf";
pub(crate) const KUBELET_CONFIG: &str = "/var/lib/kubelet/config.yaml";
/// This file holds the node's size, where only the machine knows how large its host is.
pub(crate) const NODE_SIZE: &str = "/var/lib/kubelet/skerry-size.json";
pub(crate) const KUBELET_FLAGS: &str = "/var/lib/kubelet/kubeadm-flags.env";
/// The kubelet's serving certificate and its key have this path, with `.crt` and `.key` after it.
pub(crate) const KUBELET_SERVING_STEM: &str = "/etc/kubernetes/kubelet-serving";
pub(crate) const PKI: &str = "/etc/kubernetes/pki";
/// This folder has a certificate for the controller manager and the scheduler, which otherwise each make an RSA key.
pub(crate) const CONTROLLERS_PKI: &str = "/etc/kubernetes/pki/controllers";
/// The image brings this manifest, with its default StorageClass.
pub(crate) const STORAGE_MANIFEST: &str = "/kind/manifests/default-storage.yaml";

/// A runtime keeps this file for as long as it supplies the volume's Kubernetes images from its cache of the node image.
/// Where the file is absent, a new machine on an old volume imports those images itself.
pub const IMAGE_CACHE_ORIGIN: &str = "/var/lib/containerd/skerry-origin";
/// A runtime mounts its cache of a node image below this folder.
pub const IMAGE_CACHES: &str = "/kind/skerry/cache";
