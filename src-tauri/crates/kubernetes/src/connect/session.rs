//! Signs in to a cluster with a kubeconfig, and signs in again when the credentials expire.

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::config::{ExecConfig, KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use skerry_core::Result;
use tokio::sync::Mutex;

use super::plugin::{self, PLUGIN_TIMEOUT, unusable_kubeconfig};

const LOOPBACK_HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// A signed-in client, with what is needed to sign in again.
pub struct Session {
    /// The kubeconfig's settings, without its credential plugin.
    config: Config,
    plugin: Option<ExecConfig>,
    current: Mutex<SignedIn>,
}

/// A client with one set of credentials.
#[derive(Clone)]
pub struct SignedIn {
    pub client: Client,
    /// The number of renewals that came before these credentials.
    pub generation: u32,
}

impl Session {
    /// Signs in with the current context of the kubeconfig. A server on loopback is never reached through a proxy.
    pub async fn open(kubeconfig: &str) -> Result<Self> {
        let file =
            Kubeconfig::from_yaml(kubeconfig).map_err(|_| unusable_kubeconfig("it cannot be parsed"))?;
        let mut config = Config::from_custom_kubeconfig(file, &KubeConfigOptions::default())
            .await
            .map_err(|_| unusable_kubeconfig("its current context cannot be loaded"))?;
        if LOOPBACK_HOSTS.contains(&config.cluster_url.host().unwrap_or_default()) {
            config.proxy_url = None;
        }
        let plugin = config.auth_info.exec.take().filter(|_| config.auth_info.token.is_none());
        let client = sign_in(config.clone(), plugin.as_ref()).await?;
        Ok(Self { config, plugin, current: Mutex::new(SignedIn { client, generation: 0 }) })
    }

    /// Returns whether the credentials come from a plugin, and so can be renewed.
    pub fn has_plugin(&self) -> bool {
        self.plugin.is_some()
    }

    /// Returns the client with the newest credentials.
    pub async fn current(&self) -> SignedIn {
        self.current.lock().await.clone()
    }

    /// Replaces the credentials that the server has refused. Requests that were refused together share one renewal.
    pub async fn renew(&self, refused_generation: u32) -> Result<Client> {
        let mut current = self.current.lock().await;
        if current.generation == refused_generation {
            tracing::info!("renewing the cluster's credentials with its plugin");
            current.client = sign_in(self.config.clone(), self.plugin.as_ref()).await?;
            current.generation += 1;
        }
        Ok(current.client.clone())
    }
}

async fn sign_in(mut config: Config, plugin: Option<&ExecConfig>) -> Result<Client> {
    if let Some(plugin) = plugin {
        let status = plugin::run(plugin, PLUGIN_TIMEOUT).await?;
        let encoded = |field: &str| status[field].as_str().map(|pem| BASE64_STANDARD.encode(pem));
        let user = &mut config.auth_info;
        user.token = status["token"].as_str().map(|token| token.to_owned().into());
        if let Some((certificate, key)) = encoded("clientCertificateData").zip(encoded("clientKeyData")) {
            user.client_certificate_data = Some(certificate);
            user.client_key_data = Some(key.into());
        }
    }
    Client::try_from(config).map_err(|_| unusable_kubeconfig("its keys or its proxy cannot be used"))
}
