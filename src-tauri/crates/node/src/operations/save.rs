//! Saves a cluster as a snapshot. One that runs is frozen for as long as its data is copied, and nothing in it restarts.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::try_join_all;
use jiff::Timestamp;
use skerry_core::error::LogError;
use skerry_core::provider::{Progress, Step, Target};
use skerry_core::{Code, Error, Result};
use skerry_files::{ClusterFile, ClusterFiles};
use skerry_snapshot::{ArchiveWriter, Draft, FORMAT, Manifest, SavedImage, SavedNode};

use super::services;
use crate::context::ClusterContext;
use crate::files::{FileSet, paths};
use crate::health::BOOT_TIMEOUT;
use crate::runtime::{AWAIT_CONTAINERD, Machine, MachineState, MachineStatus, NodeRuntime};
use crate::snapshot::archive::{self, Meter, Part};
use crate::snapshot::freeze;
use crate::steps;

/// There is no telling how much data a cluster holds.
pub(super) const COPY_TIMEOUT: Duration = Duration::from_secs(3 * 3600);
/// The private files that describe what is in the cluster, rather than the cluster itself.
const CONTENT_FILES: [ClusterFile; 2] = [ClusterFile::AddonInventory, ClusterFile::GeneratedSecrets];

/// Returns the steps that [`save`] will report.
pub fn save_steps() -> Vec<Step> {
    vec![steps::copy_images(), steps::copy_data(), steps::write_snapshot()]
}

/// Returns about how large a snapshot of the cluster would be, unless some of its nodes do not run.
pub async fn snapshot_size(runtime: &dyn NodeRuntime, target: &Target) -> Result<Option<u64>> {
    let statuses = runtime.machines().await?;
    if !statuses.iter().all(MachineStatus::is_running) {
        return Ok(None);
    }
    let machines = services::running_machines(runtime, &statuses).await?;
    let sizes = try_join_all(machines.iter().map(|machine| archive::measure(&target.cluster.spec, machine)));
    Ok(Some(sizes.await?.into_iter().sum()))
}

/// Fills the draft and commits it. The cluster is left running or stopped, as it was.
pub async fn save(
    runtime: &dyn NodeRuntime,
    target: &Target,
    draft: Draft,
    progress: &dyn Progress,
) -> Result<()> {
    let context = ClusterContext::load(runtime.host(), target)?;
    let statuses = runtime.machines().await?;
    let is_stopped = statuses.iter().all(|status| status.state == MachineState::Stopped);
    let is_whole = statuses.iter().any(|status| status.node.is_control_plane())
        && (is_stopped || statuses.iter().all(MachineStatus::is_running));
    if !is_whole || context.state.upgrade.is_some() {
        return Err(Error::new(
            Code::Blocked,
            format!("{} has to be repaired before it is saved.", context.name),
        )
        .remedy(format!("Run `skerry start {}`, and try again.", context.name)));
    }
    let saver = Saver { runtime, context: &context, statuses: &statuses, is_stopped, progress };
    let copied = saver.copy(&draft).await;
    if is_stopped {
        let statuses = runtime.machines().await?;
        try_join_all(statuses.iter().map(|status| runtime.stop_machine(status))).await?;
    }
    let (created_at, archives) = copied?;
    let writing = async {
        let finishing = archive::blocking(|| archives.into_iter().map(ArchiveWriter::finish).collect());
        let checksums: Result<Vec<_>> = finishing.await?;
        let saved = |(MachineStatus { node, .. }, archive): (&MachineStatus, _)| SavedNode {
            name: node.name.clone(),
            pool: node.pool().map(String::from),
            slot: node.slot,
            archive,
        };
        let nodes = statuses.iter().zip(checksums?).map(saved).collect();
        draft.commit(&saver.manifest(target, created_at, nodes).await?)
    };
    progress.step(steps::write_snapshot(), COPY_TIMEOUT, writing).await
}

struct Saver<'a> {
    runtime: &'a dyn NodeRuntime,
    context: &'a ClusterContext,
    statuses: &'a [MachineStatus],
    is_stopped: bool,
    progress: &'a dyn Progress,
}

impl Saver<'_> {
    /// Returns the moment that was copied, and an archive for each node.
    async fn copy(&self, draft: &Draft) -> Result<(Timestamp, Vec<ArchiveWriter>)> {
        let Self { statuses, progress, .. } = self;
        let copying_images = async {
            let machines = self.machines().await?;
            let archives =
                statuses.iter().map(|status| draft.archive(status.node.slot)).collect::<Result<_>>()?;
            Ok((self.pack(&machines, Part::Images, archives).await?, machines))
        };
        let (archives, machines) = progress.step(steps::copy_images(), COPY_TIMEOUT, copying_images).await?;
        let copying_data =
            async { Ok((Timestamp::now(), self.pack(&machines, Part::Rest, archives).await?)) };
        progress.step(steps::copy_data(), COPY_TIMEOUT, freeze::while_frozen(&machines, copying_data)).await
    }

    /// Returns the machines. Those of a stopped cluster are booted without their kubelets, so that no pod starts.
    async fn machines(&self) -> Result<Vec<Machine>> {
        let Self { runtime, context, statuses, progress, .. } = self;
        if !self.is_stopped {
            return services::running_machines(*runtime, statuses).await;
        }
        let network_id = runtime.restore_network(context).await?;
        let mut hold = FileSet::default();
        hold.add(paths::HOLD_KUBELET, "");
        let boots = statuses.iter().map(|status| async {
            runtime.write_files(&status.node, &hold).await?;
            runtime.resume_machine(context, status, &network_id).await?;
            let machine = runtime.booted(&status.node).await?;
            machine.run("start containerd", AWAIT_CONTAINERD).await?;
            Ok(machine)
        });
        progress.within(BOOT_TIMEOUT, try_join_all(boots)).await
    }

    async fn pack(
        &self,
        machines: &[Machine],
        part: Part,
        archives: Vec<ArchiveWriter>,
    ) -> Result<Vec<ArchiveWriter>> {
        let meter = Meter::new(self.progress, None);
        let pack = |(machine, archive)| archive::pack(&self.context.spec, machine, part, archive, &meter);
        try_join_all(machines.iter().zip(archives).map(pack)).await
    }

    async fn manifest(
        &self,
        target: &Target,
        created_at: Timestamp,
        nodes: Vec<SavedNode>,
    ) -> Result<Manifest> {
        let Self { runtime, context, .. } = self;
        let image = &context.state.image;
        let mut loaded_images = context.state.loaded_images.clone();
        let of_spec = runtime.image_names(&context.spec.docker.images, &[]).await;
        loaded_images.extend(of_spec.or_log("naming the spec's images").unwrap_or_default());
        Ok(Manifest {
            format: FORMAT,
            created_at,
            cluster: target.cluster.clone(),
            image: SavedImage {
                reference: image.reference.clone(),
                version: image.version.clone(),
                architecture: context.host.architecture.clone(),
                digest: runtime.node_image_digest(image).await?,
            },
            uses_kubeadm: !context.is_fast(),
            uses_cache: context.state.uses_cache,
            loaded_images,
            files: content_files(&ClusterFiles::of(target))?,
            nodes,
            is_imported: false,
        })
    }
}

fn content_files(files: &ClusterFiles) -> Result<BTreeMap<String, String>> {
    let present = CONTENT_FILES.into_iter().filter(|file| files.contains(*file));
    present.map(|file| Ok((file.name().into(), files.read_to_string(file)?))).collect()
}
