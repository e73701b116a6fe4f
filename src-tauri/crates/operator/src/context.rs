//! What the controllers of one namespace work with.

use std::path::PathBuf;
use std::sync::Arc;

use k8s_openapi::NamespaceResourceScope;
use kube::runtime::events::{Event, EventType, Recorder};
use kube::{Api, Client, Resource};
use skerry_core::error::LogError;
use skerry_core::provider::Provider;
use skerry_crds::names::OPERATOR;
use skerry_crds::settings::HubSettings;

use crate::metrics::Metrics;

/// The API server takes no longer note in an Event.
const MAX_NOTE_BYTES: usize = 1024;

/// One served namespace. Each has controllers of its own, so that the operator needs no right beyond it.
pub struct Context {
    /// The client of the hub.
    pub client: Client,
    /// The name of the namespace.
    pub namespace: String,
    /// What the chart has set.
    pub settings: Arc<HubSettings>,
    /// The provider of the clusters that name no connection.
    pub pods: Arc<dyn Provider>,
    /// A private folder for this namespace, whose content may be lost at any restart.
    pub folder: PathBuf,
    /// The operator's metrics.
    pub metrics: Arc<Metrics>,
}

impl Context {
    /// Returns the API for one kind of object in the namespace.
    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    /// Reports an Event about a resource. A failure is only logged, since the status tells the same.
    pub async fn report(
        &self,
        resource: &impl Resource<DynamicType = ()>,
        type_: EventType,
        reason: &str,
        note: &str,
    ) {
        let note = Some(note[..note.floor_char_boundary(MAX_NOTE_BYTES)].into());
        let event = Event { type_, reason: reason.into(), note, action: "Reconcile".into(), secondary: None };
        // A recorder that lived on would fold Events with the same reason into one, whatever their notes say.
        let recorder = Recorder::new(self.client.clone(), OPERATOR.into());
        recorder.publish(&event, &resource.object_ref(&())).await.or_log("reporting an Event");
    }
}
