//! Adds workers, those of all pools side by side.

use skerry_core::spec::Spec;
use skerry_core::{Code, Result};

use super::{Work, remove};
use crate::boot::{self, JOIN_STEP};
use crate::layout::{self, Seat};
use crate::readiness::{self, WAIT_LIMIT};
use crate::{load, logs};

pub fn steps(spec: &Spec, count: usize) -> Vec<String> {
    let loading = (!spec.docker.images.is_empty()).then(|| load::STEP.into());
    [boot::workers_step(count)]
        .into_iter()
        .chain(loading)
        .chain([JOIN_STEP.into()])
        .chain(readiness::steps(spec))
        .collect()
}

/// Ends with all of the new nodes or with none.
pub(super) async fn run(work: &Work<'_>, added: &[(&str, u32)]) -> Result<()> {
    let mut seats: Vec<_> = work.holdings().await?.nodes.into_values().map(|node| node.seat).collect();
    let present = seats.len();
    for (pool, count) in added {
        seats.extend(layout::free_seats(&work.target.cluster, pool, *count, &seats));
    }
    let seats = &seats[present..];
    work.progress.log("layout", &work.site.describe(seats));
    let Err(mut error) = add(work, seats).await else { return Ok(()) };
    if error.log.is_empty() && error.code != Code::Cancelled {
        error.log = logs::collect(work.daemon, &work.site.owner, work.progress).await;
    }
    let names: Vec<_> = seats.iter().map(|seat| seat.name.clone()).collect();
    if remove::discard(work, &names).await.is_ok() {
        work.progress.notice("The new nodes were removed again.");
    }
    Err(error)
}

async fn add(Work { daemon, site, client, progress, .. }: &Work<'_>, seats: &[Seat]) -> Result<()> {
    let shells =
        boot::workers(seats, *progress, |seat| boot::node(&daemon.docker, site, seat, *progress)).await?;
    load::run(daemon, &shells, &site.spec.docker.images, &[], *progress).await?;
    progress.step(JOIN_STEP, WAIT_LIMIT, boot::join(&daemon.docker, client, site, seats, &shells)).await?;
    readiness::await_usable(client, site, &shells, *progress).await
}
