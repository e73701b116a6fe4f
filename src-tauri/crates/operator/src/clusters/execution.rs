//! Takes a cluster and its record through the stages of a plan, recording intent before each act.

use std::convert::Infallible;
use std::time::Duration;

use skerry_addons::Api;
use skerry_core::error::LogError;
use skerry_core::plan::Change;
use skerry_core::plan::edit::{spec_after_failure, spec_as_found};
use skerry_core::provider::{Inspection, Progress, Provider};
use skerry_core::spec::Cluster;
use skerry_core::spec::values::Release;
use skerry_core::{Code, Result};
use skerry_crds::conditions::now;

use super::controller::Clusters;
use super::planning::Job;
use super::progress::Reporter;
use super::record::{Record, spec_text};
use super::status::StatusWriter;

const REVIVE_INTERVAL: Duration = Duration::from_secs(5);

/// One job that is being carried out. `record` is the cluster as it was before.
pub struct Execution<'a> {
    pub clusters: &'a Clusters,
    pub record: &'a Record,
    pub job: &'a Job,
    pub status: &'a StatusWriter,
    pub reporter: &'a Reporter<'a>,
}

impl Execution<'_> {
    /// Carries out each stage of the plan, and then its add-ons.
    pub async fn run(&self) -> Result<()> {
        let stages = self.job.plan.stages();
        for stage in &stages {
            match (stage.as_slice(), &self.record.applied) {
                ([Change::Create], _) => self.create().await?,
                ([Change::Delete], Some(replaced)) => self.make_way(replaced).await?,
                (changes, _) => self.change(changes).await?,
            }
        }
        if stages.is_empty() {
            self.record_spec(&self.job.cluster).await?;
        }
        Box::pin(self.install_addons()).await
    }

    fn provider(&self) -> &dyn Provider {
        &*self.job.connection.provider
    }

    async fn record_spec(&self, cluster: &Cluster) -> Result<()> {
        self.status.get().applied_spec = Some(spec_text(cluster));
        self.status.save().await
    }

    /// Removes the cluster, or the remains of one, that a new one takes the place of.
    async fn make_way(&self, replaced: &Cluster) -> Result<()> {
        // What the new cluster needs is fetched first, so that a replacement can fail before it deletes anything.
        if self.record.is_provisioned {
            self.provider().prepare(&self.record.target(&self.job.cluster), self.reporter).await?;
        }
        let files = &self.record.state.files;
        let connection =
            self.clusters.accounts.connect_to_delete(&self.clusters.context, &replaced.spec, files).await?;
        self.remove(&*connection.provider, replaced).await
    }

    async fn remove(&self, provider: &dyn Provider, cluster: &Cluster) -> Result<()> {
        {
            let mut status = self.status.get();
            (status.provisioned, status.completed) = (false, false);
        }
        self.status.save().await?;
        provider.perform(&self.record.target(cluster), &[Change::Delete], self.reporter).await?;
        self.record.state.clear()?;
        self.reporter.persist_files().await?;
        {
            let mut status = self.status.get();
            (status.applied_spec, status.version, status.image, status.ttl_since) = Default::default();
            (status.nodes, status.ready_nodes, status.billing) = Default::default();
        }
        self.status.save().await
    }

    /// Creates the cluster, and ends with a usable one or with nothing. Only a managed cluster that may be healthy is
    /// kept after a failure, for the next try to pick up.
    async fn create(&self) -> Result<()> {
        let Job { cluster, connection, .. } = self.job;
        let target = self.record.target(cluster);
        let is_resumed = self.status.get().applied_spec.is_some();
        connection.remember(&self.record.state.files)?;
        self.record_spec(cluster).await?;
        let Err(mut error) = self.provider().perform(&target, &[Change::Create], self.reporter).await else {
            return self.complete().await;
        };
        self.reporter.lift_limits();
        let may_be_healthy = match error.code {
            Code::Unconfirmed | Code::EngineUnavailable => true,
            Code::Cancelled | Code::NotFound => false,
            _ => is_resumed,
        };
        if may_be_healthy && self.provider().managed().is_some() {
            // Its lifetime has to end even if it never becomes ready.
            self.status.get().ttl_since.get_or_insert_with(now);
            self.reporter.notice(
                "The cluster may exist and be billed. The next try looks for it before it makes one.",
            );
            return Err(error);
        }
        if error.log.is_empty() && error.code != Code::Cancelled {
            error.log = self.provider().explain(&target, self.reporter).await;
        }
        if let Err(failure) = self.remove(self.provider(), cluster).await {
            self.reporter.notice(&format!("Its remains could not be removed yet. {failure}"));
        }
        Err(error)
    }

    /// Records a new cluster as provisioned, with what it really got, which is what later plans compare against.
    async fn complete(&self) -> Result<()> {
        self.reporter.persist_files().await?;
        let mut cluster = self.job.cluster.clone();
        let observed = self.provider().observe(&self.record.target(&cluster)).await;
        if let Some(observed) = observed.or_log("observing a new cluster").flatten() {
            let release = observed.version.as_deref().and_then(Release::of_version);
            let found = Inspection { managed: observed.managed, ..Inspection::default() };
            cluster.spec = spec_as_found(&cluster.spec, &found);
            cluster.spec.release = release.or(cluster.spec.release);
        }
        {
            let mut status = self.status.get();
            (status.provisioned, status.ttl_since) = (true, Some(now()));
        }
        self.record_spec(&cluster).await
    }

    /// Has the provider make the changes. If they fail part-way, the record is left with what was achieved.
    async fn change(&self, changes: &[Change]) -> Result<()> {
        let cluster = &self.job.cluster;
        let target = self.record.target(cluster);
        let previous = self.record.applied.as_ref().unwrap_or(cluster);
        let inspect = || async {
            self.provider()
                .inspect(&target, &cluster.spec)
                .await
                .or_log("inspecting a cluster after a change")
        };
        if previous.spec.ttl != cluster.spec.ttl {
            self.status.get().ttl_since = Some(now());
        }
        self.record_spec(cluster).await?;
        let Err(mut error) = self.provider().perform(&target, changes, self.reporter).await else {
            if self.provider().managed().is_some()
                && let Some(found) = inspect().await
            {
                self.record_spec(&Cluster { spec: spec_as_found(&cluster.spec, &found), ..cluster.clone() })
                    .await?;
            }
            return Ok(());
        };
        self.reporter.lift_limits();
        if error.log.is_empty() && matches!(error.code, Code::Timeout | Code::Provider) {
            error.log = self.provider().explain(&target, self.reporter).await;
        }
        if let Some(found) = inspect().await {
            let spec = spec_after_failure(&previous.spec, &cluster.spec, &found);
            self.record_spec(&Cluster { spec, ..previous.clone() }).await?;
        }
        Err(error)
    }

    async fn install_addons(&self) -> Result<()> {
        let Job { addons, cluster, .. } = self.job;
        let files = &self.record.state.files;
        addons.update_inventory(files)?;
        if addons.planned_steps().is_empty() {
            return Ok(());
        }
        let api =
            Api::connect(&self.record.kubeconfig(self.provider(), cluster).await?, files.folder()).await?;
        tokio::select! {
            outcome = addons.apply(&api, files, self.reporter) => outcome,
            never = self.keep_nodes_alive() => match never {},
        }
    }

    /// Nothing else looks at the cluster while its operation runs, and add-ons may take minutes.
    async fn keep_nodes_alive(&self) -> Infallible {
        let target = self.record.target(&self.job.cluster);
        loop {
            tokio::time::sleep(REVIVE_INTERVAL).await;
            self.provider().revive(&target).await.or_log("bringing back a cluster's nodes");
        }
    }
}
