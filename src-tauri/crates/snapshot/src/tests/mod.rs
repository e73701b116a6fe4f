//! Tests of the store and of the file, on temporary folders.

mod file;
mod store;

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::PathBuf;

use skerry_core::spec::{Cluster, NodePool};
use tempfile::TempDir;

use crate::{Draft, FORMAT, Manifest, SavedImage, SavedNode, Store};

/// The archives of the control plane and of the worker.
const ARCHIVES: [&[u8]; 2] = [b"etcd's data", b"a volume's data"];

struct Home {
    folder: TempDir,
    store: Store,
}

impl Home {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { store: Store::new(folder.path().join("snapshots")), folder }
    }

    fn at(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    fn save(&self, name: &str, archives: [&[u8]; 2]) -> Manifest {
        let draft = self.store.begin(name).unwrap();
        let manifest = fill(&draft, archives);
        draft.commit(&manifest).unwrap();
        manifest
    }

    fn archives(&self, name: &str) -> Vec<Vec<u8>> {
        let snapshot = self.store.open(name).unwrap();
        let read = |node| {
            let mut content = Vec::new();
            snapshot.archive(node).unwrap().read_to_end(&mut content).unwrap();
            content
        };
        snapshot.manifest.nodes.iter().map(read).collect()
    }

    /// Returns the names in the store's folder, drafts included.
    fn entries(&self) -> Vec<String> {
        let entries = self.at("snapshots").read_dir().into_iter().flatten();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name != ".lock").collect()
    }
}

/// Writes the archives of the cluster `shop`, which has one worker, and returns its manifest.
fn fill(draft: &Draft, archives: [&[u8]; 2]) -> Manifest {
    let node = |name: &str, pool: Option<&str>, slot, content| {
        let mut archive = draft.archive(slot).unwrap();
        archive.write_all(content).unwrap();
        SavedNode {
            name: name.into(),
            pool: pool.map(String::from),
            slot,
            archive: archive.finish().unwrap(),
        }
    };
    let mut cluster = Cluster { name: "shop".into(), ..Cluster::default() };
    cluster.spec.node_pools.push(NodePool { name: "web".into(), count: 1, ..NodePool::default() });
    Manifest {
        format: FORMAT,
        created_at: "2026-12-01T09:30:00Z".parse().unwrap(),
        cluster,
        image: SavedImage {
            reference: "kindest/node:v1.34.3".into(),
            version: "v1.34.3".into(),
            architecture: "amd64".into(),
            digest: "sha256:0123".into(),
        },
        uses_kubeadm: false,
        uses_cache: true,
        loaded_images: ["docker.io/library/shop:dev".into()].into(),
        files: BTreeMap::from([("secrets.json".into(), r#"{"password":"opens-nothing"}"#.into())]),
        nodes: vec![
            node("shop-control-plane", None, 0, archives[0]),
            node("shop-web-1", Some("web"), 3, archives[1]),
        ],
        is_imported: false,
    }
}
