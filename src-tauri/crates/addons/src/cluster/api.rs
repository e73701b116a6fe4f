//! The connection to a cluster, for Skerry's own requests and for Helm.

use std::io::Write;
use std::path::Path;

use serde_json::Value;
use skerry_core::{Error, Result};
use skerry_kubernetes::object::ObjectKey;
use skerry_kubernetes::{ApiResult, DynamicClient, WriteMode};
use tempfile::NamedTempFile;

use super::repeats;

/// A connection to the API server of the cluster that has the add-ons.
pub struct Api {
    pub(crate) client: DynamicClient,
    /// A copy of the kubeconfig for Helm, which is removed when the connection is dropped.
    kubeconfig: NamedTempFile,
}

impl Api {
    /// Signs in with the text of a kubeconfig. `folder` is the cluster's private folder, where Helm's copy goes.
    pub async fn connect(kubeconfig: &str, folder: &Path) -> Result<Self> {
        let client = DynamicClient::connect(kubeconfig).await?;
        let cannot_write = |error| Error::file("write to", folder, error);
        let mut copy = NamedTempFile::with_prefix_in("helm-", folder).map_err(cannot_write)?;
        copy.write_all(kubeconfig.as_bytes()).map_err(cannot_write)?;
        Ok(Self { client, kubeconfig: copy })
    }

    /// Returns the path of the kubeconfig for Helm.
    pub(crate) fn kubeconfig(&self) -> &Path {
        self.kubeconfig.path()
    }

    /// Makes a server-side apply, and returns the resulting object. `live` is the object as the cluster has it.
    ///
    /// An object that a server-side apply cannot take, for its repeated entries, is created or patched instead.
    pub(crate) async fn apply(
        &self,
        object: &Value,
        live: Option<&Value>,
        manager: &str,
        mode: WriteMode,
    ) -> ApiResult<Value> {
        if !live.is_some_and(repeats::was_patched) {
            match self.client.apply(object, manager, mode).await {
                Err(error) if error.is_repeated_entry() => {}
                result => return result,
            }
        }
        let Some(live) = live else { return Box::pin(self.client.create(object, manager, mode)).await };
        let patch = repeats::merge_patch(object, live, manager);
        Box::pin(self.client.merge_patch(&ObjectKey::of(object), &patch, manager, mode)).await
    }
}
