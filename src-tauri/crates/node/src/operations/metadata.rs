//! Sets the spec's labels and taints on all nodes but those that are `leaving`.

use futures::future::try_join_all;
use skerry_core::Result;

use crate::bootstrap::registration::{self, WriteIf};
use crate::health::WAIT_TIMEOUT;
use crate::session::Session;
use crate::steps;

/// Sets the labels and taints as a step.
pub async fn run(session: &Session<'_>, leaving: &[String]) -> Result<()> {
    session
        .progress
        .step(steps::set_metadata(), WAIT_TIMEOUT, set_all(session, leaving, WriteIf::Always))
        .await
}

/// Finishes a change that was cut short, which no plan could see while the API server was down.
pub async fn catch_up(session: &Session<'_>, leaving: &[String]) -> Result<()> {
    session.progress.within(WAIT_TIMEOUT, set_all(session, leaving, WriteIf::Outdated)).await
}

async fn set_all(session: &Session<'_>, leaving: &[String], condition: WriteIf) -> Result<()> {
    let Session { runtime, context, client, .. } = session;
    let statuses = runtime.machines().await?;
    let staying = statuses.iter().map(|status| &status.node).filter(|node| !leaving.contains(&node.name));
    try_join_all(staying.map(|node| registration::set_metadata(client, context, node, condition))).await?;
    Ok(())
}
