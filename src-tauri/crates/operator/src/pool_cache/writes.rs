//! Writes to the hub, whose effects are in the cache as soon as they return.

use kube::Resource;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use serde::Serialize;
use serde_json::{Value, json};
use skerry_crds::cluster::ClusterResource;
use skerry_crds::names::OPERATOR;

use super::{Cached, Member, PoolCache, Row};
use crate::context::Context;

impl PoolCache {
    pub async fn create_member(&self, context: &Context, member: &ClusterResource) -> kube::Result<()> {
        let parameters = PostParams { field_manager: Some(OPERATOR.into()), ..PostParams::default() };
        let created = context.api().create(&parameters, member).await?;
        self.update::<Member, _>(|table| table.assume(&created));
        Ok(())
    }

    /// Merges fields into a member's metadata, unless the member has changed since it was read.
    pub async fn patch_member(
        &self,
        context: &Context,
        member: &Row<Member>,
        mut metadata: Value,
    ) -> kube::Result<()> {
        metadata["resourceVersion"] = member.version.to_string().into();
        let parameters = PatchParams { field_manager: Some(OPERATOR.into()), ..PatchParams::default() };
        let patch = Patch::Merge(json!({"metadata": metadata}));
        self.take_in(member, context.api().patch(&member.name, &parameters, &patch).await)
    }

    /// Replaces a resource's status, unless the resource has changed since it was read.
    pub async fn set_status<T: Cached>(
        &self,
        context: &Context,
        row: &Row<T>,
        status: &impl Serialize,
    ) -> kube::Result<()> {
        let patch = Patch::Apply(json!({
            "apiVersion": T::Resource::api_version(&()),
            "kind": T::Resource::kind(&()),
            "metadata": {"resourceVersion": row.version.to_string()},
            "status": status,
        }));
        let parameters = PatchParams::apply(OPERATOR).force();
        self.take_in(row, context.api().patch_status(&row.name, &parameters, &patch).await)
    }

    /// Deletes a resource, unless it has changed since it was read.
    pub async fn delete<T: Cached>(&self, context: &Context, row: &Row<T>) -> kube::Result<()> {
        let unchanged =
            Preconditions { uid: Some(row.uid.clone()), resource_version: Some(row.version.to_string()) };
        let parameters = DeleteParams::background().preconditions(unchanged);
        let answer = context.api::<T::Resource>().delete_opt(&row.name, &parameters).await?;
        let finalizing = answer.and_then(|it| it.left()).filter(|it| it.meta().deletion_timestamp.is_some());
        self.update::<T, _>(|table| match finalizing {
            Some(resource) => table.assume(&resource),
            None => table.forget(&row.name, &row.uid),
        });
        Ok(())
    }

    fn take_in<T: Cached>(&self, row: &Row<T>, answer: kube::Result<T::Resource>) -> kube::Result<()> {
        self.update::<T, _>(|table| match &answer {
            Ok(resource) => table.assume(resource),
            Err(kube::Error::Api(status)) if status.is_not_found() => table.forget(&row.name, &row.uid),
            Err(_) => None,
        });
        answer.map(drop)
    }
}
