//! Plans the saving of a snapshot, a copy of one, and the way back to one.

pub mod copy;
pub mod imported;
mod restore;
mod save;

use std::path::Path;

use skerry_core::provider::{Provider, Snapshots};
use skerry_core::spec::Spec;
use skerry_core::spec::values::{ByteSize, MIB, Release};
use skerry_core::{Code, Error, Result};
use skerry_snapshot::{Manifest, Snapshot};

use crate::planning::Planner;
use crate::state::snapshot_files::CopyOrigin;
use crate::state::store::clusters::Record;

/// The snapshot that a job loads. It is held open, so that nobody deletes it meanwhile.
pub enum SnapshotWork {
    /// The job's new cluster begins as the snapshot.
    Copy { snapshot: Snapshot, origin: Box<CopyOrigin> },
    /// The cluster goes back to the snapshot. Its nodes are stopped first if `stops` says so.
    Restore { snapshot: Snapshot, stops: bool },
    /// A restore that was cut short is finished.
    Finish { snapshot: Snapshot },
}

/// Returns the side of a provider that knows snapshots, or fails.
pub fn require_snapshots(provider: &dyn Provider) -> Result<&dyn Snapshots> {
    provider.snapshots().ok_or_else(|| unsupported(provider.title()))
}

fn unsupported(place: &str) -> Error {
    Error::new(
        Code::EngineUnsupported,
        format!("A cluster on {place} cannot be saved, restored or made from a snapshot."),
    )
    .remedy("Snapshots are for clusters on Docker.")
}

impl Planner {
    /// Returns the record of a cluster that can have snapshots.
    fn record_for_snapshot(&self, name: &str) -> Result<Record> {
        let record = self.inventory.require_provisioned(name)?;
        if self.inventory.on_hub(&record)?.is_some() {
            return Err(unsupported("a hub"));
        }
        require_snapshots(&*self.connections.provider(&record.cluster.spec)?)?;
        Ok(record)
    }
}

/// Returns the spec in a snapshot, with the release and the image that its nodes really ran.
fn saved_spec(manifest: &Manifest) -> Spec {
    let mut spec = manifest.cluster.spec.clone();
    spec.release = Release::of_version(&manifest.image.version).or(spec.release);
    spec.docker.image = Some(manifest.image.reference.clone());
    // The paths may be another computer's, and a spec that is laid over this one could not take them away.
    spec.docker.certificates.retain(|path| Path::new(path).exists());
    spec
}

/// Returns a warning for each certificate that [`saved_spec`] leaves out.
fn missing_certificates(manifest: &Manifest) -> impl Iterator<Item = String> {
    let missing = manifest.cluster.spec.docker.certificates.iter().filter(|path| !Path::new(path).exists());
    missing.map(|path| {
        format!("The snapshot's certificate {path} is not on this computer, so the nodes do not get it.")
    })
}

/// Returns a text that changes when another snapshot takes this one's name, for a plan's id.
fn basis(manifest: &Manifest) -> String {
    serde_json::json!([manifest.created_at, manifest.nodes, manifest.image]).to_string()
}

/// Returns the line in an action's details that says what a snapshot is.
fn description(Snapshot { name, manifest, .. }: &Snapshot) -> String {
    let time = manifest.created_at.strftime("%Y-%m-%d %H:%M UTC");
    format!(
        "The snapshot {name} holds {} as of {time}, and takes {}",
        manifest.cluster.name,
        size(manifest.bytes())
    )
}

fn size(bytes: u64) -> String {
    ByteSize(bytes.max(MIB)).rounded()
}
