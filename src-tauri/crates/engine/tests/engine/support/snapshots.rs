//! The fake provider's side of snapshots. They are kept in the real store, and a cluster's data is one word.

use std::io::{Read, Write};

use async_trait::async_trait;
use skerry_core::provider::{Change, Progress, Snapshots, Step, Target};
use skerry_core::{Problem, Result};
use skerry_files::{ClusterFile, ClusterFiles};
use skerry_snapshot::{FORMAT, Manifest, SavedImage, SavedNode, Store};

use crate::support::cluster::FakeCluster;
use crate::support::provider::FakeProvider;
use crate::support::work::Work;

/// The node image of every fake cluster.
pub const NODE_IMAGE: &str = "kindest/node:fake";

/// What the fake says about snapshots before it touches one.
#[derive(Clone, Default)]
pub struct Forecast {
    pub size: Option<u64>,
    pub problems: Vec<Problem>,
}

pub fn save(store: &Store, name: &str, target: &Target, cluster: &FakeCluster) -> Result<()> {
    let draft = store.begin(name)?;
    let mut nodes = Vec::new();
    for (node, slot) in cluster.nodes.iter().zip(0..) {
        let mut archive = draft.archive(slot)?;
        archive.write_all(cluster.data.as_bytes()).unwrap();
        let name = if slot == 0 { format!("{}-control-plane", cluster.name) } else { node.name.clone() };
        nodes.push(SavedNode { name, pool: node.pool.clone(), slot, archive: archive.finish()? });
    }
    let content =
        |file: ClusterFile| Some((file.name().into(), ClusterFiles::of(target).read_to_string(file).ok()?));
    draft.commit(&Manifest {
        format: FORMAT,
        created_at: jiff::Timestamp::now(),
        cluster: target.cluster.clone(),
        image: SavedImage {
            reference: target.cluster.spec.docker.image.clone().unwrap_or(NODE_IMAGE.into()),
            version: format!("v{}.0", cluster.release),
            architecture: "amd64".into(),
            digest: "sha256:0".into(),
        },
        uses_kubeadm: false,
        uses_cache: false,
        loaded_images: Default::default(),
        files: [ClusterFile::AddonInventory, ClusterFile::GeneratedSecrets]
            .into_iter()
            .filter_map(content)
            .collect(),
        nodes,
        is_imported: false,
    })
}

/// Makes the nodes of the target with the snapshot's data.
pub fn load(store: &Store, name: &str, target: &Target) -> Result<FakeCluster> {
    let snapshot = store.open(name)?;
    let mut cluster = FakeCluster::boot(target);
    let mut archive = snapshot.archive(&snapshot.manifest.nodes[0])?;
    archive.read_to_string(&mut cluster.data).map_err(|cause| snapshot.damaged(cause))?;
    Ok(cluster)
}

#[async_trait]
impl Snapshots for FakeProvider {
    async fn estimate_size(&self, _: &Target) -> Result<Option<u64>> {
        Ok(self.forecast.lock().unwrap().size)
    }

    async fn check_load(&self, _: &Target, _: &str, _: bool) -> Result<Vec<Problem>> {
        Ok(self.forecast.lock().unwrap().problems.clone())
    }

    async fn prepare_restore(&self, target: &Target, snapshot: &str, progress: &dyn Progress) -> Result<()> {
        self.run(
            Work::CheckSnapshot,
            target,
            &Change::RestoreSnapshot { snapshot: snapshot.into() },
            progress,
        )
        .await
    }

    fn prepare_step(&self) -> Step {
        Work::CheckSnapshot.planned_step()
    }
}
