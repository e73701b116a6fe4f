//! The files that a node gets before it boots.

use serde_json::json;
use skerry_core::{Code, Error, Result};

use crate::layout::{self, Seat};
use crate::pki::Identity;
use crate::site::Site;
use crate::{cache, kubeadm};

pub const CLUSTER_RESOLVER_PATH: &str = "/kind/skerry/resolv.conf";
/// While this file exists, the kubelet does not start.
pub const HOLD_PATH: &str = "/kind/skerry/hold-kubelet";
const ROUTES_PATH: &str = "/kind/skerry/set-routes";
const PKI: &str = "/etc/kubernetes/pki";

#[derive(Default)]
pub struct Files(Vec<(String, String, u32)>);

impl Files {
    pub fn add(&mut self, path: impl Into<String>, content: impl Into<String>) {
        self.0.push((path.into(), content.into(), 0o644));
    }

    fn add_secret(&mut self, path: impl Into<String>, content: impl Into<String>) {
        self.0.push((path.into(), content.into(), 0o600));
    }

    fn add_identity(&mut self, stem: &str, identity: &Identity) {
        self.add(format!("{stem}.crt"), &identity.certificate);
        self.add_secret(format!("{stem}.key"), &identity.key);
    }

    pub fn archive(&self) -> Result<Vec<u8>> {
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        let pack = || {
            let mut archive = tar::Builder::new(Vec::new());
            for (path, content, mode) in &self.0 {
                let mut header = tar::Header::new_gnu();
                header.set_size(content.len() as u64);
                header.set_mode(*mode);
                header.set_mtime(now);
                archive.append_data(&mut header, path.trim_start_matches('/'), content.as_bytes())?;
            }
            archive.into_inner()
        };
        pack().map_err(|error| {
            Error::new(Code::Provider, format!("A node's files could not be packed: {error}."))
        })
    }
}

pub fn of_node(site: &Site, seat: &Seat) -> Result<Files> {
    let keys = &site.blueprint.keys;
    let address = site.address(seat);
    let mut files = Files::default();
    files.add(format!("{PKI}/ca.crt"), &keys.cluster.identity.certificate);
    // The kubelet can only watch a folder that exists, and passes over hidden files.
    files.add("/etc/kubernetes/manifests/.keep", "");

    let user = format!("system:node:{}", seat.name);
    let client = keys.cluster.client(&user, Some("system:nodes"))?;
    files.add_secret("/etc/kubernetes/kubelet.conf", inner_kubeconfig(site, &client));
    let serving = keys.cluster.server(&user, &[seat.name.clone(), address.to_string()])?;
    files.add_identity(kubeadm::KUBELET_SERVING_STEM, &serving);
    files.add(kubeadm::KUBELET_CONFIG_PATH, kubeadm::kubelet_config(site, seat, false));
    files
        .add("/var/lib/kubelet/kubeadm-flags.env", format!("KUBELET_KUBEADM_ARGS=\"--node-ip={address}\"\n"));
    files.add("/etc/systemd/system/kubelet.service.d/20-skerry.conf", kubelet_unit());

    files.add(cache::SEED_PATH, cache::SEED_SCRIPT);
    files.add(ROUTES_PATH, routes_script(site, seat));
    files.add("/etc/cni/net.d/10-kindnet.conflist", cni_config(site, seat));
    files.add(CLUSTER_RESOLVER_PATH, format!("nameserver {}\n", layout::DNS_SERVICE));
    files.add(HOLD_PATH, "");
    if seat.is_control_plane() {
        add_control_plane(&mut files, site, seat)?;
    }
    Ok(files)
}

/// A kubelet that is ahead of containerd exits, and systemd waits a second before it tries again.
fn kubelet_unit() -> String {
    format!(
        "[Unit]
ConditionPathExists=!{HOLD_PATH}

[Service]
ExecStartPre=/bin/sh {ROUTES_PATH}
ExecStartPre=/bin/sh -c 'until test -S /run/containerd/containerd.sock; do sleep 0.02; done'
"
    )
}

fn inner_kubeconfig(site: &Site, user: &Identity) -> String {
    let server = format!("https://{}", site.api_endpoint());
    site.blueprint.keys.kubeconfig(&layout::context_name(&site.owner.name), &server, user)
}

/// The same files, under the same names, as kubeadm's `certs` and `kubeconfig` phases write.
fn add_control_plane(files: &mut Files, site: &Site, seat: &Seat) -> Result<()> {
    let keys = &site.blueprint.keys;
    let own_hosts =
        [seat.name.clone(), site.address(seat).to_string(), "localhost".into(), "127.0.0.1".into()];
    let service_hosts =
        ["", ".default", ".default.svc", ".default.svc.cluster.local"].map(|end| format!("kubernetes{end}"));
    let api_hosts = [own_hosts.as_slice(), &service_hosts, &[layout::API_SERVICE.to_string()]].concat();
    let identities = [
        ("apiserver", keys.cluster.server("kube-apiserver", &api_hosts)?),
        (
            "apiserver-kubelet-client",
            keys.cluster.client("kube-apiserver-kubelet-client", Some(crate::pki::ADMIN_GROUP))?,
        ),
        (
            kubeadm::CONTROLLERS_SERVING_STEM,
            keys.cluster.server("localhost", &["localhost".into(), "127.0.0.1".into()])?,
        ),
        ("apiserver-etcd-client", keys.etcd.client("kube-apiserver-etcd-client", None)?),
        ("front-proxy-ca", keys.front_proxy.identity.clone()),
        ("front-proxy-client", keys.front_proxy.client("front-proxy-client", None)?),
        ("etcd/ca", keys.etcd.identity.clone()),
        ("etcd/server", keys.etcd.peer(&seat.name, &own_hosts)?),
        ("etcd/peer", keys.etcd.peer(&seat.name, &own_hosts)?),
        ("etcd/healthcheck-client", keys.etcd.client("kube-etcd-healthcheck-client", None)?),
    ];
    for (stem, identity) in identities {
        files.add_identity(&format!("{PKI}/{stem}"), &identity);
    }
    files.add_secret(format!("{PKI}/ca.key"), &keys.cluster.identity.key);
    files.add_secret(format!("{PKI}/sa.key"), &keys.service_account_key);
    files.add(format!("{PKI}/sa.pub"), &keys.service_account_public_key);

    let users = [
        ("admin", keys.admin.clone()),
        ("super-admin", keys.super_admin.clone()),
        ("controller-manager", keys.cluster.client("system:kube-controller-manager", None)?),
        ("scheduler", keys.cluster.client("system:kube-scheduler", None)?),
    ];
    for (name, user) in users {
        files.add_secret(format!("/etc/kubernetes/{name}.conf"), inner_kubeconfig(site, &user));
    }
    files.add(kubeadm::CONFIG_PATH, kubeadm::config(site));
    for (path, patch) in kubeadm::probe_patches() {
        files.add(path, patch);
    }
    Ok(())
}

/// Routes to every slot's pods, taken or not, so that a node added later is reachable at once.
/// The rest of the pod and service ranges ends on the cluster's network, and never reaches the user's.
fn routes_script(site: &Site, seat: &Seat) -> String {
    let subnet = site.blueprint.subnet;
    let others = (0..layout::SLOTS).filter(|slot| *slot != seat.slot);
    let routes: String = others
        .map(|slot| {
            format!("route replace {} via {}\n", layout::pod_range(slot), layout::node_address(subnet, slot))
        })
        .collect();
    format!(
        "device=$(ip -o route show {subnet} | cut -d ' ' -f 3)
ip -batch - <<END
route replace {} dev $device
route replace {} dev $device
{routes}END
",
        layout::POD_RANGE,
        layout::SERVICE_RANGE,
    )
}

/// What kindnet will write once it runs. With this in place, the node is Ready before then.
fn cni_config(site: &Site, seat: &Seat) -> String {
    let addresses = json!({
        "type": "host-local",
        "dataDir": "/run/cni-ipam-state",
        "routes": [{"dst": "0.0.0.0/0"}],
        "ranges": [[{"subnet": layout::pod_range(seat.slot)}]],
    });
    let plugins = json!([
        {"type": "ptp", "ipMasq": false, "mtu": site.blueprint.mtu, "ipam": addresses},
        {"type": "portmap", "capabilities": {"portMappings": true}},
    ]);
    format!("{:#}\n", json!({"cniVersion": "0.3.1", "name": "kindnet", "plugins": plugins}))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::site::example;

    #[test]
    fn a_worker_gets_no_key_but_its_own() {
        let site = example(Default::default(), Default::default());
        let files = of_node(&site, &layout::free_seats("demo", "web", 1, &[])[0]).unwrap();
        let secrets: Vec<_> =
            files.0.iter().filter(|file| file.2 == 0o600).map(|file| file.0.as_str()).collect();
        assert_eq!(secrets, ["/etc/kubernetes/kubelet.conf", "/etc/kubernetes/kubelet-serving.key"]);
    }

    #[test]
    fn pods_get_the_mtu_of_the_network() {
        let site = example(Default::default(), Default::default());
        assert!(cni_config(&site, &site.control_plane()).contains("\"mtu\": 1400"));
    }
}
