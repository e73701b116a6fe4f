//! The addresses of Azure's API, its lists, and a cache of each location's releases.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use skerry_cloud::account::Account;
use skerry_cloud::{Address, Client, Method, Request, Url};
use skerry_core::error::LogError;
use skerry_core::spec::{AksOptions, Field};
use skerry_core::text::quoted;
use skerry_core::{Code, Error, Problem, Result};

use super::adapter::AzureAdapter;
use super::errors;
use super::sign_in::SignIn;
use crate::resources::versions::Versions;

/// The provider's name in messages.
pub const TITLE: &str = "AKS";
/// The address of the API, unless a connection states another.
pub const DEFAULT_URL: &str = "https://management.azure.com";
const CLUSTERS_API_VERSION: &str = "2025-10-01";
const GROUPS_API_VERSION: &str = "2022-09-01";
const PROVIDER: [&str; 2] = ["providers", "Microsoft.ContainerService"];
/// How long the releases of a location are kept.
const VERSION_CACHE_TTL: Duration = Duration::from_secs(300);

/// Azure's API, as one account reaches one subscription.
pub struct Api {
    pub client: Client,
    pub subscription: String,
    /// The releases by location, each with the time when they were fetched.
    versions: tokio::sync::Mutex<HashMap<String, (Instant, Arc<Versions>)>>,
}

impl Api {
    pub fn new(account: Account) -> Result<Self> {
        let address = Address::parse(account.setting("url").unwrap_or(DEFAULT_URL))?;
        let subscription = account.setting("subscription").unwrap_or_default().into();
        let adapter = AzureAdapter { sign_in: SignIn::new(account, &address)? };
        Ok(Self { client: Client::new(TITLE, address, adapter), subscription, versions: Default::default() })
    }

    /// Returns the URL of a path below the subscription, for that version of the API.
    fn url(&self, path: &[&[&str]], version: &str) -> Url {
        let mut url =
            self.client.address.url(&[vec!["subscriptions", &self.subscription], path.concat()].concat());
        url.query_pairs_mut().append_pair("api-version", version);
        url
    }

    fn provider_url(&self, below: &[&str]) -> Url {
        self.url(&[&PROVIDER, below], CLUSTERS_API_VERSION)
    }

    /// Returns the subscription's clusters. Azure may refuse that list to someone whose role is on one group, who then
    /// gets the clusters of `group`.
    pub async fn clusters(&self, group: &str) -> Result<Vec<Value>> {
        let list = |url| self.client.pages(url, |page| page["nextLink"].as_str());
        let mut pages = match list(self.provider_url(&["managedClusters"])).await {
            Err(denial) if errors::is_missing_role(&denial) => {
                let url = self.url(
                    &[&["resourceGroups", group], &PROVIDER, &["managedClusters"]],
                    CLUSTERS_API_VERSION,
                );
                list(url).await.or_debug("listing the clusters of one resource group").ok_or(denial)?
            }
            pages => pages?,
        };
        Ok(pages
            .iter_mut()
            .filter_map(|page| page["value"].as_array_mut())
            .flat_map(std::mem::take)
            .collect())
    }

    /// Returns the URL of a cluster, or of something below it. A handle is `GROUP/NAME`.
    pub fn cluster_url(&self, handle: &str, below: &[&str]) -> Url {
        let (group, name) = handle.split_once('/').unwrap_or(("", handle));
        self.url(
            &[&["resourceGroups", group], &PROVIDER, &["managedClusters", name], below],
            CLUSTERS_API_VERSION,
        )
    }

    /// Returns the releases of the location in the options.
    pub async fn versions(&self, options: &AksOptions) -> Result<Arc<Versions>> {
        let location = options.location.as_deref().unwrap_or_default();
        let mut cache = self.versions.lock().await;
        if let Some((_, versions)) =
            cache.get(location).filter(|(fetched, _)| fetched.elapsed() < VERSION_CACHE_TTL)
        {
            return Ok(versions.clone());
        }
        let unknown = |detail: &str| {
            let message = format!("AKS has no location {}. {detail}", quoted(location));
            Error::invalid(vec![Problem::new(
                Field::Location.path(),
                message.trim_end(),
                "Write it like westeurope.",
            )])
        };
        if !location.chars().all(|c| c.is_ascii_alphanumeric()) {
            return Err(unknown(""));
        }
        let url = self.provider_url(&["locations", location, "kubernetesVersions"]);
        let body = self.client.fetch_if_allowed(url).await.map_err(|error| {
            if errors::is_about_location(&error) { unknown(&error.message) } else { error }
        })?;
        let versions = Arc::new(body.as_ref().map_or(Versions::HIDDEN, Versions::read));
        cache.insert(location.into(), (Instant::now(), versions.clone()));
        Ok(versions)
    }

    /// Creates the resource group unless it exists. A group costs nothing, and may come to hold other things, so it is
    /// never deleted.
    pub async fn ensure_group(&self, options: &AksOptions) -> Result<()> {
        let url = self.url(
            &[&["resourcegroups", options.resource_group.as_deref().unwrap_or_default()]],
            GROUPS_API_VERSION,
        );
        match self.client.find(url.clone()).await {
            Ok(Some(_)) => {}
            Ok(None) => {
                tracing::info!(group = options.resource_group, "creating a resource group");
                let request = Request::new(Method::PUT, url).with_json(json!({"location": options.location}));
                self.client.fetch(&request).await?;
            }
            // An account may be allowed clusters in a group that it may not read.
            Err(error) if error.code == Code::Denied => {
                tracing::debug!(%error, "assuming that the resource group exists");
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
