//! Checks, saves and deletes the ready pools of a hub. The operator fills them.

use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube::api::ListParams;
use serde_json::json;
use skerry_core::error::LogError;
use skerry_core::plan::Plan;
use skerry_core::spec::ReadyPool;
use skerry_core::spec::draft::Draft;
use skerry_core::{Code, Result};
use skerry_crds::cluster::ClusterResource;
use skerry_crds::document;
use skerry_crds::names::{CLAIM_LABEL, CREATED_BY_ANNOTATION, POOL_LABEL};
use skerry_crds::ready_pool::{ReadyPoolResource, ReadyPoolSpec};
use skerry_crds::review::ReviewSpec;

use crate::client::{Hub, Write, same_object};
use crate::review::{set_labels, spec_of};

const EMPTYING_POLL_INTERVAL: Duration = Duration::from_millis(500);
const WRITE_ATTEMPTS: u32 = 5;

impl Hub {
    /// Returns the ready pool that has this name on the hub.
    pub async fn ready_pool(&self, name: &str) -> Result<Option<ReadyPool>> {
        Ok(self.get::<ReadyPoolResource>(name).await?.map(|resource| self.read_pool(&resource, &[]).pool))
    }

    /// Returns the operator's plan for a member called `sample`. An error has all problems.
    pub async fn review_ready_pool(
        &self,
        pool: &ReadyPool,
        sample: &str,
        files: Option<&ConfigMap>,
    ) -> Result<Plan> {
        self.settings().await?;
        let member = ReviewSpec {
            cluster: sample.into(),
            labels: pool.member.labels.clone(),
            spec: spec_of(&pool.member)?,
        };
        let plan = Box::pin(self.plan_for(member, files)).await?.to_plan(sample);
        self.write_ready_pool(pool, Write::DryRun).await?;
        Ok(plan)
    }

    /// Creates or changes the pool. `files` are the local files that its spec named.
    pub async fn save_ready_pool(&self, pool: &ReadyPool, files: Option<&ConfigMap>) -> Result<()> {
        self.upload(files).await?;
        let saved = self.write_ready_pool(pool, Write::Real).await?;
        // Members of an earlier spec still need its files.
        let members: Vec<_> =
            self.members(pool.name(), "").await?.into_iter().map(|member| member.spec).collect();
        self.own_files(&saved, &json!([saved.spec, members])).await
    }

    async fn write_ready_pool(&self, pool: &ReadyPool, write: Write) -> Result<ReadyPoolResource> {
        let mut attempts = 1;
        loop {
            let mut fields = document::fields(&Draft { connection: String::new(), ..pool.draft() })?;
            let mut resource = match self.get::<ReadyPoolResource>(pool.name()).await? {
                Some(current) => current,
                None => {
                    let mut new = ReadyPoolResource::new(pool.name(), ReadyPoolSpec::default());
                    new.annotations_mut()
                        .extend(self.user().await.map(|user| (CREATED_BY_ANNOTATION.into(), user)));
                    new
                }
            };
            // The account on which the members run is not the user's to change from here.
            if let Some(account) =
                resource.spec.fields.get("cluster").and_then(|member| member.get("connection"))
            {
                fields.entry("cluster").or_insert(json!({}))["connection"] = account.clone();
            }
            resource.spec.fields = fields;
            set_labels(&mut resource, &pool.member.labels);
            match self.put(&resource, write).await {
                Err(error) if error.code == Code::Busy && attempts < WRITE_ATTEMPTS => attempts += 1,
                written => return written,
            }
        }
    }

    /// Deletes the pool. Its claimed members stay.
    pub async fn delete_ready_pool(&self, name: &str) -> Result<()> {
        let Some(pool) = self.get::<ReadyPoolResource>(name).await? else { return Ok(()) };
        for member in self.members(name, &format!(",{CLAIM_LABEL}")).await? {
            self.own_files(&member, &json!(member.spec)).await.or_log("handing a pool's files to a member");
        }
        self.remove::<ReadyPoolResource>(name, same_object(&pool)).await
    }

    /// Waits until the unclaimed members of a deleted pool are gone. The caller sets the deadline.
    pub async fn await_emptied(&self, pool: &str) -> Result<()> {
        while !self.members(pool, &format!(",!{CLAIM_LABEL}")).await?.is_empty() {
            tokio::time::sleep(EMPTYING_POLL_INTERVAL).await;
        }
        Ok(())
    }

    /// Returns the pool's members that also meet the rest of a label selector.
    async fn members(&self, pool: &str, more: &str) -> Result<Vec<ClusterResource>> {
        let selector = ListParams::default().labels(&format!("{POOL_LABEL}={pool}{more}"));
        Ok(self.ask("list", "clusters", self.api::<ClusterResource>().await?.list(&selector)).await?.items)
    }
}
