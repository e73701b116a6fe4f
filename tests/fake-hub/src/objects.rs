//! Reads and writes the objects of a hub's served namespace, as an administrator.

use std::fmt::Debug;

use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{Event, Pod, Secret};
use kube::api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use skerry_crds::names::CLUSTER_LABEL;

use crate::hub::{Hub, NAMESPACE};
use crate::wait::{poll, until};

/// A kind of object that lives in a namespace.
pub trait Kind:
    Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned
{
}

impl<K> Kind for K where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned
{
}

impl Hub {
    /// Returns the API for one kind of object.
    pub fn api<K: Kind>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), NAMESPACE)
    }

    /// Applies one object, given as YAML or JSON. Without an `apiVersion`, it is one of Skerry's.
    #[track_caller]
    pub fn apply(&self, text: &str) {
        self.try_apply(text).unwrap();
    }

    /// Does what [`Self::apply`] does, or returns why the API server refuses.
    pub fn try_apply(&self, text: &str) -> kube::Result<()> {
        let mut document: Value = serde_saphyr::from_str(text).unwrap();
        document.as_object_mut().unwrap().entry("apiVersion").or_insert("skerry.dev/v1".into());
        let object: DynamicObject = serde_json::from_value(document).unwrap();
        let kind = GroupVersionKind::try_from(object.types.as_ref().unwrap()).unwrap();
        let resource = ApiResource::from_gvk(&kind);
        let api = Api::<DynamicObject>::namespaced_with(self.client.clone(), NAMESPACE, &resource);
        let parameters = PatchParams::apply("test").force();
        self.block_on(api.patch(&object.name_any(), &parameters, &Patch::Apply(&object))).map(drop)
    }

    /// Returns the object with this name, if there is one.
    pub fn get<K: Kind>(&self, name: &str) -> Option<K> {
        self.block_on(self.api().get_opt(name)).unwrap()
    }

    /// Returns the objects that fit a label selector, which may be empty.
    pub fn list<K: Kind>(&self, selector: &str) -> Vec<K> {
        self.block_on(self.api().list(&ListParams::default().labels(selector))).unwrap().items
    }

    /// Merges the JSON into an object.
    #[track_caller]
    pub fn patch<K: Kind>(&self, name: &str, patch: Value) -> K {
        self.block_on(self.api().patch(name, &PatchParams::default(), &Patch::Merge(patch))).unwrap()
    }

    /// Merges the JSON into an object's status.
    #[track_caller]
    pub fn patch_status<K: Kind>(&self, name: &str, status: Value) -> K {
        let patch = Patch::Merge(json!({"status": status}));
        self.block_on(self.api().patch_status(name, &PatchParams::default(), &patch)).unwrap()
    }

    /// Asks for an object's deletion, and does not wait for it.
    #[track_caller]
    pub fn delete<K: Kind>(&self, name: &str) {
        self.block_on(self.api::<K>().delete(name, &DeleteParams::background())).unwrap();
    }

    /// Returns the object as soon as it exists and `holds` is true of it. A failure shows it as it was last.
    #[track_caller]
    pub fn wait_for<K: Kind>(&self, name: &str, mut holds: impl FnMut(&K) -> bool) -> K {
        let Some(found) = poll(|| self.get(name).filter(&mut holds)) else {
            let mut last = self.get::<K>(name);
            last.iter_mut().for_each(|object| object.meta_mut().managed_fields = None);
            panic!("gave up waiting for the {} {name}, which is {last:#?}", K::kind(&()));
        };
        found
    }

    /// Returns as soon as there is no such object.
    #[track_caller]
    pub fn wait_until_gone<K: Kind>(&self, name: &str) {
        until(&format!("the {} {name} to go", K::kind(&())), || self.get::<K>(name).is_none());
    }

    /// Returns one value of a Secret, if both exist.
    pub fn secret(&self, name: &str, key: &str) -> Option<String> {
        Some(String::from_utf8(self.get::<Secret>(name)?.data?.remove(key)?.0).unwrap())
    }

    /// Returns the Events about the objects with this name, oldest first, each as `REASON: NOTE`.
    pub fn events(&self, name: &str) -> Vec<String> {
        let parameters = ListParams::default().fields(&format!("involvedObject.name={name}"));
        let mut events = self.block_on(self.api::<Event>().list(&parameters)).unwrap().items;
        events.sort_by_key(|event| event.event_time.as_ref().map(|time| time.0));
        let describe = |event: Event| {
            format!("{}: {}", event.reason.unwrap_or_default(), event.message.unwrap_or_default())
        };
        events.into_iter().map(describe).collect()
    }

    /// Has a pod with the cluster's label come and go, after which the operator looks at the cluster's nodes.
    pub fn touch_node_pod(&self, cluster: &str) {
        let metadata = json!({"name": "touched", "labels": {CLUSTER_LABEL: cluster}});
        let spec = json!({"containers": [{"name": "node", "image": "node"}]});
        self.apply(
            &json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}).to_string(),
        );
        self.delete::<Pod>("touched");
    }
}
