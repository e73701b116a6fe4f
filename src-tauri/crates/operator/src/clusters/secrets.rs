//! The Secrets that a cluster owns. One that belongs to anything else is neither read nor changed.

use std::collections::BTreeMap;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::api::{DeleteParams, ObjectMeta, PostParams};
use kube::{Resource, ResourceExt};
use skerry_core::{Error, Problem, Result};
use skerry_crds::cluster::ClusterResource;
use skerry_crds::names::{self, CLUSTER_LABEL};
use skerry_kubernetes::KubeResult;

use crate::context::Context;

pub type Data = BTreeMap<String, ByteString>;

/// Returns the names of the Secrets that a cluster of this name has.
fn all_of(cluster: &str) -> [String; 2] {
    [names::kubeconfig_secret(cluster), names::state_secret(cluster)]
}

pub async fn get(context: &Context, name: &str) -> Result<Option<Secret>> {
    context.api::<Secret>().get_opt(name).await.for_job(&format!("read the Secret {name}"))
}

fn is_owned(secret: &Secret, uid: Option<&String>) -> bool {
    secret.owner_references().iter().any(|owner| Some(&owner.uid) == uid)
}

fn name_clash(name: &str) -> Problem {
    Problem::new(
        "metadata.name",
        format!("The cluster needs the Secret {name}, which belongs to something else."),
        "Choose another name for the cluster, or delete that Secret.",
    )
}

/// Returns a problem if a Secret that a new cluster needs is not its own.
pub async fn find_clash(context: &Context, cluster: &str, uid: Option<&String>) -> Result<Option<Problem>> {
    for name in all_of(cluster) {
        if get(context, &name).await?.is_some_and(|secret| !is_owned(&secret, uid)) {
            return Ok(Some(name_clash(&name)));
        }
    }
    Ok(None)
}

/// Returns the content of one of the cluster's Secrets, which is empty if the cluster has no such Secret.
pub async fn read(context: &Context, owner: &ClusterResource, name: &str) -> Result<Data> {
    let own = get(context, name).await?.filter(|secret| is_owned(secret, owner.metadata.uid.as_ref()));
    Ok(own.and_then(|secret| secret.data).unwrap_or_default())
}

/// Gives one of the cluster's Secrets this content. Nothing is written if it has that already.
pub async fn write(context: &Context, owner: &ClusterResource, name: &str, data: Data) -> Result<()> {
    let api = context.api::<Secret>();
    let data = Some(data).filter(|data| !data.is_empty());
    let written = match get(context, name).await? {
        Some(other) if !is_owned(&other, owner.metadata.uid.as_ref()) => {
            return Err(Error::invalid(vec![name_clash(name)]));
        }
        Some(old) if old.data == data => return Ok(()),
        Some(old) => api.replace(name, &PostParams::default(), &Secret { data, ..old }).await,
        None => {
            let metadata = ObjectMeta {
                name: Some(name.into()),
                labels: Some([(CLUSTER_LABEL.into(), owner.name_any())].into()),
                owner_references: Some(Vec::from_iter(owner.owner_ref(&()))),
                ..ObjectMeta::default()
            };
            api.create(&PostParams::default(), &Secret { metadata, data, ..Secret::default() }).await
        }
    };
    written.for_job(&format!("write the Secret {name}")).map(drop)
}

/// Deletes the cluster's Secrets. The garbage collector would too, but later than a new cluster may want the names.
pub async fn delete_all(context: &Context, owner: &ClusterResource) -> Result<()> {
    for name in all_of(&owner.name_any()) {
        if get(context, &name).await?.is_some_and(|secret| is_owned(&secret, owner.metadata.uid.as_ref())) {
            let deleted = context.api::<Secret>().delete(&name, &DeleteParams::default()).await;
            deleted.for_job(&format!("delete the Secret {name}"))?;
        }
    }
    Ok(())
}
