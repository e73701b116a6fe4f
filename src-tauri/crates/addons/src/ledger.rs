//! What each add-on has put in a cluster. An entry is written before the work that it tells of.

use std::collections::BTreeMap;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skerry_core::spec::Spec;
use skerry_core::{Error, Result};
use skerry_files::ClusterFiles;

use crate::object::Key;

const FILE: &str = "addons.json";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ledger(pub BTreeMap<String, Entry>);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    /// Of its input.
    pub digest: String,
    pub objects: Vec<Tracked>,
    pub release: Option<OwnRelease>,
    pub depends_on: Vec<String>,
    pub once: bool,
    /// Whether its last installation ended with it healthy.
    pub is_complete: bool,
    pub failure: Option<Error>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tracked {
    #[serde(flatten)]
    pub key: Key,
    /// Whether an add-on created it. What was there before is never pruned.
    pub is_own: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OwnRelease {
    pub name: String,
    pub namespace: String,
    pub revision: u64,
    pub is_own: bool,
}

impl Ledger {
    pub fn load(folder: &Path) -> Result<Self> {
        load(&folder.join(FILE))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        save(&folder.join(FILE), self)
    }

    /// By their identities, since an object may move from one add-on to another.
    pub fn ownership(&self) -> BTreeMap<String, bool> {
        let applied =
            self.0.values().filter(|entry| entry.release.is_none()).flat_map(|entry| &entry.objects);
        applied.map(|tracked| (tracked.key.identity(), tracked.is_own)).collect()
    }
}

/// Whether the cluster with that private folder has any.
pub fn any_installed(files: &ClusterFiles) -> Result<bool> {
    Ledger::load(files.folder()).map(|ledger| !ledger.0.is_empty())
}

/// The spec's add-ons whose installation has not ended with them healthy.
pub fn unfinished_addons<'a>(spec: &'a Spec, files: &ClusterFiles) -> Vec<&'a str> {
    let Ok(ledger) = Ledger::load(files.folder()) else { return Vec::new() };
    let names = spec.addons.iter().map(|addon| addon.name.as_str());
    names.filter(|name| ledger.0.get(*name).is_none_or(|entry| !entry.is_complete)).collect()
}

pub fn load<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    match std::fs::read(path) {
        // serde's message could quote a key.
        Ok(bytes) => serde_json::from_slice(&bytes)
            .map_err(|error| Error::file("read", path, format!("line {} is damaged", error.line()))),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(T::default()),
        Err(error) => Err(Error::file("read", path, error)),
    }
}

pub fn save(path: &Path, content: &impl Serialize) -> Result<()> {
    skerry_files::write_private(path, format!("{:#}", serde_json::json!(content)))
}
