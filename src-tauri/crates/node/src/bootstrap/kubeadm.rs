//! The plain bootstrap that kind uses: `kubeadm init`, then `kubeadm join`. It starts from the cluster's authorities.

use skerry_core::Result;

use crate::files::FileSet;
use crate::files::kubeadm::{CpuLimitHistory, add_kubelet_config, init_phase, join_config};
use crate::files::paths::{HOLD_KUBELET, KUBEADM_CONFIG, KUBELET_FLAGS};
use crate::runtime::{AWAIT_CONTAINERD, Machine};
use crate::session::Session;

/// Runs `kubeadm init`, which starts the whole control plane and waits for it.
pub async fn init(control_plane: &Machine) -> Result<()> {
    let script = format!(
        "rm -f {HOLD_KUBELET}; {AWAIT_CONTAINERD}; kubeadm init --config {KUBEADM_CONFIG} --skip-token-print"
    );
    control_plane.run("run kubeadm init", &script).await?;
    Ok(())
}

/// Makes whichever certificates and kubeconfigs a new machine, or a new address, has left the control plane without.
pub async fn restore_credentials(control_plane: &Machine) -> Result<()> {
    let script = format!("{}; {}", init_phase("certs all"), init_phase("kubeconfig all"));
    control_plane.run("make its certificates", &script).await?;
    Ok(())
}

/// Writes the settings of the control plane's kubelet, for a machine on which `kubeadm init` will not run.
pub async fn configure_kubelet(control_plane: &Machine) -> Result<()> {
    control_plane.run("configure its kubelet", &init_phase("kubelet-start")).await?;
    Ok(())
}

/// Runs `kubeadm join`. A worker that has joined before only has its kubelet started.
pub async fn join(session: &Session<'_>, worker: &Machine) -> Result<()> {
    let Session { runtime, context, .. } = session;
    let node = &worker.node;
    let has_joined =
        format!("test -e {KUBELET_FLAGS} -a -e /etc/kubernetes/kubelet.conf && echo yes || true");
    if worker.run("look at its kubelet", &has_joined).await?.is_empty() {
        let control_plane = runtime.booted(&context.control_plane()).await?;
        let token = control_plane.run("make a token", "kubeadm token create --ttl 15m").await?;
        let mut files = FileSet::default();
        files.add_secret(KUBEADM_CONFIG, join_config(context, node, worker.address, token.trim())?);
        runtime.write_files(node, &files).await?;
        let script =
            format!("rm -f {HOLD_KUBELET}; {AWAIT_CONTAINERD}; kubeadm join --config {KUBEADM_CONFIG}");
        worker.run("run kubeadm join", &script).await?;

        // kubeadm has given the kubelet the cluster's configuration, which lacks what is the pool's own.
        let has_own_settings = context.pool(node).is_some_and(|pool| {
            pool.cores.is_some() || pool.memory.is_some() || !pool.docker.kubeadm_patches.is_empty()
        });
        if !has_own_settings {
            return Ok(());
        }
        let mut files = FileSet::default();
        add_kubelet_config(&mut files, context, node, CpuLimitHistory::NeverLimited)?;
        runtime.write_files(node, &files).await?;
    }
    worker.restart_kubelet().await
}
