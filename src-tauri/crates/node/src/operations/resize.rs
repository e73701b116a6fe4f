//! Changes the size of running nodes: the machine's limits, and what the kubelet offers.

use std::time::Duration;

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Node;
use kube::{Api, ResourceExt};
use skerry_core::error::LogError;
use skerry_core::provider::Step;
use skerry_core::spec::Spec;
use skerry_core::spec::values::{ByteSize, NodeSize};
use skerry_core::{Code, Error, Result};
use skerry_kubernetes as kubernetes;

use crate::files::FileSet;
use crate::files::kubeadm::{self, CpuLimitHistory};
use crate::health::{BOOT_TIMEOUT, WAIT_TIMEOUT, readiness, status};
use crate::host::HostInfo;
use crate::runtime::MachineStatus;
use crate::session::Session;
use crate::steps;

/// How often a lower limit is tried, a second apart. Pods that no longer fit take a while to give their memory back.
const SHRINK_ATTEMPTS: u32 = 40;

/// Lifts the CPU limits of a node's pods. Under cgroup v1, the node's own cannot drop below any of them.
const LIFT_POD_QUOTAS: &str = "find /sys/fs/cgroup/cpu/ -mindepth 2 -name cpu.cfs_quota_us 2>/dev/null |
    while read -r quota; do echo -1 >\"$quota\" || true; done || true";

/// Returns the steps that [`run`] will report.
pub fn steps(spec: &Spec) -> Vec<Step> {
    vec![steps::resize(), steps::await_nodes(spec)]
}

/// Resizes the nodes of the pools, but for those that are `leaving`.
pub async fn run(session: &Session<'_>, pools: &[&str], leaving: &[String]) -> Result<()> {
    let resizing = async {
        let statuses = machines_of(session, pools, leaving).await?;
        try_join_all(statuses.iter().map(|status| resize(session, status))).await
    };
    session.progress.step(steps::resize(), WAIT_TIMEOUT, resizing).await?;

    // The kubelets have been restarted. They have to be back before any drain, whose pods may need these nodes.
    let mut machines = Vec::new();
    for status in machines_of(session, pools, leaving).await? {
        machines.push(session.progress.within(BOOT_TIMEOUT, session.runtime.booted(&status.node)).await?);
    }
    readiness::await_restarted(session, &machines).await
}

async fn machines_of(
    session: &Session<'_>,
    pools: &[&str],
    leaving: &[String],
) -> Result<Vec<MachineStatus>> {
    let mut statuses = session.runtime.machines().await?;
    statuses.retain(|MachineStatus { node, .. }| {
        node.pool().is_some_and(|pool| pools.contains(&pool)) && !leaving.contains(&node.name)
    });
    Ok(statuses)
}

/// Does the first half of a resize, which takes effect when the kubelet next starts, and returns the machine's limits.
///
/// A node may need this to start at all: it can be too small, or reserve more than a host that has shrunk still has.
/// The machine is never smaller than what the scheduler is told, so it grows here and shrinks later.
pub async fn make_room(session: &Session<'_>, status: &MachineStatus) -> Result<NodeSize> {
    let node = &status.node;
    let Session { runtime, context, .. } = session;
    if node.is_control_plane() {
        return Ok(context.host.size());
    }
    let wanted = context.size(node);
    let details = runtime.inspect_machine(status).await?;
    let before = details.limits;
    let grown = NodeSize { cores: before.cores.max(wanted.cores), memory: before.memory.max(wanted.memory) };
    runtime.set_limits(node, before, grown).await?;
    let history =
        if details.has_cpu_limit { CpuLimitHistory::WasLimited } else { CpuLimitHistory::NeverLimited };
    let mut files = FileSet::default();
    kubeadm::add_kubelet_config(&mut files, context, node, history)?;
    runtime.write_files(node, &files).await?;
    Ok(grown)
}

async fn resize(session: &Session<'_>, status: &MachineStatus) -> Result<()> {
    let node = &status.node;
    let Session { runtime, context, client, .. } = session;
    let grown = make_room(session, status).await?;
    let wanted = context.size(node);
    let machine = runtime.booted(node).await?;
    machine.restart_kubelet().await?;
    let is_reported = |objects: &[Node]| {
        objects.iter().any(|object| {
            object.name_any() == node.name && status::allocatable(object, &context.host, wanted) == wanted
        })
    };
    if !kubeadm::patches_allocatable(context, node) {
        machine.while_running(kubernetes::await_objects(&Api::all(client.clone()), "", is_reported)).await?;
    }

    if context.host.cgroup_v1 && wanted.cores < grown.cores {
        machine.run("lift its pods' CPU quotas", LIFT_POD_QUOTAS).await?;
    }
    for _ in 1..SHRINK_ATTEMPTS {
        if shrink(session, status, grown, wanted).await.or_debug("lowering a node's limits").is_some() {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    shrink(session, status, grown, wanted)
        .await
        .map_err(|error| error.remedy("Choose a larger size, or stop some of its pods first."))
}

/// Lowers a machine's limits, unless its memory in use would not fit.
///
/// cgroup v1 refuses such a limit by itself. cgroup v2 takes it and kills processes, so it is checked here.
async fn shrink(
    session: &Session<'_>,
    status: &MachineStatus,
    current: NodeSize,
    wanted: NodeSize,
) -> Result<()> {
    let Session { runtime, context, .. } = session;
    let node = &status.node;
    if wanted.memory < current.memory && !context.host.cgroup_v1 {
        require_fit(&context.host, &node.name, runtime.memory_in_use(status).await, wanted.memory)?;
    }
    runtime.set_limits(node, current, wanted).await
}

fn require_fit(host: &HostInfo, node: &str, in_use: Option<ByteSize>, limit: ByteSize) -> Result<()> {
    match in_use {
        Some(in_use) if in_use < limit => Ok(()),
        Some(in_use) => {
            let message = format!("{node} still uses {}, which does not fit in {limit}.", in_use.rounded());
            Err(Error::new(Code::Blocked, message))
        }
        None => {
            let message = format!("{} does not tell how much memory {node} uses.", host.runtime_name);
            Err(Error::new(Code::Provider, message))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use skerry_core::spec::values::GIB;

    #[test]
    fn a_limit_is_lowered_only_when_the_use_is_known_to_fit() {
        let fit = |in_use: Option<u64>| {
            require_fit(&HostInfo::default(), "web-1", in_use.map(ByteSize), ByteSize(2 * GIB))
        };
        assert!(fit(Some(GIB)).is_ok());
        assert!(fit(Some(3 * GIB)).unwrap_err().message.starts_with("web-1 still uses 3"));
        assert!(fit(None).is_err());
    }
}
