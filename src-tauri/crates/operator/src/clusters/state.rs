//! A cluster's private files. Providers and add-ons work on a folder, and the Secret `NAME-state` outlives it.

use std::path::Path;
use std::{fs, io};

use kube::ResourceExt;
use skerry_core::{Code, Error, Result};
use skerry_crds::cluster::ClusterResource;
use skerry_crds::names::state_secret;
use skerry_crds::state::{pack, unpack};
use skerry_files::{ClusterFiles, write_private};
use tempfile::TempDir;
use tokio::sync::Mutex;

use super::secrets;
use crate::context::Context;

/// A copy of a cluster's files, which is removed when this is dropped.
pub struct State {
    pub files: ClusterFiles,
    folder: TempDir,
    /// Add-ons are installed side by side, and an older content must not overtake a newer one.
    writing: Mutex<()>,
}

/// The folder's other files are temporary, such as Helm's copy of the kubeconfig.
fn is_stored(name: &str) -> bool {
    name.ends_with(".json") && !name.starts_with('.')
}

impl State {
    /// Returns the state of a cluster that does not exist yet.
    pub fn empty(context: &Context) -> Result<Self> {
        let folder = TempDir::with_prefix_in("cluster-", &context.folder)
            .map_err(|error| Error::file("write to", &context.folder, error))?;
        Ok(Self { files: ClusterFiles::new(folder.path()), folder, writing: Mutex::default() })
    }

    /// Writes the files of the cluster's Secret into a new folder.
    pub async fn restore(context: &Context, resource: &ClusterResource) -> Result<Self> {
        let state = Self::empty(context)?;
        let secret = state_secret(&resource.name_any());
        let files = unpack(&secrets::read(context, resource, &secret).await?).map_err(|error| {
            Error::new(Code::Storage, format!("The Secret {secret} is damaged: {error}."))
                .remedy("Restore it from a backup, or delete it and then the cluster.")
        })?;
        for (name, content) in files.into_iter().filter(|(name, _)| is_stored(name)) {
            write_private(&state.folder.path().join(name), content)?;
        }
        Ok(state)
    }

    /// Brings the cluster's Secret in step with the files. Nothing is written if it is.
    pub async fn persist(&self, context: &Context, resource: &ClusterResource) -> Result<()> {
        let _turn = self.writing.lock().await;
        let data = self.for_each_file("read", |name, path| pack(name, &fs::read(path)?))?;
        secrets::write(context, resource, &state_secret(&resource.name_any()), data).await
    }

    /// Drops the files of a cluster that has been deleted to make way for another.
    pub fn clear(&self) -> Result<()> {
        self.for_each_file("empty", |_, path| fs::remove_file(path))
    }

    fn for_each_file<T, All: FromIterator<T>>(
        &self,
        doing: &str,
        visit: impl Fn(&str, &Path) -> io::Result<T>,
    ) -> Result<All> {
        let folder = self.folder.path();
        let visiting = || -> io::Result<All> {
            let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
            let names = entries.iter().filter_map(|entry| entry.file_name().into_string().ok());
            names.filter(|name| is_stored(name)).map(|name| visit(&name, &folder.join(&name))).collect()
        };
        visiting().map_err(|error| Error::file(doing, folder, error))
    }
}
