//! The chart and its CRDs, with the real Helm and kubectl, on an API server that has no nodes.

mod definitions;
mod install;

use skerry_fake_hub::Hub;

use crate::support::Home;
use crate::support::hub::CHART;

fn administrator(hub: &Hub) -> Home {
    Home::new().with("KUBECONFIG", hub.kubeconfig().to_str().unwrap()).with("CHART", CHART)
}
