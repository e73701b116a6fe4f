//! Sets the spec's labels and taints on nodes.

use futures::future::try_join_all;
use skerry_core::Result;

use super::Work;
use crate::readiness::WAIT_LIMIT;
use crate::registration::{self, Need, own_marks};

pub const STEP: &str = "Set labels and taints";

pub(super) async fn run(work: &Work<'_>, leaving: &[String]) -> Result<()> {
    work.progress.step(STEP, WAIT_LIMIT, set_all(work, leaving, |_, _| true)).await
}

/// Finishes a change that was cut short, which no plan could see while the API server was down.
pub(super) async fn catch_up(work: &Work<'_>, leaving: &[String]) -> Result<()> {
    work.progress.within(WAIT_LIMIT, set_all(work, leaving, |node, wanted| own_marks(node) != *wanted)).await
}

async fn set_all(work: &Work<'_>, leaving: &[String], is_needed: Need) -> Result<()> {
    let holdings = work.holdings().await?;
    let staying = holdings.nodes.values().map(|node| &node.seat).filter(|seat| !leaving.contains(&seat.name));
    try_join_all(staying.map(|seat| registration::mark(&work.client, &work.site, seat, is_needed)))
        .await
        .map(drop)
}
