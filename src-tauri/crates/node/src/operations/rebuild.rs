//! Gives nodes new machines on their old volumes, which is the only way to change their mounts.

use skerry_core::Result;
use skerry_kubernetes::workloads;

use super::start::{self, StartRequest, SystemPods};
use crate::health::WAIT_TIMEOUT;
use crate::session::Session;

/// Rebuilds those of the named nodes that still need it, and waits until they are usable.
pub async fn run(session: &mut Session<'_>, names: &[String]) -> Result<()> {
    let Session { runtime, context, client, progress, .. } = &*session;
    context.persist_state(*progress).await?;
    // The registry is advertised first. Once the machines are new, no later plan would notice that this is missing.
    progress.within(WAIT_TIMEOUT, runtime.advertise_registry(context, client)).await?;
    let data_paths = progress.within(WAIT_TIMEOUT, workloads::data_paths(client)).await?;
    // An upgrade or a repair may have made some of the machines anew already.
    let mut statuses = runtime.machines().await?;
    statuses.retain(|status| names.contains(&status.node.name) && status.needs_rebuild(context));
    let stale: Vec<_> = statuses.into_iter().map(|status| status.node.name).collect();
    if stale.is_empty() {
        return Ok(());
    }
    let request = StartRequest {
        nodes: &stale,
        system_pods: SystemPods::Keep,
        rebuilt: names,
        rebuild_data_paths: Some(&data_paths),
    };
    start::run(session, request).await
}
