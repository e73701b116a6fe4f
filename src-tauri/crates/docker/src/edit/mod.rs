//! Changes to a cluster that exists. Each part can be cut short and done again.

mod grow;
mod marks;
mod remove;
mod resize;
mod revive;
pub mod stop;
mod upgrade;

use kube::Client;
use skerry_core::Result;
use skerry_core::plan::Change;
use skerry_core::progress::Progress;
use skerry_core::provider::Target;

use crate::api;
use crate::daemon::Daemon;
use crate::inventory::{Holdings, Owner};
use crate::layout::Seat;
use crate::site::Site;

struct Work<'a> {
    daemon: &'a Daemon,
    target: &'a Target,
    site: Site,
    client: Client,
    progress: &'a dyn Progress,
}

impl Work<'_> {
    async fn holdings(&self) -> Result<Holdings> {
        Holdings::of(self.daemon, &self.site.owner).await
    }
}

/// A plan's changes, gathered by kind.
#[derive(Default)]
struct Batch<'a> {
    revived: Vec<String>,
    /// A start only brings back what was there; a repair also puts the system pods right.
    is_repair: bool,
    added: Vec<(&'a str, u32)>,
    resized: Vec<&'a str>,
    is_marking: bool,
    removed: Vec<String>,
    is_upgrading: bool,
}

impl<'a> Batch<'a> {
    fn new(changes: &'a [Change]) -> Self {
        let mut batch = Self::default();
        for change in changes {
            match change {
                Change::Start { nodes } => batch.revived.clone_from(nodes),
                Change::Repair { nodes } => (batch.revived, batch.is_repair) = (nodes.clone(), true),
                Change::AddNodes { pool, count } => batch.added.push((pool, *count)),
                Change::Resize { pool } => batch.resized.push(pool),
                Change::Mark { .. } | Change::MarkControlPlane => batch.is_marking = true,
                Change::RemoveNodes { nodes, .. } => batch.removed.extend_from_slice(nodes),
                Change::Upgrade => batch.is_upgrading = true,
                // The others come alone, touch no node, or are planned for managed clusters only.
                _ => {}
            }
        }
        batch
    }
}

pub fn steps(target: &Target, changes: &[Change]) -> Vec<String> {
    let batch = Batch::new(changes);
    let control_plane = Seat::control_plane(&target.cluster.name).name;
    let added: u32 = batch.added.iter().map(|(_, count)| count).sum();
    let revived_workers = batch.revived.iter().filter(|name| **name != control_plane).count();
    let parts = [
        (!batch.revived.is_empty())
            .then(|| revive::steps(batch.revived.contains(&control_plane), revived_workers, batch.is_repair)),
        (added > 0).then(|| grow::steps(added as usize)),
        (!batch.resized.is_empty()).then(|| vec![resize::STEP.into()]),
        batch.is_marking.then(|| vec![marks::STEP.into()]),
        (!batch.removed.is_empty()).then(|| remove::steps(batch.removed.len())),
        batch.is_upgrading.then(|| upgrade::steps(target.cluster.spec.worker_count() as usize)),
    ];
    parts.into_iter().flatten().flatten().collect()
}

/// Makes room for pods before it takes any away.
pub async fn run(
    daemon: &Daemon,
    owner: Owner,
    target: &Target,
    changes: &[Change],
    progress: &dyn Progress,
) -> Result<()> {
    let batch = Batch::new(changes);
    let site = Site::load(daemon, owner, target)?;
    let mut work = Work { daemon, target, client: api::connect(&site.blueprint)?, site, progress };
    let was_redirected = batch.is_upgrading && upgrade::redirect(&mut work, &batch.removed).await?;
    if !batch.revived.is_empty() || !batch.added.is_empty() {
        upgrade::restore_image(&mut work).await?;
    }
    if !batch.revived.is_empty() && !was_redirected {
        revive::run(&mut work, &batch.revived, batch.is_repair).await?;
    }
    remove::forget_lost_nodes(&work).await?;
    if !batch.added.is_empty() {
        grow::run(&work, &batch.added).await?;
    }
    if !batch.resized.is_empty() {
        resize::run(&work, &batch.resized, &batch.removed).await?;
    }
    if batch.is_marking {
        marks::run(&work, &batch.removed).await?;
    } else if !batch.revived.is_empty() {
        marks::catch_up(&work, &batch.removed).await?;
    }
    if !batch.removed.is_empty() {
        remove::run(&work, &batch.removed).await?;
    }
    if batch.is_upgrading && !was_redirected {
        upgrade::run(&mut work).await?;
    }
    Ok(())
}
