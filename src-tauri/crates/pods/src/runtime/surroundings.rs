//! What surrounds the machines on a hub: their images, their network and the way to the API server.

use std::collections::BTreeSet;

use async_trait::async_trait;
use ipnet::Ipv4Net;
use kube::Client;
use skerry_core::provider::Progress;
use skerry_core::spec::Spec;
use skerry_core::{Code, Error, Result};
use skerry_crds::names::API_PORT;
use skerry_node::context::ClusterContext;
use skerry_node::kubeadm::Networking;
use skerry_node::runtime::{Machine, RuntimeImages, RuntimeNetwork, RuntimeServices};
use skerry_node::state::NodeImage;

use super::PodsRuntime;
use crate::machines::{network, pull};
use crate::ranges::HubLayout;
use crate::{images, objects};

/// The MTU of a cluster's pods. With VXLAN's 50 bytes, it fits a hub whose own pods have as little as 1400.
const MTU: u32 = 1350;

/// A node's volume links to the Kubernetes images in its pod's own image, so there is no cache to fill. The hub has no
/// images to load, and `preflight` refuses a spec that names any.
#[async_trait]
impl RuntimeImages for PodsRuntime<'_> {
    async fn fetch_node_image(&self, spec: &Spec, progress: &dyn Progress) -> Result<NodeImage> {
        let image = images::choose(&self.hub.settings, spec);
        let image = image.map_err(|error| Error::invalid(vec![error.at(images::FIELD)]))?;
        pull::ahead_of_upgrade(self.hub, &image.reference, progress).await?;
        progress.advance(&image.version, None);
        Ok(image)
    }

    async fn has_node_image(&self, _: &NodeImage) -> Result<bool> {
        Ok(true)
    }

    fn supports_image_cache(&self) -> bool {
        true
    }

    async fn is_image_cached(&self, _: &NodeImage) -> bool {
        true
    }

    async fn detach_image_cache(&self, machine: &Machine) -> Result<()> {
        skerry_node::runtime::detach_image_cache(machine).await
    }

    async fn load_images(&self, _: &[Machine], _: &[String], _: &[String], _: &dyn Progress) -> Result<()> {
        unsupported("load images")
    }

    async fn image_names(&self, _: &[String], _: &[String]) -> Result<Vec<String>> {
        unsupported("load images")
    }

    async fn copy_images(&self, _: &[Machine], _: &BTreeSet<String>, _: &dyn Progress) -> Result<()> {
        unsupported("load images")
    }
}

#[async_trait]
impl RuntimeNetwork for PodsRuntime<'_> {
    fn network_name(&self, _: &Spec) -> String {
        "VXLAN".into()
    }

    async fn network_mtu(&self) -> u32 {
        MTU
    }

    async fn create_network(&self, spec: &Spec, networking: &Networking, _: u32) -> Result<Ipv4Net> {
        let (layout, ()) =
            tokio::try_join!(HubLayout::fetch(&self.hub.client), network::ensure(self.hub, spec))?;
        layout.node_subnet(networking)
    }

    async fn restore_network(&self, context: &ClusterContext) -> Result<String> {
        network::ensure(self.hub, &context.spec).await?;
        Ok(self.network_name(&context.spec))
    }

    fn network_notice(&self, _: &ClusterContext) -> Option<String> {
        None
    }
}

/// A hub opens no ports on a computer, and has no local registry.
#[async_trait]
impl RuntimeServices for PodsRuntime<'_> {
    async fn pick_api_port(&self, _: &Spec) -> Result<u16> {
        Ok(API_PORT)
    }

    fn api_names(&self) -> Vec<String> {
        objects::network::api_names(&self.hub.owner)
    }

    async fn publish_ports(&self, _: &mut ClusterContext, _: &Client, _: &dyn Progress) -> Result<()> {
        unsupported("publish ports")
    }

    async fn close_ports(&self) -> Result<()> {
        Ok(())
    }

    async fn connect_registry(&self, _: &ClusterContext, _: &dyn Progress) -> Result<()> {
        unsupported("run a local registry")
    }

    async fn advertise_registry(&self, _: &ClusterContext, _: &Client) -> Result<()> {
        Ok(())
    }
}

fn unsupported<T>(job: &str) -> Result<T> {
    Err(Error::new(Code::EngineUnsupported, format!("A hub cannot {job}."))
        .remedy("Remove that from the spec."))
}
