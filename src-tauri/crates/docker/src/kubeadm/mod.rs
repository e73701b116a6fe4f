//! The configuration of kubeadm and the kubelet. The image's own kubeadm turns it into manifests.

mod documents;
mod patches;
pub mod sequence;

use std::net::Ipv4Addr;

use serde_json::{Value, json};
use skerry_core::quantity::Cores;
use skerry_core::{Error, Result};

pub use self::documents::Setup;
use self::documents::{Basis, Documents};
pub use self::patches::{Sequence, review};
use crate::layout::Seat;
use crate::site::Site;

/// The public image's entrypoint expects exactly this path.
pub const CONFIG_PATH: &str = "/kind/kubeadm.conf";
const PATCHES_FOLDER: &str = "/kind/skerry/patches";
pub const KUBELET_CONFIG_PATH: &str = "/var/lib/kubelet/config.yaml";
pub const KUBELET_FLAGS_PATH: &str = "/var/lib/kubelet/kubeadm-flags.env";
pub const KUBELET_SERVING_STEM: &str = "/etc/kubernetes/kubelet-serving";
/// Without this certificate, the controller manager and the scheduler each spend a moment on making an RSA key.
pub const CONTROLLERS_FOLDER: &str = "/etc/kubernetes/pki/controllers";

/// The command that runs one phase of `kubeadm init`.
pub fn phase(name: &str) -> String {
    format!("kubeadm init phase {name} --config {CONFIG_PATH}")
}

fn patched(site: &Site, seat: &Seat, address: Ipv4Addr) -> Result<Documents> {
    let basis = Basis {
        cluster: &site.owner.name,
        version: &site.blueprint.image.version,
        is_rootless: site.facts.rootless,
        spec: &site.spec,
        seat,
        address,
    };
    patches::apply(&basis).map_err(|problem| Error::invalid(vec![problem]))
}

fn as_file(documents: impl IntoIterator<Item = Value>) -> String {
    documents
        .into_iter()
        .map(|document| format!("---\n{:#}\n", patches::with_listed_arguments(document)))
        .collect()
}

/// The control plane's.
pub fn init_config(site: &Site, address: Ipv4Addr) -> Result<String> {
    let Documents { node: mut init, mut cluster, kubelet, kube_proxy } =
        patched(site, &site.control_plane(), address)?;
    // These come after the patches, which would replace the lists whole. The system pods are installed alike on both paths.
    for phase in ["preflight", "addon/coredns", "addon/kube-proxy"] {
        append(&mut init["skipPhases"], phase.into());
    }
    let dialled = crate::layout::dialled(site.blueprint.api_listener()).to_string();
    for name in ["localhost", "127.0.0.1", &dialled] {
        append(&mut cluster["apiServer"]["certSANs"], name.into());
    }
    if let Some(timeout) =
        cluster["apiServer"].as_object_mut().and_then(|it| it.remove("timeoutForControlPlane"))
    {
        init["timeouts"] = json!({"controlPlaneComponentHealthCheck": timeout});
    }
    for component in ["controllerManager", "scheduler"] {
        let Some(Value::Object(arguments)) = cluster.pointer_mut(&format!("/{component}/extraArgs")) else {
            continue;
        };
        for (flag, file) in [("tls-cert-file", "serving.crt"), ("tls-private-key-file", "serving.key")] {
            arguments.entry(flag).or_insert(format!("{CONTROLLERS_FOLDER}/{file}").into());
        }
        let volume = json!({"name": "serving", "hostPath": CONTROLLERS_FOLDER, "mountPath": CONTROLLERS_FOLDER, "readOnly": true});
        append(&mut cluster[component]["extraVolumes"], volume);
    }
    Ok(as_file([init, cluster, kubelet, kube_proxy]))
}

/// A worker's, for kubeadm's own handshake.
fn join_config(site: &Site, seat: &Seat, address: Ipv4Addr, token: &str) -> Result<String> {
    let mut join = patched(site, seat, address)?.node;
    append(&mut join["skipPhases"], "preflight".into());
    if let Some(timeout) = join["discovery"].as_object_mut().and_then(|it| it.remove("timeout")) {
        join["timeouts"] = json!({"discovery": timeout});
    }
    let fingerprint = site.blueprint.keys.cluster.fingerprint()?;
    join["discovery"] = json!({"bootstrapToken": {"apiServerEndpoint": site.api_endpoint(), "token": token, "caCertHashes": [fingerprint]}});
    Ok(as_file([join]))
}

fn append(list: &mut Value, item: Value) {
    let mut items = list.as_array().cloned().unwrap_or_default();
    if !items.contains(&item) {
        items.push(item);
    }
    *list = items.into();
}

/// The labels that a patch has the node's kubelet give it.
pub fn patched_labels(site: &Site, seat: &Seat) -> Result<Vec<(String, String)>> {
    let node = patched(site, seat, Ipv4Addr::UNSPECIFIED)?.node;
    let labels = node.pointer(patches::NODE_LABELS).and_then(Value::as_str).unwrap_or_default().split(',');
    Ok(labels
        .filter_map(|label| label.split_once('='))
        .map(|(key, value)| (key.trim().into(), value.trim().into()))
        .collect())
}

/// Whether a patch has a say in what the node offers to pods, which then is not its size.
pub fn patches_allocatable(site: &Site, seat: &Seat) -> bool {
    let Ok(Documents { kubelet, node, .. }) = patched(site, seat, Ipv4Addr::UNSPECIFIED) else {
        return false;
    };
    let flags = &node["nodeRegistration"]["kubeletExtraArgs"];
    ["systemReserved", "kubeReserved", "reservedSystemCPUs"].iter().any(|key| !kubelet[key].is_null())
        || !kubelet["evictionHard"]["memory.available"].is_null()
        || ["system-reserved", "kube-reserved", "reserved-cpus", "eviction-hard"]
            .iter()
            .any(|key| !flags[key].is_null())
}

/// `had_cpu_limit`: a container keeps some limit once it has had one.
pub fn kubelet_config(site: &Site, seat: &Seat, had_cpu_limit: bool) -> Result<String> {
    let mut own = json!({"providerID": site.provider_id(seat)});
    if site.blueprint.sequence == Sequence::Fast {
        // Skerry creates the Node, with the pod range that its routes and CNI config already assume.
        own["registerNode"] = false.into();
        own["tlsCertFile"] = format!("{KUBELET_SERVING_STEM}.crt").into();
        own["tlsPrivateKeyFile"] = format!("{KUBELET_SERVING_STEM}.key").into();
    }
    // A node reports the whole host as its capacity: reserving the rest leaves its size as allocatable.
    let pool = site.pool(seat);
    if let Some(memory) = pool.and_then(|pool| pool.memory) {
        own["systemReserved"]["memory"] = site.facts.memory_bytes.saturating_sub(memory.0).to_string().into();
    }
    if let Some(Cores(thousandths)) = pool.and_then(|pool| pool.cores) {
        own["systemReserved"]["cpu"] = format!("{}m", site.facts.cores.0.saturating_sub(thousandths)).into();
    }
    // Under cgroup v1, a pod whose CPU limit exceeds its node's could not start.
    if site.facts.cgroup_v1 && (had_cpu_limit || pool.is_some_and(|pool| pool.cores.is_some())) {
        own["cpuCFSQuota"] = false.into();
    }
    let mut config = patched(site, seat, Ipv4Addr::UNSPECIFIED)?.kubelet;
    json_patch::merge(&mut config, &own);
    Ok(format!("{config:#}\n"))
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
    fn a_patch_cannot_take_skerrys_own_address_out_of_the_certificate() {
        let mut spec = skerry_core::spec::Spec::default();
        spec.docker.kubeadm_patches =
            vec!["{kind: ClusterConfiguration, apiServer: {certSANs: [a.test]}}".parse().unwrap()];
        let config = init_config(&example(Facts::default(), spec), Ipv4Addr::UNSPECIFIED).unwrap();
        assert!(
            config.split_whitespace().collect::<String>().contains(r#"["a.test","localhost","127.0.0.1"]"#)
        );
    }

    #[test]
    fn a_rootless_engine_gets_the_settings_that_it_needs() {
        let config = |rootless| {
            init_config(
                &example(Facts { rootless, ..Facts::default() }, Default::default()),
                Ipv4Addr::LOCALHOST,
            )
            .unwrap()
        };
        for setting in ["\"KubeletInUserNamespace\": true", "\"tcpCloseWaitTimeout\": \"0s\""] {
            assert!(config(true).contains(setting) && !config(false).contains(setting), "{setting}");
        }
    }
}
