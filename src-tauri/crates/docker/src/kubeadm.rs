//! The configuration of kubeadm and the kubelet. The image's own kubeadm turns it into manifests.

use serde_json::{Value, json};
use skerry_core::quantity::Cores;

use crate::layout::{self, Seat};
use crate::site::Site;

/// The public image's entrypoint expects exactly this path.
pub const CONFIG_PATH: &str = "/kind/kubeadm.conf";
const PATCHES_FOLDER: &str = "/kind/skerry/patches";
pub const KUBELET_CONFIG_PATH: &str = "/var/lib/kubelet/config.yaml";
pub const KUBELET_SERVING_STEM: &str = "/etc/kubernetes/kubelet-serving";
/// Without it, the controller manager and the scheduler each spend a moment on making an RSA key.
pub const CONTROLLERS_SERVING_STEM: &str = "controllers/serving";
const CRI_SOCKET: &str = "unix:///run/containerd/containerd.sock";

pub fn config(site: &Site) -> String {
    let documents = [init(site), cluster(site), kubelet(site), kube_proxy(site)];
    documents.iter().map(|document| format!("---\n{document:#}\n")).collect()
}

/// The command that runs one phase of `kubeadm init`.
pub fn phase(name: &str) -> String {
    format!("kubeadm init phase {name} --config {CONFIG_PATH}")
}

fn arguments(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

fn init(site: &Site) -> Value {
    let seat = site.control_plane();
    json!({
        "apiVersion": "kubeadm.k8s.io/v1beta4",
        "kind": "InitConfiguration",
        "localAPIEndpoint": {"advertiseAddress": site.address(&seat), "bindPort": layout::API_PORT},
        "nodeRegistration": {"name": seat.name, "criSocket": CRI_SOCKET},
        "patches": {"directory": PATCHES_FOLDER},
    })
}

fn cluster(site: &Site) -> Value {
    // There is one control plane, and nobody to wait for after a restart.
    let no_election = ("leader-elect", "false");
    let (certificate, key) =
        ("/etc/kubernetes/pki/controllers/serving.crt", "/etc/kubernetes/pki/controllers/serving.key");
    json!({
            "apiVersion": "kubeadm.k8s.io/v1beta4",
            "kind": "ClusterConfiguration",
            "clusterName": site.owner.name,
            "kubernetesVersion": site.blueprint.image.version,
            "controlPlaneEndpoint": site.api_endpoint(),
            "encryptionAlgorithm": "ECDSA-P256",
            "networking": {"podSubnet": layout::POD_RANGE, "serviceSubnet": layout::SERVICE_RANGE},
            "apiServer": {"certSANs": ["localhost", "127.0.0.1"]},
            "controllerManager": {"extraArgs": arguments(&[
                no_election,
    ("tls-cert-file", certificate), ("tls-private-key-file", key),
                ("enable-hostpath-provisioner", "true"),
                // How soon a Ready node loses its not-ready taint.
                ("node-monitor-period", "1s"),
                // At the default rate, making each controller's account takes five seconds.
                ("kube-api-qps", "200"),
                ("kube-api-burst", "400"),
            ])},
            "scheduler": {"extraArgs": arguments(&[no_election,("tls-cert-file", certificate), ("tls-private-key-file", key)]), "extraVolumes": [{"name": "serving", "hostPath": "/etc/kubernetes/pki/controllers", "mountPath": "/etc/kubernetes/pki/controllers", "readOnly": true}]},
        })
}

fn kube_proxy(site: &Site) -> Value {
    // The size of the connection table belongs to the host; a rootless node may not set timeouts either.
    let conntrack = match site.facts.rootless {
        true => json!({"maxPerCore": 0, "tcpEstablishedTimeout": "0s", "tcpCloseWaitTimeout": "0s"}),
        false => json!({"maxPerCore": 0}),
    };
    json!({
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
        "mode": "iptables",
        "iptables": {"minSyncPeriod": "100ms"},
        "conntrack": conntrack,
    })
}

fn kubelet(site: &Site) -> Value {
    let mut config = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {"x509": {"clientCAFile": "/etc/kubernetes/pki/ca.crt"}},
        "cgroupDriver": "systemd",
        "cgroupRoot": "/kubelet",
        "clusterDNS": [layout::DNS_SERVICE],
        "clusterDomain": "cluster.local",
        "containerRuntimeEndpoint": CRI_SOCKET,
        "staticPodPath": "/etc/kubernetes/manifests",
        // The kubelet sees the host's swap and disk, which say nothing about the node.
        "failSwapOn": false,
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%"},
    });
    if site.facts.rootless {
        config["featureGates"] = json!({"KubeletInUserNamespace": true});
    }
    config
}

/// `had_cpu_limit`: a container keeps some limit once it has had one.
pub fn kubelet_config(site: &Site, seat: &Seat, had_cpu_limit: bool) -> String {
    let mut config = kubelet(site);
    // Skerry creates the Node, with the pod range that its routes and CNI config already assume.
    config["registerNode"] = false.into();
    config["providerID"] = site.provider_id(seat).into();
    config["tlsCertFile"] = format!("{KUBELET_SERVING_STEM}.crt").into();
    config["tlsPrivateKeyFile"] = format!("{KUBELET_SERVING_STEM}.key").into();
    // A node reports the whole host as its capacity: reserving the rest leaves its size as allocatable.
    let pool = site.pool(seat);
    if let Some(memory) = pool.and_then(|pool| pool.memory) {
        config["systemReserved"]["memory"] =
            site.facts.memory_bytes.saturating_sub(memory.0).to_string().into();
    }
    if let Some(Cores(thousandths)) = pool.and_then(|pool| pool.cores) {
        config["systemReserved"]["cpu"] =
            format!("{}m", site.facts.cores.0.saturating_sub(thousandths)).into();
    }
    // Under cgroup v1, a pod whose CPU limit exceeds its node's could not start.
    if site.facts.cgroup_v1 && (had_cpu_limit || pool.is_some_and(|pool| pool.cores.is_some())) {
        config["cpuCFSQuota"] = false.into();
    }
    format!("{config:#}\n")
}

/// kubeadm's start-up probes wait ten seconds before their first look.
pub fn probe_patches() -> impl Iterator<Item = (String, String)> {
    ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"].into_iter().map(|name| {
        let probe = json!({"initialDelaySeconds": 0, "periodSeconds": 1, "failureThreshold": 240});
        let patch = json!({"spec": {"containers": [{"name": name, "startupProbe": probe}]}});
        (format!("{PATCHES_FOLDER}/{name}+strategic.json"), patch.to_string())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::daemon::Facts;
    use crate::site::example;

    #[test]
    fn a_rootless_engine_gets_the_settings_that_it_needs() {
        let rootless = example(Facts { rootless: true, ..Facts::default() }, Default::default());
        assert_eq!(kubelet(&rootless)["featureGates"]["KubeletInUserNamespace"], true);
        assert_eq!(kube_proxy(&rootless)["conntrack"]["tcpCloseWaitTimeout"], "0s");
        assert!(!config(&example(Facts::default(), Default::default())).contains("InUserNamespace"));
    }
}
