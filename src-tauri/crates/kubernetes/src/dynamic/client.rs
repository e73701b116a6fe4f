//! Reads and writes objects of any kind.
//!
//! kube builds the requests, but the responses are kept as the JSON that the server sent. A detour through typed
//! metadata would lose the fields that this version of k8s-openapi does not know, and diffs are made of them.

use k8s_openapi::api::core::v1::{Event, Namespace, Pod};
use kube::Resource;
use kube::api::{
    DeleteParams, DynamicObject, GetParams, ListParams, LogParams, Patch, PatchParams, PostParams,
};
use kube::core::Request;
use kube::core::request::Error as RequestError;
use serde_json::{Value, json};
use skerry_core::Result;
use skerry_core::text::printable;

use super::discovery::DiscoveryCache;
use super::transport::{HttpRequest, Transport};
use crate::error::{ApiError, ApiResult};
use crate::object::ObjectKey;

/// The most that is read of a container's log.
const MAX_LOG_BYTES: i64 = 8192;

/// Says whether a write takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteMode {
    /// The server stores the result.
    Persist,
    /// The server validates the write and returns its result, but stores nothing.
    DryRun,
}

/// A client for objects of any kind, in any cluster that has a kubeconfig.
///
/// Each request has a time limit, and only a few are under way at once. Writes are validated strictly, so that a
/// misspelt field is an error.
pub struct DynamicClient {
    transport: Transport,
    discovery: DiscoveryCache,
}

impl DynamicClient {
    /// Signs in with the text of a kubeconfig, which runs its credential plugin if it has one.
    pub async fn connect(kubeconfig: &str) -> Result<Self> {
        Ok(Self { transport: Transport::open(kubeconfig).await?, discovery: DiscoveryCache::default() })
    }

    /// Returns whether the key's kind has namespaces, or `None` while the server does not know the kind.
    pub async fn is_namespaced(&self, key: &ObjectKey) -> ApiResult<Option<bool>> {
        Ok(self.discovery.find(&self.transport, key).await?.map(|found| found.is_namespaced))
    }

    /// Returns the object, or `None` if it or its kind does not exist.
    pub async fn get(&self, key: &ObjectKey) -> ApiResult<Option<Value>> {
        let Some(collection) = none_if_absent(self.collection(key).await)? else { return Ok(None) };
        // No object has a name for which no request can be built.
        let Ok(request) = collection.get(&key.name, &GetParams::default()) else { return Ok(None) };
        none_if_absent(self.transport.json(request).await)
    }

    /// Returns the objects of the built-in kind `K` in a namespace that match a label selector, which may be empty.
    pub async fn list<K: Resource<DynamicType = ()>>(
        &self,
        namespace: &str,
        labels: &str,
    ) -> ApiResult<Vec<Value>> {
        let collection = Request::new(K::url_path(&(), Some(namespace)));
        let mut list = self.transport.json(collection.list(&ListParams::default().labels(labels))?).await?;
        match list.get_mut("items").map(Value::take) {
            Some(Value::Array(items)) => Ok(items),
            _ => Ok(Vec::new()),
        }
    }

    /// Returns the events of a namespace.
    pub async fn events(&self, namespace: &str) -> ApiResult<Vec<Value>> {
        self.list::<Event>(namespace, "").await
    }

    /// Returns the last lines of the log of a pod's container.
    pub async fn log_tail(
        &self,
        namespace: &str,
        pod: &str,
        container: &str,
        lines: u16,
    ) -> ApiResult<String> {
        let params = LogParams {
            container: Some(container.into()),
            tail_lines: Some(lines.into()),
            limit_bytes: Some(MAX_LOG_BYTES),
            ..LogParams::default()
        };
        self.transport.text(Request::new(Pod::url_path(&(), Some(namespace))).logs(pod, &params)?).await
    }

    /// Makes a server-side apply, which takes fields over from other managers, and returns the resulting object.
    pub async fn apply(&self, object: &Value, manager: &str, mode: WriteMode) -> ApiResult<Value> {
        let key = ObjectKey::of(object);
        let params = patch_params(manager, mode).force();
        let request = self.collection(&key).await?.patch(&key.name, &params, &Patch::Apply(object))?;
        self.transport.json(request).await.map_err(|error| error.redacted(&key))
    }

    /// Changes the object by a JSON merge patch, and returns the resulting object.
    pub async fn merge_patch(
        &self,
        key: &ObjectKey,
        patch: &Value,
        manager: &str,
        mode: WriteMode,
    ) -> ApiResult<Value> {
        let params = patch_params(manager, mode);
        let request = self.collection(key).await?.patch(&key.name, &params, &Patch::Merge(patch))?;
        self.transport.json(request).await.map_err(|error| error.redacted(key))
    }

    /// Creates the object, and returns it as the server has it. If its name is taken, the status is 409.
    pub async fn create(&self, object: &Value, manager: &str, mode: WriteMode) -> ApiResult<Value> {
        let key = ObjectKey::of(object);
        let params = PostParams { dry_run: mode == WriteMode::DryRun, field_manager: Some(manager.into()) };
        let request = self.collection(&key).await?.create(&params, object.to_string().into_bytes())?;
        self.transport.json(with_strict_validation(request)?).await.map_err(|error| error.redacted(&key))
    }

    /// Asks the server to delete the object if it exists, and its dependents in the background.
    pub async fn delete(&self, key: &ObjectKey) -> ApiResult<()> {
        let Some(collection) = none_if_absent(self.collection(key).await)? else { return Ok(()) };
        // No object has a name for which no request can be built.
        let Ok(request) = collection.delete(&key.name, &DeleteParams::background()) else { return Ok(()) };
        none_if_absent(self.transport.text(request).await)?;
        Ok(())
    }

    /// Creates the namespace unless it exists.
    pub async fn ensure_namespace(&self, name: &str) -> ApiResult<()> {
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        let request = Request::new(Namespace::url_path(&(), None))
            .create(&PostParams::default(), namespace.to_string().into_bytes())?;
        match self.transport.text(request).await {
            Ok(_) | Err(ApiError { status: Some(409), .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Returns the builder of requests for the key's kind and namespace. An unknown kind has the status 404.
    async fn collection(&self, key: &ObjectKey) -> ApiResult<Request> {
        let Some(found) = self.discovery.find(&self.transport, key).await? else {
            let message = format!("the cluster knows no kind {} in {}", key.kind, key.api_version);
            return Err(ApiError { status: Some(404), message: printable(&message) });
        };
        let namespace = key.namespace.as_deref().filter(|_| found.is_namespaced);
        Ok(Request::new(DynamicObject::url_path(&found.resource, namespace)))
    }
}

fn patch_params(manager: &str, mode: WriteMode) -> PatchParams {
    let mut params = PatchParams::apply(manager).validation_strict();
    params.dry_run = mode == WriteMode::DryRun;
    params
}

/// Adds to the query of a create the one option that kube's `PostParams` lacks.
fn with_strict_validation(mut request: HttpRequest) -> Result<HttpRequest, RequestError> {
    let uri = format!("{}&fieldValidation=Strict", request.uri());
    *request.uri_mut() =
        http::Uri::try_from(uri).map_err(|error| RequestError::BuildRequest(error.into()))?;
    Ok(request)
}

fn none_if_absent<T>(result: ApiResult<T>) -> ApiResult<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(ApiError { status: Some(404), .. }) => Ok(None),
        Err(error) => Err(error),
    }
}
