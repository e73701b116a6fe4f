//! One cluster's access to the hub. It finds, changes and deletes only the objects that the cluster owns.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;

use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{DeleteParams, ListParams, ObjectMeta, Patch, PatchParams, PostParams, Preconditions};
use kube::{Api, Client, Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use skerry_core::{Code, Error, Result};
use skerry_crds::names::CLUSTER_LABEL;
use skerry_crds::settings::HubSettings;
use skerry_kubernetes::has_status;

use crate::obstacles::HubResult;

/// The label of a node's objects. Its value is the node's name, which is also that of its pod and its claim.
pub const NODE_LABEL: &str = "skerry.dev/node";

/// A kind of object that a cluster can own.
pub trait Object:
    Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + Serialize + DeserializeOwned
{
}

impl<K> Object for K where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>
        + Clone
        + Debug
        + Serialize
        + DeserializeOwned
{
}

/// The Cluster resource that owns the objects.
#[derive(Clone)]
pub struct Owner {
    pub namespace: String,
    pub name: String,
    pub uid: String,
}

impl Owner {
    /// Returns the metadata of a new object of the cluster's.
    pub fn metadata(&self, name: &str, mut labels: BTreeMap<String, String>) -> ObjectMeta {
        labels.insert(CLUSTER_LABEL.into(), self.name.clone());
        let owner = OwnerReference {
            api_version: "skerry.dev/v1".into(),
            kind: "Cluster".into(),
            name: self.name.clone(),
            uid: self.uid.clone(),
            controller: Some(true),
            block_owner_deletion: None,
        };
        ObjectMeta {
            name: Some(name.into()),
            labels: Some(labels),
            owner_references: Some(vec![owner]),
            ..ObjectMeta::default()
        }
    }
}

/// The hub, as one cluster sees it.
#[derive(Clone)]
pub struct Hub {
    pub client: Client,
    pub settings: Arc<HubSettings>,
    pub owner: Owner,
}

impl Hub {
    pub fn api<K: Object>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.owner.namespace)
    }

    pub fn owns(&self, object: &impl Resource) -> bool {
        object.owner_references().iter().any(|owner| owner.uid == self.owner.uid)
    }

    /// Returns the label selector of the objects of all nodes.
    pub fn all_nodes(&self) -> String {
        format!("{CLUSTER_LABEL}={},{NODE_LABEL}", self.owner.name)
    }

    /// Returns the label selector of one node's objects.
    pub fn one_node(&self, node: &str) -> String {
        format!("{}={node}", self.all_nodes())
    }

    /// Returns the nodes' objects of one kind.
    pub async fn list<K: Object>(&self) -> Result<Vec<K>> {
        let listing = self.api::<K>().list(&ListParams::default().labels(&self.all_nodes())).await;
        let objects = listing.for_job(&format!("list the cluster's {}", K::plural(&())))?;
        Ok(objects.into_iter().filter(|object| self.owns(object)).collect())
    }

    /// Returns the object of that name, whoever owns it.
    pub async fn get_any<K: Object>(&self, name: &str) -> Result<Option<K>> {
        self.api().get_opt(name).await.for_job(&job::<K>("read", name))
    }

    /// Returns the object of that name, if it is the cluster's.
    pub async fn get<K: Object>(&self, name: &str) -> Result<Option<K>> {
        Ok(self.get_any(name).await?.filter(|object| self.owns(object)))
    }

    /// Creates the object, unless the cluster has one of that name already.
    pub async fn create<K: Object>(&self, object: &K) -> Result<()> {
        let name = object.name_any();
        tracing::info!(kind = %K::kind(&()), name, "creating an object on the hub");
        match self.api().create(&PostParams::default(), object).await {
            Err(error) if has_status(&error, 409) => match self.get::<K>(&name).await? {
                Some(_) => Ok(()),
                None => Err(name_taken::<K>(&name)),
            },
            other => other.map(drop).for_job(&job::<K>("create", &name)),
        }
    }

    /// Returns the object as the hub would store it, without storing it.
    pub async fn try_create<K: Object>(&self, object: &K) -> Result<K> {
        let name = object.name_any();
        match self.api().create(&PostParams { dry_run: true, field_manager: None }, object).await {
            Err(error) if has_status(&error, 409) => Err(name_taken::<K>(&name)),
            other => other.for_job(&job::<K>("create", &name)),
        }
    }

    /// Merges the patch into the object, unless that has gone. The uid keeps it off a later one of the same name.
    pub async fn patch<K: Object>(&self, metadata: &ObjectMeta, mut patch: Value) -> Result<()> {
        let name = metadata.name.as_deref().unwrap_or_default();
        patch["metadata"]["uid"] = json!(metadata.uid);
        match self.api::<K>().patch_metadata(name, &PatchParams::default(), &Patch::Merge(patch)).await {
            Err(error) if has_status(&error, 404) => Ok(()),
            other => other.map(drop).for_job(&job::<K>("change", name)),
        }
    }

    /// Deletes that very object, unless it has gone. It does not wait.
    pub async fn delete<K: Object>(&self, metadata: &ObjectMeta, grace_seconds: Option<u32>) -> Result<()> {
        let name = metadata.name.as_deref().unwrap_or_default();
        tracing::info!(kind = %K::kind(&()), name, "deleting an object on the hub");
        let parameters = DeleteParams {
            grace_period_seconds: grace_seconds,
            preconditions: Some(Preconditions { uid: metadata.uid.clone(), resource_version: None }),
            ..DeleteParams::default()
        };
        match self.api::<K>().delete(name, &parameters).await {
            Err(error) if has_status(&error, 404) || has_status(&error, 409) => Ok(()),
            other => other.map(drop).for_job(&job::<K>("delete", name)),
        }
    }

    /// Deletes the object of that name, if it is the cluster's.
    pub async fn delete_named<K: Object>(&self, name: &str) -> Result<()> {
        match self.get::<K>(name).await? {
            Some(object) => self.delete::<K>(object.meta(), None).await,
            None => Ok(()),
        }
    }
}

fn job<K: Object>(verb: &str, name: &str) -> String {
    format!("{verb} the {} {name}", K::kind(&()))
}

/// Returns the error for an object that the cluster needs the name of.
pub fn name_taken<K: Object>(name: &str) -> Error {
    Error::new(
        Code::Invalid,
        format!("The {} {name} exists already, and is not this cluster's.", K::kind(&())),
    )
    .remedy("Choose another name for the cluster or the pool.")
}

/// Reads an object from its JSON.
pub fn typed<K: DeserializeOwned>(object: Value) -> Result<K> {
    serde_json::from_value(object)
        .map_err(|error| Error::new(Code::Provider, format!("An object for the hub is malformed: {error}.")))
}
