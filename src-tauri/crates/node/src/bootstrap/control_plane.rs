//! Starts the control plane's static pods: first etcd and the API server, and later the controllers.

use futures::future::try_join_all;
use skerry_core::Result;
use skerry_kubernetes as kubernetes;

use super::kubeadm;
use crate::files::kubeadm::init_phase;
use crate::health::{BOOT_TIMEOUT, crashes};
use crate::runtime::Machine;
use crate::session::Session;

/// A static pod, whose manifest a phase of `kubeadm init` writes.
struct StaticPod {
    name: &'static str,
    phase: &'static str,
}

const API_PODS: [StaticPod; 2] = [
    StaticPod { name: "etcd", phase: "etcd local" },
    StaticPod { name: "kube-apiserver", phase: "control-plane apiserver" },
];
const CONTROLLER_PODS: [StaticPod; 2] = [
    StaticPod { name: "kube-controller-manager", phase: "control-plane controller-manager" },
    StaticPod { name: "kube-scheduler", phase: "control-plane scheduler" },
];

/// Has kubeadm write those of the manifests that are missing. A user's edits to the others stay.
async fn write_static_pods(control_plane: &Machine, pods: [StaticPod; 2]) -> Result<()> {
    let scripts = pods.map(|StaticPod { name, phase }| {
        format!("test -s /etc/kubernetes/manifests/{name}.yaml || {}", init_phase(phase))
    });
    try_join_all(
        scripts.iter().map(|script| control_plane.run("write the control plane's manifests", script)),
    )
    .await?;
    Ok(())
}

/// Writes the manifests of etcd and the API server.
pub async fn write_api_pods(control_plane: &Machine) -> Result<()> {
    write_static_pods(control_plane, API_PODS).await
}

/// Writes the manifests of the controller manager and the scheduler, and leaves the kubelet stopped.
pub async fn write_controller_pods(control_plane: &Machine) -> Result<()> {
    // A stopped kubelet cannot begin a pod that its restart would cut short.
    control_plane.run("stop its kubelet", "systemctl stop kubelet").await?;
    write_static_pods(control_plane, CONTROLLER_PODS).await
}

/// Starts the API server of a cluster that has run before.
///
/// The kubelet starts after its manifests are written: one that misses a new file looks again only 20 s later.
pub async fn restart_api(session: &Session<'_>, control_plane: &Machine) -> Result<()> {
    let starting = async {
        if !session.context.is_fast() {
            kubeadm::restore_credentials(control_plane).await?;
        }
        write_api_pods(control_plane).await?;
        control_plane.restart_kubelet().await
    };
    session.progress.within(BOOT_TIMEOUT, starting).await
}

/// Waits until the API server answers, unless its machine stops or a component keeps exiting.
pub async fn await_api(session: &Session<'_>, control_plane: &Machine) -> Result<()> {
    let answering = control_plane.while_running(kubernetes::await_answer(&session.client));
    crashes::unless_crashing(session, std::slice::from_ref(control_plane), answering).await
}
