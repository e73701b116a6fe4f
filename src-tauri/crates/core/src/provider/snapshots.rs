//! What a provider that has snapshots is asked besides saving and restoring them, which are changes like any other.

use async_trait::async_trait;

use super::progress::{Progress, Step};
use super::traits::Target;
use crate::error::{Problem, Result};

/// The side of a provider that knows snapshots.
#[async_trait]
pub trait Snapshots: Send + Sync {
    /// Returns about how large a snapshot of the cluster would be now, unless it cannot be measured.
    async fn estimate_size(&self, target: &Target) -> Result<Option<u64>>;

    /// Returns what rules out loading the snapshot: its node image, its architecture, or the room on the engine's disk.
    /// `replaces` says that the target's own nodes go first.
    async fn check_load(&self, target: &Target, snapshot: &str, replaces: bool) -> Result<Vec<Problem>>;

    /// Fetches the node image and verifies the archives, as one step, so that a restore can fail before it changes
    /// anything.
    async fn prepare_restore(&self, target: &Target, snapshot: &str, progress: &dyn Progress) -> Result<()>;

    /// Returns the step that [`Self::prepare_restore`] reports.
    fn prepare_step(&self) -> Step;
}
