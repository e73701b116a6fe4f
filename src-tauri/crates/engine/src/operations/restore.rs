//! Takes a cluster back to a snapshot. Until one file is written, the cluster keeps its data. From then on, every plan
//! for it finishes the restore, so it never runs as anything between.

use skerry_core::Result;
use skerry_core::lifecycle::state::WatchedImage;
use skerry_core::provider::{Change, Progress, Provider, Step, StepId};
use skerry_files::{ClusterFile, ClusterFiles};
use skerry_snapshot::Snapshot;

use crate::operations::execution::Execution;
use crate::planning::job::Job;
use crate::planning::snapshots::{SnapshotWork, require_snapshots};
use crate::state::home::Home;
use crate::state::snapshot_files::{PendingRestore, take_content};

/// The id of the first step that begins once the restore can only go forward.
pub const TAKE_OVER_STEP: StepId = StepId::new("take-over-snapshot");

fn take_over_step() -> Step {
    Step::new(TAKE_OVER_STEP, "Take over the snapshot's spec")
}

/// Returns the steps of a restore that come before the provider's own.
pub fn leading_steps(job: &Job, provider: &dyn Provider, home: &Home) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    match &job.snapshot {
        Some(SnapshotWork::Restore { stops, .. }) => {
            steps.push(require_snapshots(provider)?.prepare_step());
            if let Some(present) = job.previous.as_ref().filter(|_| *stops) {
                steps.extend(provider.planned_steps(&present.target(home), &[Change::Stop]));
            }
        }
        Some(SnapshotWork::Finish { .. }) => {}
        Some(SnapshotWork::Copy { .. }) | None => return Ok(steps),
    }
    steps.push(take_over_step());
    Ok(steps)
}

impl Execution<'_> {
    /// Does all that can fail without harm, then gives up the cluster's data, and goes on to [`Self::finish_restore`].
    pub(super) async fn restore(&self, snapshot: &Snapshot, stops: bool) -> Result<()> {
        let Job { record, previous, .. } = self.job;
        let provider = self.provider(record)?;
        let target = self.target(record);
        let progress: &dyn Progress = self.recorder;
        require_snapshots(&*provider)?.prepare_restore(&target, &snapshot.name, progress).await?;
        let committing = async {
            if let Some(present) = previous.as_ref().filter(|_| stops) {
                self.perform(&*provider, &self.target(present), &[Change::Stop]).await?;
            }
            progress.checkpoint().await?;
            let pending = PendingRestore { snapshot: snapshot.name.clone() };
            ClusterFiles::of(&target).write_json(ClusterFile::PendingRestore, &pending)
        };
        let name = &record.cluster.name;
        if let Err(error) = committing.await {
            if stops && !self.operations.home.is_half_restored(name) {
                progress.notice(&format!(
                    "{name} has its data as before. If it is stopped, run `skerry start {name}`."
                ));
            }
            return Err(error);
        }
        self.finish_restore(snapshot).await
    }

    /// Gives the cluster the snapshot's spec, files and nodes. It can be repeated.
    pub(super) async fn finish_restore(&self, snapshot: &Snapshot) -> Result<()> {
        let record = &self.job.record;
        let name = &record.cluster.name;
        let provider = self.provider(record)?;
        let target = self.target(record);
        let finishing = async {
            self.take_over(snapshot)?;
            self.perform(&*provider, &target, &[Change::RestoreSnapshot { snapshot: snapshot.name.clone() }])
                .await
        };
        let Err(mut error) = finishing.await else { return Ok(()) };
        self.explain(&*provider, &target, &mut error).await;
        self.recorder.notice(&format!(
            "The old data of {name} is given up. `skerry resume {name}` finishes the restore."
        ));
        Err(error)
    }

    fn take_over(&self, snapshot: &Snapshot) -> Result<()> {
        let record = &self.job.record;
        let store = &self.operations.store;
        self.recorder.begin_step(&take_over_step());
        store.save_record(record)?;
        take_content(&ClusterFiles::of(&self.target(record)), &snapshot.manifest)?;
        // The snapshot has older builds of the watched images.
        store.change_lifecycle(&record.id, |lifecycle| {
            for watched in &mut lifecycle.watched_images {
                *watched = WatchedImage { image: watched.image.clone(), ..WatchedImage::default() };
            }
        })?;
        self.recorder.finish();
        Ok(())
    }
}
