//! Finds one cluster by its name, and asks its provider about it.

use skerry_core::error::LogError;
use skerry_core::lifecycle::state::{FollowedFile, Phase};
use skerry_core::lifecycle::status;
use skerry_core::provider::{Inspection, Managed, NodeUsage, Provider, UnmanagedCluster};
use skerry_core::spec::Cluster;
use skerry_core::spec::draft::Draft;
use skerry_core::text::{nearest, quoted};
use skerry_core::{Code, Error, Result};

use crate::connections::connector::Endpoint;
use crate::inventory::Inventory;
use crate::state::store::clusters::Record;

impl Inventory {
    /// Returns the spec that the cluster was last given.
    pub fn spec(&self, name: &str) -> Result<Cluster> {
        Ok(self.store.record(name)?.ok_or_else(|| self.no_such_cluster(name))?.cluster)
    }

    /// Returns the cluster's spec as a draft, for a form to edit.
    pub fn draft(&self, name: &str) -> Result<Draft> {
        Ok(Draft::from(&self.spec(name)?))
    }

    /// Returns what each node uses now.
    pub async fn usage(&self, name: &str) -> Result<Vec<NodeUsage>> {
        let record = self.require_provisioned(name)?;
        self.connections.provider(&record.cluster.spec)?.usage(&record.target(&self.home)).await
    }

    /// Returns the record of a cluster that has been usable.
    pub fn require_provisioned(&self, name: &str) -> Result<Record> {
        let record = self.store.record(name)?.ok_or_else(|| self.no_such_cluster(name))?;
        if record.phase != Phase::Provisioned {
            return Err(Error::new(Code::Busy, format!("{name} is only half made, or half deleted."))
                .remedy("If nothing is at work on it, create it again or delete it."));
        }
        Ok(record)
    }

    /// Returns the record of a cluster that follows a file, and that file.
    pub fn require_followed_file(&self, name: &str) -> Result<(Record, FollowedFile)> {
        let record = self.require_provisioned(name)?;
        let followed = self.store.lifecycle(&record.id)?.followed_file.ok_or_else(|| {
            Error::new(Code::NotFound, format!("{name} follows no file."))
                .remedy(format!("Run `skerry follow {name} -f FILE`."))
        })?;
        Ok((record, followed))
    }

    /// Fails for an unclaimed member of a ready pool. A member that anyone had used could not be claimed as fresh.
    pub fn refuse_unclaimed(&self, name: &str) -> Result<()> {
        let Some(record) = self.store.record(name)? else { return Ok(()) };
        match self.store.lifecycle(&record.id)?.unclaimed_in() {
            Some(pool) => Err(Error::new(
                Code::Blocked,
                format!("{name} is an unclaimed member of the ready pool {pool}."),
            )
            .remedy(format!("Run `skerry claim {pool}`."))),
            None => Ok(()),
        }
    }

    /// Returns the error for a name that has no record.
    pub fn no_such_cluster(&self, name: &str) -> Error {
        if let Some(kind_cluster) = self.kind_cluster(name) {
            return Error::new(
                Code::EngineUnsupported,
                format!("{name} was made by {}.", kind_cluster.made_by),
            )
            .remedy("Skerry can list it, export its kubeconfig and delete it, but no more.");
        }
        let records =
            self.store.records().or_log("reading the clusters to suggest a name").unwrap_or_default();
        let remedy = match nearest(name, records.iter().map(|record| record.cluster.name.as_str())) {
            Some(meant) => format!("Did you mean {meant}?"),
            None => "`skerry list` shows those that exist.".into(),
        };
        Error::new(Code::NotFound, format!("There is no cluster called {}.", quoted(name))).remedy(remedy)
    }

    /// Looks closely at a cluster, as a plan needs to.
    pub async fn inspect(&self, record: &Record, endpoint: &Endpoint) -> Result<Inspection> {
        self.require_own_identity(record, endpoint).await?;
        let spec = &record.cluster.spec;
        self.connections.provider_at(spec, endpoint)?.inspect(&record.target(&self.home), spec).await
    }

    /// Fails unless the cluster's connection answers, and still leads to where the cluster was made.
    pub async fn require_own_identity(&self, record: &Record, endpoint: &Endpoint) -> Result<()> {
        let answering = self.connections.provider_at(&record.cluster.spec, endpoint)?.place().await?;
        self.connections.require_same_identity(record, &answering)
    }

    /// Asks the cluster's provider, at the endpoint where the cluster was made, whether it is usable.
    pub async fn is_healthy(&self, record: &Record) -> Result<bool> {
        let spec = &record.cluster.spec;
        let provider = self.connections.provider_at(spec, &Endpoint::recorded(&record.place.endpoint))?;
        let observed = provider.observe(&record.target(&self.home)).await?;
        Ok(observed.is_some_and(|observed| status::health(spec, &observed).status.is_healthy()))
    }

    /// Returns the clusters in the connection's account that this home does not manage.
    pub async fn unmanaged_clusters(&self, connection: &str) -> Result<Vec<UnmanagedCluster>> {
        let known: Vec<_> = self.store.records()?.iter().map(|record| record.target(&self.home)).collect();
        require_managed(&*self.connections.provider_named(connection)?)?.unmanaged_clusters(&known).await
    }

    /// Describes a managed cluster, as it is now, as a Terraform configuration that imports it.
    pub async fn terraform(&self, name: &str) -> Result<String> {
        let record = self.require_provisioned(name)?;
        require_managed(&*self.connections.provider(&record.cluster.spec)?)?
            .terraform(&record.target(&self.home))
            .await
    }
}

/// Returns the part of a provider that only a managed service has, or fails.
pub fn require_managed(provider: &dyn Provider) -> Result<&dyn Managed> {
    provider.managed().ok_or_else(|| {
        Error::new(
            Code::EngineUnsupported,
            format!("That is for managed services, not for {}.", provider.title()),
        )
        .remedy("`skerry connection list` shows them.")
    })
}
