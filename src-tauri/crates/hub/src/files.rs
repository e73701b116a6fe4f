//! Keeps the ConfigMaps with local add-on files for as long as a resource names them.
//!
//! Each has its reviews, clusters and ready pools as owners, so that Kubernetes deletes it with the last of those.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube::api::{ListParams, Patch, Preconditions};
use serde_json::{Value, json};
use skerry_core::{Code, Result};

use crate::client::{Hub, Kind, Write};

const LABEL: &str = "skerry.dev/bundle";
/// A ConfigMap that has no owner after this long was left by a process that ended before it could give it one.
const ORPHAN_AGE: SignedDuration = SignedDuration::from_mins(10);

impl Hub {
    /// Creates the ConfigMap. Its name stands for its content, so one that exists will do.
    pub(crate) async fn upload(&self, files: Option<&ConfigMap>) -> Result<()> {
        let Some(files) = files else { return Ok(()) };
        match self.put(files, Write::Real).await {
            Err(error) if error.code != Code::Busy => Err(error),
            _ => Ok(()),
        }
    }

    pub(crate) async fn add_owner(&self, files: &str, owner: &impl Kind) -> Result<()> {
        self.patch_owners(files, json!(owner.owner_ref(&()))).await.map(drop)
    }

    /// Makes `owner` an owner of exactly those ConfigMaps that `specs` name.
    pub(crate) async fn own_files(&self, owner: &impl Kind, specs: &Value) -> Result<()> {
        let specs = specs.to_string();
        let uid = owner.uid().unwrap_or_default();
        let api = self.api::<ConfigMap>().await?;
        let labelled = ListParams::default().labels(LABEL);
        for files in self.ask("list", "configmaps", api.list_metadata(&labelled)).await?.items {
            let name = files.name_any();
            let is_owned = files.owner_references().iter().any(|other| other.uid == uid);
            let is_old =
                files.creation_timestamp().is_some_and(|made| made.0 + ORPHAN_AGE < Timestamp::now());
            match (specs.contains(&format!("configmap://{name}")), is_owned) {
                (true, false) => self.add_owner(&name, owner).await?,
                (false, true) => {
                    let released = self.patch_owners(&name, json!({"$patch": "delete", "uid": uid})).await?;
                    self.delete_if_ownerless(&released).await?;
                }
                (false, false) if is_old => self.delete_if_ownerless(&files).await?,
                _ => {}
            }
        }
        Ok(())
    }

    /// A strategic merge changes one owner, whatever others are added at the same time.
    async fn patch_owners(&self, files: &str, entry: Value) -> Result<ConfigMap> {
        self.patch(files, Patch::Strategic(json!({"metadata": {"ownerReferences": [entry]}}))).await
    }

    async fn delete_if_ownerless(&self, files: &(impl ResourceExt + Sync)) -> Result<()> {
        if !files.owner_references().is_empty() {
            return Ok(());
        }
        let unchanged = Preconditions { uid: files.uid(), resource_version: files.resource_version() };
        self.remove::<ConfigMap>(&files.name_any(), unchanged).await
    }
}
