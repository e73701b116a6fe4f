//! What the fake runtime remembers, and how a test steers it.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skerry_core::{Code, Error, Result};
use tempfile::NamedTempFile;

use super::cluster::FakeCluster;

const HOLD_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What the operator asks of a runtime.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// The check of a spec, before a plan.
    Preflight,
    /// The close look at a cluster, before a plan.
    Inspect,
    /// The quick look at a cluster's health.
    Observe,
    /// The wait for a new cluster's nodes, which exist by then.
    Create,
    /// Any change to a cluster that exists, a stop and a start included.
    Update,
    /// The removal of a cluster.
    Delete,
}

/// How the runtime answers one kind of [`Work`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Behavior {
    /// It does the work at once.
    #[default]
    Succeed,
    /// It takes this long.
    Delay(Duration),
    /// It waits until it is given another behavior.
    Hold,
    /// It fails with this message.
    Fail(String),
}

/// The test's side of the fake runtime.
pub struct FakeRuntime {
    folder: PathBuf,
}

impl FakeRuntime {
    pub(crate) fn in_folder(hub: &Path) -> Self {
        let folder = hub.join("runtime");
        std::fs::create_dir_all(folder.join("clusters")).unwrap();
        Self { folder }
    }

    /// Says how this work is answered from now on, for all clusters.
    pub fn set(&self, work: Work, behavior: Behavior) {
        self.write(&format!("{work:?}.json"), &behavior);
    }

    /// Returns the name of the cluster for each time that this work has begun, oldest first.
    pub fn attempts(&self, work: Work) -> Vec<String> {
        let log = std::fs::read_to_string(self.folder.join(format!("{work:?}.log"))).unwrap_or_default();
        log.lines().map(String::from).collect()
    }

    /// Returns the clusters that have nodes, in no order.
    pub fn clusters(&self) -> Vec<FakeCluster> {
        let files = std::fs::read_dir(self.folder.join("clusters")).unwrap();
        files.filter_map(|file| self.find(file.unwrap().file_name().to_str()?)).collect()
    }

    /// Returns the cluster with this name, if it has nodes.
    pub fn cluster(&self, name: &str) -> Option<FakeCluster> {
        self.clusters().into_iter().find(|cluster| cluster.name == name)
    }

    /// Changes a cluster without the operator's knowledge.
    pub fn tamper(&self, name: &str, change: impl FnOnce(&mut FakeCluster)) {
        let mut cluster = self.cluster(name).unwrap();
        change(&mut cluster);
        self.save(&cluster);
    }

    /// Removes a cluster's nodes without the operator's knowledge.
    pub fn lose(&self, name: &str) {
        self.remove(&self.cluster(name).unwrap().id);
    }

    /// Notes that the work has begun, and answers as the test has said.
    pub(crate) async fn attempt(&self, work: Work, cluster: &str) -> Result<()> {
        let log = File::options().create(true).append(true).open(self.folder.join(format!("{work:?}.log")));
        log.unwrap().write_all(format!("{cluster}\n").as_bytes()).unwrap();
        loop {
            match self.read(&format!("{work:?}.json")).unwrap_or_default() {
                Behavior::Succeed => return Ok(()),
                Behavior::Delay(delay) => {
                    tokio::time::sleep(delay).await;
                    return Ok(());
                }
                Behavior::Hold => tokio::time::sleep(HOLD_POLL_INTERVAL).await,
                Behavior::Fail(message) => return Err(Error::new(Code::Provider, message)),
            }
        }
    }

    pub(crate) fn find(&self, id: &str) -> Option<FakeCluster> {
        self.read(&format!("clusters/{id}"))
    }

    pub(crate) fn save(&self, cluster: &FakeCluster) {
        self.write(&format!("clusters/{}", cluster.id), cluster);
    }

    pub(crate) fn remove(&self, id: &str) {
        if self.find(id).is_some() {
            std::fs::remove_file(self.folder.join("clusters").join(id)).unwrap();
        }
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        Some(serde_json::from_slice(&std::fs::read(self.folder.join(name)).ok()?).unwrap())
    }

    /// Writes a file whole, since the other side may read it, or be killed, at any moment.
    fn write(&self, name: &str, value: &impl Serialize) {
        let mut file = NamedTempFile::new_in(&self.folder).unwrap();
        file.write_all(&serde_json::to_vec(value).unwrap()).unwrap();
        file.persist(self.folder.join(name)).unwrap();
    }
}
