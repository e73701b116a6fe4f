//! The addresses of gridscale's API, its lists, and a cache of its templates.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use sha2::{Digest, Sha256};
use skerry_cloud::account::Account;
use skerry_cloud::{Address, Client, Url};
use skerry_core::Result;

use super::adapter::{GridscaleAdapter, token};
use crate::resources::templates::ServiceTemplates;

/// The provider's name in messages.
pub const TITLE: &str = "gridscale";
/// The address of the API, unless a connection states another.
pub const DEFAULT_URL: &str = "https://api.gridscale.io";
/// How long the list of templates is kept. A form plans again on every key, and templates change rarely.
const TEMPLATE_CACHE_TTL: Duration = Duration::from_secs(60);

/// gridscale's API, as one account reaches it.
pub struct Api {
    pub client: Client,
    account: Arc<Account>,
    /// The templates, with the time when they were fetched.
    templates: tokio::sync::Mutex<Option<(Instant, Arc<ServiceTemplates>)>>,
}

impl Api {
    pub fn new(account: Account) -> Result<Self> {
        let address = Address::parse(account.setting("url").unwrap_or(DEFAULT_URL))?;
        let account = Arc::new(account);
        let client = Client::new(TITLE, address, GridscaleAdapter { account: account.clone() });
        Ok(Self { client, account, templates: Default::default() })
    }

    /// Returns the account's user id, in lower case.
    pub fn user(&self) -> String {
        self.account.setting("userId").unwrap_or_default().to_lowercase()
    }

    /// Returns a short digest of the token, which tells tokens apart without revealing them.
    pub async fn token_digest(&self) -> Result<String> {
        Ok(Sha256::digest(token(&self.account).await?)
            .iter()
            .take(4)
            .map(|byte| format!("{byte:02x}"))
            .collect())
    }

    /// Returns the URL of the cluster with that id, or of something below it.
    pub fn cluster_url(&self, id: &str, below: &[&str]) -> Url {
        self.client.address.url(&[&["objects", "paas", "services", id], below].concat())
    }

    /// Returns the ids and the items of a list, which each page has under `key` as an object keyed by UUID.
    pub async fn list(&self, path: &[&str], key: &str) -> Result<Vec<(String, Value)>> {
        fn next(page: &Value) -> Option<&str> {
            let link = &page["_links"]["next"];
            link.as_str().or(link["href"].as_str())
        }
        let mut items = Vec::new();
        for mut page in self.client.pages(self.client.address.url(path), next).await? {
            match page.get_mut(key).map(Value::take) {
                Some(Value::Object(by_id)) => items.extend(by_id),
                Some(_) => {}
                None => return Err(self.client.unexpected_response(&format!("no {key}"))),
            }
        }
        Ok(items)
    }

    /// Returns the templates. It fetches them again if they are old, or if one of the `needed` ids is new.
    pub async fn templates(&self, needed: &[&str]) -> Result<Arc<ServiceTemplates>> {
        let mut cache = self.templates.lock().await;
        if let Some((fetched, templates)) = &*cache
            && fetched.elapsed() < TEMPLATE_CACHE_TTL
            && needed.iter().all(|id| templates.knows(id))
        {
            return Ok(templates.clone());
        }
        let listed = self.list(&["objects", "paas", "service_templates"], "paas_service_templates").await?;
        let templates = Arc::new(ServiceTemplates::read(listed));
        *cache = Some((Instant::now(), templates.clone()));
        Ok(templates)
    }
}
