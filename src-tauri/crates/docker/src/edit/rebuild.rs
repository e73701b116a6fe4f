//! Gives nodes new containers on their old volumes, which is the only way to other mounts.

use skerry_core::Result;

use super::{Work, revive};
use crate::readiness::WAIT_LIMIT;
use crate::{registry, workloads};

pub(super) async fn run(work: &mut Work<'_>, names: &[String]) -> Result<()> {
    work.site.blueprint.save(&work.target.folder)?;
    // This comes first, since no later plan would notice that it is missing.
    work.progress.within(WAIT_LIMIT, registry::advertise(&work.client, &work.site)).await?;
    let data_paths = work.progress.within(WAIT_LIMIT, workloads::data_paths(&work.client)).await?;
    work.rebuilt_data_paths = Some(data_paths);
    // An upgrade or a repair may have made them anew already.
    let holdings = work.holdings().await?;
    let stale = holdings
        .nodes
        .values()
        .filter(|node| names.contains(&node.seat.name) && node.needs_rebuild(&work.site));
    let stale: Vec<_> = stale.map(|node| node.seat.name.clone()).collect();
    if !stale.is_empty() {
        revive::run(work, &stale, false).await?;
    }
    Ok(())
}
