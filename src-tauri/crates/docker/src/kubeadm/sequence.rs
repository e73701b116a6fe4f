//! The plain sequence that kind uses: `kubeadm init`, then `kubeadm join`. It has the cluster's authorities to start from.

use bollard::Docker;
use skerry_core::Result;

use super::{CONFIG_PATH, KUBELET_CONFIG_PATH, KUBELET_FLAGS_PATH, phase};
use crate::container;
use crate::layout::Seat;
use crate::node_files::{Files, HOLD_PATH};
use crate::shell::{AWAIT_CONTAINERD, Shell};
use crate::site::Site;

pub const INIT_STEP: &str = "Run kubeadm init";

pub async fn init(control_plane: &Shell) -> Result<()> {
    let script = format!(
        "rm -f {HOLD_PATH}; {AWAIT_CONTAINERD}; kubeadm init --config {CONFIG_PATH} --skip-token-print"
    );
    control_plane.run("run kubeadm init", &script).await.map(drop)
}

/// Makes whichever certificates and kubeconfigs a new container, or a new address, has left the control plane without.
pub async fn restore(control_plane: &Shell) -> Result<()> {
    let script = format!("{}; {}", phase("certs all"), phase("kubeconfig all"));
    control_plane.run("make its certificates", &script).await.map(drop)
}

/// A worker that has joined before only has its kubelet started.
pub async fn join(docker: &Docker, site: &Site, seat: &Seat, worker: &Shell) -> Result<()> {
    let has_joined =
        format!("test -e {KUBELET_FLAGS_PATH} -a -e /etc/kubernetes/kubelet.conf && echo yes || true");
    if worker.run("look at its kubelet", &has_joined).await?.is_empty() {
        let control_plane = Shell::after_boot(docker, &site.control_plane().name).await?;
        let token = control_plane.run("make a token", "kubeadm token create --ttl 15m").await?;
        let mut files = Files::default();
        files.add_secret(CONFIG_PATH, super::join_config(site, seat, worker.address, token.trim())?);
        container::upload(docker, &seat.name, &files).await?;
        let script = format!("rm -f {HOLD_PATH}; {AWAIT_CONTAINERD}; kubeadm join --config {CONFIG_PATH}");
        worker.run("run kubeadm join", &script).await?;

        // kubeadm has given it the cluster's configuration, which lacks what is the pool's own.
        if site.pool(seat).is_none_or(|pool| {
            pool.cores.is_none() && pool.memory.is_none() && pool.docker.kubeadm_patches.is_empty()
        }) {
            return Ok(());
        }
        let mut files = Files::default();
        files.add(KUBELET_CONFIG_PATH, super::kubelet_config(site, seat, false)?);
        container::upload(docker, &seat.name, &files).await?;
    }
    worker.restart_kubelet().await
}
