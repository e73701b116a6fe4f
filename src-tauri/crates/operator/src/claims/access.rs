//! Gives a claim copies of its cluster's kubeconfig and Service, under the claim's own name.

use std::fmt::Debug;

use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{Secret, Service};
use kube::api::PostParams;
use kube::{Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use skerry_crds::claim::reason;
use skerry_crds::conditions::Verdict;
use skerry_crds::names::{CLAIM_LABEL, OPERATOR, api_service, kubeconfig_secret};

use super::verdicts;
use crate::context::Context;
use crate::pool_cache::{Claim, Member, Row};

/// A kind of object of which a claim gets a copy.
trait Copied:
    Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + Clone
    + Debug
    + Default
    + PartialEq
    + Serialize
    + DeserializeOwned
{
    /// Whether every cluster has one. A managed cluster has no Service.
    const IS_REQUIRED: bool;

    fn name_for(owner: &str) -> String;

    fn copy_from(&mut self, original: Self);
}

impl Copied for Secret {
    const IS_REQUIRED: bool = true;

    fn name_for(owner: &str) -> String {
        kubeconfig_secret(owner)
    }

    fn copy_from(&mut self, original: Self) {
        self.type_ = self.type_.take().or(original.type_);
        self.data = original.data;
    }
}

impl Copied for Service {
    const IS_REQUIRED: bool = false;

    fn name_for(owner: &str) -> String {
        api_service(owner)
    }

    /// The copy selects the same pods, since `kubectl port-forward` follows nothing but a selector.
    fn copy_from(&mut self, original: Self) {
        let original = original.spec.unwrap_or_default();
        let spec = self.spec.get_or_insert_default();
        spec.selector = original.selector;
        spec.publish_not_ready_addresses = original.publish_not_ready_addresses;
        // A user may have given the copy a type with node ports.
        let mut ports = original.ports.unwrap_or_default();
        for (port, old) in ports.iter_mut().zip(spec.ports.iter().flatten()) {
            port.node_port = old.node_port;
        }
        spec.ports = Some(ports);
    }
}

/// Makes the copies, or brings them up to date. Returns what stands in the way, if anything does.
pub async fn provide(
    context: &Context,
    claim: &Row<Claim>,
    member: &Row<Member>,
) -> kube::Result<Option<Verdict>> {
    let (secret, service) = tokio::join!(
        Box::pin(copy::<Secret>(context, claim, member)),
        Box::pin(copy::<Service>(context, claim, member))
    );
    Ok(secret?.or(service?))
}

async fn copy<K: Copied>(
    context: &Context,
    claim: &Row<Claim>,
    member: &Row<Member>,
) -> kube::Result<Option<Verdict>> {
    let api = context.api::<K>();
    let (kind, name, original_name) = (K::kind(&()), K::name_for(&claim.name), K::name_for(&member.name));
    let (original, existing) = tokio::try_join!(api.get_opt(&original_name), api.get_opt(&name))?;
    let belongs_to = |object: &K, uid: &str| object.owner_references().iter().any(|owner| owner.uid == uid);

    let Some(original) = original.filter(|original| belongs_to(original, &member.uid)) else {
        return Ok(K::IS_REQUIRED.then(|| verdicts::without_kubeconfig(member)));
    };
    if existing.as_ref().is_some_and(|existing| !belongs_to(existing, &claim.uid)) {
        let message = format!(
            "The {kind} {name} exists, and is not this claim's. Delete it, or make a claim with another name."
        );
        return Ok(Some(Verdict::no(reason::NAME_TAKEN, message)));
    }

    let mut wanted = existing.clone().unwrap_or_default();
    wanted.copy_from(original);
    wanted.labels_mut().insert(CLAIM_LABEL.into(), claim.name.clone());
    let parameters = PostParams { field_manager: Some(OPERATOR.into()), ..PostParams::default() };
    let written = match existing {
        Some(existing) if existing == wanted => return Ok(None),
        Some(_) => api.replace(&name, &parameters, &wanted).await,
        None => {
            wanted.meta_mut().name = Some(name.clone());
            wanted.owner_references_mut().extend(claim.reference().controller_owner_ref(&()));
            api.create(&parameters, &wanted).await
        }
    };
    match written {
        Err(kube::Error::Api(status)) if [400, 403, 422].contains(&status.code) => {
            let message = format!("The hub has refused the {kind} {name}: {}.", status.message);
            Ok(Some(Verdict::no(reason::REFUSED, message)))
        }
        written => written.map(|_| None),
    }
}
