//! Saves, copies and restores clusters, and finds what would keep this engine from running a snapshot.

use std::time::Duration;

use skerry_core::error::ValueError;
use skerry_core::plan::Change;
use skerry_core::provider::{Progress, Step, Target};
use skerry_core::spec::Spec;
use skerry_core::spec::values::ByteSize;
use skerry_core::{Code, Error, Problem, Result};
use skerry_node::operations;
use skerry_node::runtime::RuntimeImages;
use skerry_snapshot::{Manifest, Store};

use crate::containers::inventory::measure_volumes;
use crate::images::local::{self, Lookup};
use crate::preflight::doctor;
use crate::runtime::DockerRuntime;

const FIELD: &str = "spec.docker.snapshot";
/// etcd reserves this much for its newest log, of which a snapshot holds only what is used.
const ETCD_LOG_BYTES: u64 = 64_000_000;
/// The node image may have to be downloaded, and there is no telling how large the archives are.
const PREPARE_TIMEOUT: Duration = Duration::from_secs(3 * 3600);

/// What a plan's changes do with the snapshot of the given name.
#[derive(Clone, Copy)]
pub enum SnapshotOperation<'a> {
    Save(&'a str),
    Copy(&'a str),
    Restore(&'a str),
}

impl<'a> SnapshotOperation<'a> {
    /// Returns the operation, unless the changes have nothing to do with a snapshot.
    pub fn of(spec: &'a Spec, changes: &'a [Change]) -> Option<Self> {
        match changes {
            [Change::SaveSnapshot { snapshot }] => Some(Self::Save(snapshot)),
            [Change::RestoreSnapshot { snapshot }] => Some(Self::Restore(snapshot)),
            [Change::Create] => spec.docker.snapshot.as_deref().map(Self::Copy),
            _ => None,
        }
    }

    /// Returns the steps that [`Self::perform`] will report.
    pub fn steps(self, spec: &Spec) -> Vec<Step> {
        match self {
            Self::Save(_) => operations::save_steps(),
            Self::Copy(_) => operations::copy_steps(spec),
            Self::Restore(_) => operations::restore_steps(spec),
        }
    }

    pub async fn perform(
        self,
        runtime: &DockerRuntime,
        store: &Store,
        target: &Target,
        progress: &dyn Progress,
    ) -> Result<()> {
        match self {
            Self::Save(name) => operations::save(runtime, target, store.begin(name)?, progress).await,
            Self::Copy(name) => operations::copy(runtime, target, &store.open(name)?, progress).await,
            Self::Restore(name) => operations::restore(runtime, target, &store.open(name)?, progress).await,
        }
    }
}

/// Returns about how large a snapshot of the cluster would be. Of nodes that do not run, only the volumes can be measured.
pub async fn estimate_size(runtime: &DockerRuntime, target: &Target) -> Result<Option<u64>> {
    if let Some(bytes) = operations::snapshot_size(runtime, target).await? {
        return Ok(Some(bytes));
    }
    let (resources, sizes) = tokio::try_join!(runtime.resources(), measure_volumes(&runtime.daemon))?;
    let bytes: Option<u64> = resources.nodes.values().map(|node| sizes.get(node.volume.as_ref()?)).sum();
    Ok(bytes.map(|bytes| bytes.saturating_sub(ETCD_LOG_BYTES)))
}

/// Returns the step of [`prepare_restore`].
pub fn prepare_step() -> Step {
    Step::new("check-snapshot", "Check the snapshot")
}

/// Fetches the snapshot's node image, and reads its archives to their checksums.
pub async fn prepare_restore(
    runtime: &DockerRuntime,
    store: &Store,
    name: &str,
    progress: &dyn Progress,
) -> Result<()> {
    let snapshot = store.open(name)?;
    let preparing = async {
        operations::fetch_saved_image(runtime, &snapshot, progress).await?;
        let verifying = tokio::task::spawn_blocking(move || snapshot.verify());
        verifying.await.map_err(|error| Error::new(Code::Provider, error.to_string()))?
    };
    progress.step(prepare_step(), PREPARE_TIMEOUT, preparing).await
}

/// Returns what keeps this engine from running the snapshot. `replaced` is a cluster whose nodes make room for it.
pub async fn check(
    runtime: &DockerRuntime,
    name: &str,
    manifest: &Manifest,
    replaced: Option<&Target>,
) -> Result<Vec<Problem>> {
    let (image, room) = tokio::try_join!(
        check_image(runtime, name, manifest),
        check_room(runtime, name, manifest, replaced)
    )?;
    Ok(image.into_iter().chain(room).map(|error| error.at(FIELD)).collect())
}

async fn check_image(runtime: &DockerRuntime, name: &str, manifest: &Manifest) -> Result<Option<ValueError>> {
    let saved = &manifest.image;
    let architecture = &runtime.daemon.info.architecture;
    if saved.architecture != *architecture {
        return Ok(Some(ValueError::new(
            format!("The snapshot {name} is for {}, but Docker runs on {architecture}.", saved.architecture),
            "Save a snapshot on this kind of processor.",
        )));
    }
    if manifest.uses_cache && !runtime.supports_image_cache() {
        return Ok(Some(ValueError::new(
            format!(
                "The snapshot {name} needs the image cache, which is turned off, or which a rootless Docker lacks."
            ),
            "Turn the cache on, or save a snapshot on this engine.",
        )));
    }
    Ok(match local::look_up(&runtime.daemon, &saved.reference).await? {
        Lookup::Found(image) if runtime.node_image_digest(&image).await? != saved.digest => {
            let Error { message, remedy, .. } = operations::other_build(name, saved);
            Some(ValueError::new(message, remedy.unwrap_or_default()))
        }
        // The checks of the spec's own image report one that is unusable.
        Lookup::Found(_) | Lookup::Absent | Lookup::Unusable(_) => None,
    })
}

async fn check_room(
    runtime: &DockerRuntime,
    name: &str,
    manifest: &Manifest,
    replaced: Option<&Target>,
) -> Result<Option<ValueError>> {
    let needed = manifest.bytes();
    let Some(mut room) = doctor::free_disk(&runtime.daemon).await else { return Ok(None) };
    if let Some(target) = replaced.filter(|_| room < needed) {
        room += estimate_size(runtime, target).await?.unwrap_or_default();
    }
    Ok((room < needed).then(|| {
        let [needed, room] = [needed, room].map(|bytes| ByteSize(bytes).rounded());
        ValueError::new(
            format!("The snapshot {name} takes {needed}, but Docker's disk has room for {room}."),
            "Free some space there. `skerry prune` shows what Skerry could give up.",
        )
    }))
}
