//! Lists the snapshots, with what uses each.

use serde::Serialize;
use skerry_core::plan::snapshot::host_access;
use skerry_core::spec::Spec;
use skerry_core::text::quoted;
use skerry_core::{Error, Result};
use skerry_snapshot::Manifest;
use specta::Type;

use crate::inventory::Inventory;
use crate::state::clock::format_time;
use crate::state::store::snapshot::Snapshot as StoredState;

/// One snapshot in the list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotView {
    /// The name by which commands and specs refer to it.
    pub name: String,
    /// The name of the cluster that was saved.
    pub cluster: String,
    /// The moment that it holds, in RFC 3339.
    pub created_at: Option<String>,
    /// The room that it takes on the disk.
    pub bytes: u64,
    /// The exact Kubernetes version that it runs.
    pub version: String,
    /// The node image that it needs.
    pub image: String,
    /// How many nodes it holds, counting the control plane.
    pub node_count: u32,
    /// Whether it came from a file, so that someone else may have written its spec.
    pub is_imported: bool,
    /// What its spec uses of this computer: its node image, mounts, ports and the like.
    pub host_access: Vec<String>,
    /// The templates and ready pools that start from it.
    pub used_by: Vec<String>,
    /// Why it cannot be read. Little else is known of it then.
    pub error: Option<Error>,
}

impl SnapshotView {
    pub(crate) fn new(name: &str, manifest: &Manifest) -> Self {
        let access = host_access(&manifest.cluster.spec).into_iter().map(|access| access.text);
        Self {
            name: name.into(),
            cluster: manifest.cluster.name.clone(),
            created_at: format_time(manifest.created_at.as_second()),
            bytes: manifest.bytes(),
            version: manifest.image.version.clone(),
            image: manifest.image.reference.clone(),
            node_count: manifest.nodes.len() as u32,
            is_imported: manifest.is_imported,
            host_access: [format!("node image {}", manifest.image.reference)]
                .into_iter()
                .chain(access)
                .collect(),
            used_by: Vec::new(),
            error: None,
        }
    }
}

impl Inventory {
    /// Returns the snapshots by name, damaged ones included.
    pub fn snapshots(&self) -> Result<Vec<SnapshotView>> {
        self.snapshot_views(&self.store.snapshot()?)
    }

    /// Returns one snapshot, even a damaged one.
    pub fn snapshot(&self, name: &str) -> Result<SnapshotView> {
        self.home.snapshots().require(name)?;
        Ok(self.snapshot_view(name, &self.store.snapshot()?))
    }

    pub(super) fn snapshot_views(&self, stored: &StoredState) -> Result<Vec<SnapshotView>> {
        Ok(self.home.snapshots().names()?.iter().map(|name| self.snapshot_view(name, stored)).collect())
    }

    fn snapshot_view(&self, name: &str, stored: &StoredState) -> SnapshotView {
        let view = match self.home.snapshots().manifest(name) {
            Ok(manifest) => SnapshotView::new(name, &manifest),
            Err(error) => SnapshotView { name: name.into(), error: Some(error), ..SnapshotView::default() },
        };
        let names_it = |spec: &Spec| spec.docker.snapshot.as_deref() == Some(name);
        let templates = stored.templates.iter().filter(|template| names_it(&template.spec));
        let pools = stored.ready_pools.iter().filter(|stored| names_it(&stored.pool.member.spec));
        let used_by = templates
            .map(|template| format!("the template {}", quoted(&template.name)))
            .chain(pools.map(|stored| format!("the ready pool {}", stored.pool.name())));
        SnapshotView { used_by: used_by.collect(), ..view }
    }
}
