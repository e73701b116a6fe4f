//! Registers the providers that Skerry comes with, and reaches Docker's own images and registries. No service of the
//! engine names a provider anywhere else.

use std::sync::Arc;

use skerry_cloud::account::{Account, Settings};
use skerry_core::Result;
use skerry_core::error::LogError;
use skerry_core::provider::{Demand, Diagnosis, Provider, Registry};
use skerry_core::spec::DEFAULT_CONNECTION;
use skerry_docker::{DockerProvider, NodeImageDownload};
use skerry_hub::Hub;

use crate::connections::connector::{Connector, Endpoint, ProviderOffer};
use crate::connections::{Connections, docker_settings};
use crate::state::home::Home;

/// Returns a connector for each provider that Skerry comes with. A new provider is added to this list.
pub fn standard_connectors() -> Vec<Arc<dyn Connector>> {
    vec![
        Arc::new(DockerConnector),
        Arc::new(skerry_gridscale::FACTORY),
        Arc::new(skerry_aks::FACTORY),
        Arc::new(HubConnector),
    ]
}

/// Returns the providers to which a connection can be added.
pub fn providers() -> Vec<ProviderOffer> {
    standard_connectors()
        .iter()
        .filter(|connector| !connector.is_local())
        .map(|connector| connector.offer())
        .collect()
}

/// Returns whether Skerry, or a program that it runs, reads the environment variable.
pub fn is_heeded_variable(name: &str) -> bool {
    let connectors = standard_connectors();
    let mut prefixes =
        connectors.iter().filter_map(|connector| connector.variable_prefix()).chain(["SKERRY_", "HELM_"]);
    let whole_names = ["KUBECONFIG", "TERMINAL", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];
    whole_names.iter().any(|known| known.eq_ignore_ascii_case(name))
        || prefixes.any(|prefix| name.starts_with(prefix))
}

/// Checks Docker on this computer. It needs no home, so it also works when the home is what is broken.
pub async fn diagnose(demand: Demand) -> Diagnosis {
    DockerProvider::new("", None).diagnose_with_image(demand).await
}

struct DockerConnector;

impl Connector for DockerConnector {
    fn offer(&self) -> ProviderOffer {
        ProviderOffer {
            name: DEFAULT_CONNECTION,
            title: "Docker",
            usual_setup: "Docker",
            settings: Vec::new(),
        }
    }

    fn is_local(&self) -> bool {
        true
    }

    fn variable_prefix(&self) -> Option<&'static str> {
        Some("DOCKER_")
    }

    fn connect(&self, account: Account, endpoint: &Endpoint) -> Result<Arc<dyn Provider>> {
        Ok(Arc::new(docker_at(account, endpoint)))
    }

    fn connect_local(&self, account: Account, endpoint: &Endpoint, home: &Home) -> Result<Arc<dyn Provider>> {
        Ok(Arc::new(docker_at(account, endpoint).with_snapshots(home.snapshots())))
    }
}

fn docker_at(account: Account, endpoint: &Endpoint) -> DockerProvider {
    let address = match endpoint {
        Endpoint::Current => None,
        Endpoint::Recorded(address) => Some(address.clone()),
    };
    docker_settings::apply(DockerProvider::new(account.home, address), &account.settings)
}

struct HubConnector;

impl Connector for HubConnector {
    fn offer(&self) -> ProviderOffer {
        ProviderOffer {
            name: "hub",
            title: skerry_hub::TITLE,
            usual_setup: "",
            settings: skerry_hub::SETTINGS.into(),
        }
    }

    fn connect(&self, account: Account, _endpoint: &Endpoint) -> Result<Arc<dyn Provider>> {
        Ok(Arc::new(Hub::new(&account)))
    }

    fn connect_hub(&self, account: &Account) -> Option<Arc<Hub>> {
        Some(Arc::new(Hub::new(account)))
    }

    fn pin(&self, settings: &mut Settings) -> Result<()> {
        skerry_hub::pin_settings(
            settings,
            skerry_kubeconfig::listed_kubeconfigs(),
            dirs::home_dir().as_deref(),
        )
    }
}

/// Docker's own images and the local registries belong to no cluster, so they are not part of the `Provider` trait.
impl Connections {
    /// Returns Docker, where this process's environment says it is.
    pub fn docker(&self) -> DockerProvider {
        docker_settings::apply(DockerProvider::new(&self.home.id, None), &self.local_settings())
            .with_snapshots(self.home.snapshots())
    }

    /// Ends the pull-through caches that a change of this setting has turned off, if Docker answers.
    pub async fn follow_setting(&self, name: &str) {
        if [docker_settings::PULL_THROUGH_CACHE, docker_settings::PULL_THROUGH_REGISTRIES].contains(&name) {
            self.docker().end_unwanted_caches().await.or_debug("ending the pull-through cache");
        }
    }

    /// Checks Docker on this computer, and the node image that the settings name.
    pub async fn diagnose(&self, demand: Demand) -> Diagnosis {
        self.docker().diagnose_with_image(demand).await
    }

    /// Returns what a create on Docker downloads if its spec names neither a release nor an image.
    pub async fn node_image_download(&self) -> Result<NodeImageDownload> {
        self.docker().node_image_download().await
    }

    /// Returns the tags of Docker's images that could be loaded into a cluster, newest first.
    pub async fn local_images(&self) -> Result<Vec<String>> {
        self.docker().loadable_images().await
    }

    /// Returns the local registries, which outlive the clusters that use them.
    pub async fn registries(&self) -> Result<Vec<Registry>> {
        self.docker().registries().await
    }

    /// Deletes a local registry with its images.
    pub async fn delete_registry(&self, port: u16) -> Result<()> {
        self.docker().delete_registry(port).await
    }
}
