//! Takes nodes from nothing to a running kubelet.

use bollard::Docker;
use futures::future::try_join_all;
use futures::{FutureExt, StreamExt, stream};
use kube::Client;
use skerry_core::Result;
use skerry_core::progress::Progress;
use skerry_core::text::counted;

use crate::layout::Seat;
use crate::readiness::{API_STEP, BOOT_LIMIT, WAIT_LIMIT};
use crate::shell::Shell;
use crate::site::Site;
use crate::{api, container, kubeadm, registration, system};

pub const CONTROL_PLANE_STEP: &str = "Start the control plane";
pub const JOIN_STEP: &str = "Start kubelets";

/// More at once only makes each of them, and a cancel, wait for the disk.
const PARALLEL_BOOTS: usize = 8;

/// Creates and starts the node's container, and waits for its boot signal.
pub async fn node(docker: &Docker, site: &Site, seat: &Seat, progress: &dyn Progress) -> Result<Shell> {
    progress.checkpoint().await?;
    container::create(docker, site, seat).await?;
    progress.checkpoint().await?;
    container::start(docker, &seat.name).await?;
    progress.within(BOOT_LIMIT, Shell::after_boot(docker, &seat.name)).await
}

pub fn workers_step(count: usize) -> String {
    format!("Start {}", counted(count, "worker"))
}

/// Boots the workers side by side, as a step. One that fails does not cut the others short.
pub async fn workers<'a, Worker, Boot: Future<Output = Result<Shell>> + Send>(
    workers: &'a [Worker],
    progress: &dyn Progress,
    boot: impl Fn(&'a Worker) -> Boot,
) -> Result<Vec<Shell>> {
    if workers.is_empty() {
        return Ok(Vec::new());
    }
    let boots: Vec<_> = workers.iter().map(|worker| boot(worker).boxed()).collect();
    let results = stream::iter(boots).buffered(PARALLEL_BOOTS).collect::<Vec<_>>().boxed();
    progress.firm_step(&workers_step(workers.len()), async { results.await.into_iter().collect() }).await
}

/// Has kubeadm write the static pods, which the kubelet starts at once. A user's edits to them stay.
pub async fn write_static_pods(control_plane: &Shell, progress: &dyn Progress) -> Result<()> {
    let phases = [("etcd local", "etcd"), ("control-plane all", "kube-scheduler")].map(|(phase, last)| {
        format!("test -s /etc/kubernetes/manifests/{last}.yaml || {}", kubeadm::phase(phase))
    });
    let writes = phases.iter().map(|script| control_plane.run("write the control plane's manifests", script));
    progress.within(BOOT_LIMIT, try_join_all(writes)).await.map(drop)
}

/// Waits for the API server, and returns the manifests rendered meanwhile.
pub async fn await_api(
    client: &Client,
    site: &Site,
    control_plane: &Shell,
    progress: &dyn Progress,
) -> Result<system::Manifests> {
    let waiting = async {
        let manifests = system::render(site, control_plane).await?;
        control_plane.while_running(api::await_ready(client)).await?;
        Ok(manifests)
    };
    progress.step(API_STEP, WAIT_LIMIT, waiting).await
}

/// Registers the nodes and lets their kubelets go. Their certificates are signed already, so there is no handshake.
pub async fn join(client: &Client, site: &Site, seats: &[Seat], shells: &[Shell]) -> Result<()> {
    let joins = seats.iter().zip(shells).map(|(seat, shell)| async move {
        registration::register(client, site, seat).await?;
        shell.restart_kubelet().await
    });
    try_join_all(joins).await.map(drop)
}
