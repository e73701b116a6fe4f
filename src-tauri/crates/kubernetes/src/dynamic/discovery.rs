//! Finds the resource under which the API server offers a kind.
//!
//! The server is asked about one API version at a time, so a broken aggregated API affects only its own kinds.

use std::collections::HashMap;

use futures::FutureExt;
use kube::Client;
use kube::core::GroupVersion;
use kube::discovery::{self, ApiCapabilities, ApiResource, Scope};
use tokio::sync::Mutex;

use super::transport::Transport;
use crate::error::{ApiResult, has_status};
use crate::object::ObjectKey;

type Resources = Vec<(ApiResource, ApiCapabilities)>;

/// A kind that the server offers.
pub struct Discovered {
    pub resource: ApiResource,
    pub is_namespaced: bool,
}

/// Remembers the resources of each API version.
#[derive(Default)]
pub struct DiscoveryCache {
    by_api_version: Mutex<HashMap<String, Resources>>,
}

impl DiscoveryCache {
    /// Returns the resource for the key's kind, or `None` while the server does not know it.
    ///
    /// For a kind that is not in the cache the server is always asked again, so a new CRD is seen at once.
    pub async fn find(&self, transport: &Transport, key: &ObjectKey) -> ApiResult<Option<Discovered>> {
        let Some(group_version) = parse_api_version(&key.api_version) else { return Ok(None) };
        let find_in = |resources: &Resources| {
            let (resource, capabilities) =
                resources.iter().find(|(resource, _)| resource.kind == key.kind)?;
            let kind = group_version.clone().with_kind(&key.kind);
            Some(Discovered {
                // A resource may state another group than the one under whose path it is served.
                resource: ApiResource::from_gvk_with_plural(&kind, &resource.plural),
                is_namespaced: capabilities.scope == Scope::Namespaced,
            })
        };
        let mut cache = self.by_api_version.lock().await;
        if let Some(found) = cache.get(&key.api_version).and_then(find_in) {
            return Ok(Some(found));
        }
        let resources = transport.call(|client| query(client, group_version.clone()).boxed()).await?;
        let found = find_in(&resources);
        cache.insert(key.api_version.clone(), resources);
        Ok(found)
    }
}

/// Returns `None` for a text that can be no API version. kube would put it into a URL as it is.
fn parse_api_version(api_version: &str) -> Option<GroupVersion> {
    let is_name = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.'))
    };
    match api_version.split_once('/') {
        Some((group, version)) => {
            (is_name(group) && is_name(version)).then(|| GroupVersion::gv(group, version))
        }
        None => is_name(api_version).then(|| GroupVersion::gv("", api_version)),
    }
}

async fn query(client: Client, group_version: GroupVersion) -> kube::Result<Resources> {
    let api_version = group_version.api_version();
    tracing::debug!(api_version, "discovering resources");
    match discovery::pinned_group(&client, &group_version).await {
        Ok(group) => Ok(group.versioned_resources(&group_version.version)),
        // The status 503 comes from an aggregated API whose server is not up, once kube has stopped retrying.
        Err(error) if has_status(&error, 404) || has_status(&error, 503) => Ok(Vec::new()),
        Err(error @ (kube::Error::SerdeError(_) | kube::Error::Discovery(_))) => {
            tracing::warn!(api_version, %error, "the list of an API's resources cannot be read");
            Ok(Vec::new())
        }
        Err(error) => Err(error),
    }
}
