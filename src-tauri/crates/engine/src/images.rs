//! Where a cluster's images can come from: the engine's own store, and local registries, which outlive clusters.

use skerry_core::Result;
use skerry_core::observed::Registry;
use skerry_docker::DockerProvider;

use crate::Engine;

impl Engine {
    fn docker(&self) -> DockerProvider {
        DockerProvider::new(&self.home.id, self.docker_endpoint.clone())
    }

    /// The tags of those that could be loaded, newest first.
    pub async fn local_images(&self) -> Result<Vec<String>> {
        self.docker().loadable_images().await
    }

    pub async fn registries(&self) -> Result<Vec<Registry>> {
        self.docker().registries().await
    }

    /// With its images. A cluster whose spec names it gets an empty one at its next apply or start.
    pub async fn delete_registry(&self, port: u16) -> Result<()> {
        self.docker().delete_registry(port).await
    }
}
