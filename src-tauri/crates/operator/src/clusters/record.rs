//! What the operator remembers of a cluster, read from its status and its files.

use std::sync::Arc;

use kube::ResourceExt;
use skerry_core::Result;
use skerry_core::lifecycle::operation::{OperationKind, OperationStatus};
use skerry_core::provider::{IssuedCredentials, Provider, Renewal, Target};
use skerry_core::spec::Cluster;
use skerry_core::spec::draft::Draft;
use skerry_core::spec::file::{self, SpecSource};
use skerry_crds::cluster::{ClusterResource, ClusterStatus};
use skerry_crds::conditions::now;
use skerry_files::ClusterFile;

use super::state::State;

/// One cluster, which need not exist yet.
pub struct Record {
    /// The uid of its resource, which is its id at every provider.
    pub uid: Option<String>,
    pub state: Arc<State>,
    /// The spec that it was last given.
    pub applied: Option<Cluster>,
    pub is_provisioned: bool,
    /// Whether its add-ons have once been installed too.
    pub is_completed: bool,
    /// Whether it was stopped because its spec said so, and has not been started since.
    pub was_stopped: bool,
    pub revision: u32,
}

impl Record {
    /// Returns the record of a cluster that has no resource.
    pub fn absent(state: Arc<State>) -> Self {
        Self {
            uid: None,
            state,
            applied: None,
            is_provisioned: false,
            is_completed: false,
            was_stopped: false,
            revision: 0,
        }
    }

    pub fn of(resource: &ClusterResource, state: Arc<State>) -> Result<Self> {
        let Some(status) = &resource.status else {
            return Ok(Self { uid: resource.uid(), ..Self::absent(state) });
        };
        let was_stopped = status.operation.as_ref().is_some_and(|last| match last.kind {
            OperationKind::Stop => true,
            OperationKind::Start => last.status != OperationStatus::Succeeded,
            _ => false,
        });
        Ok(Self {
            uid: resource.uid(),
            state,
            applied: applied(status)?,
            is_provisioned: status.provisioned,
            is_completed: status.completed,
            was_stopped,
            revision: status.revision,
        })
    }

    /// Returns the applied spec, if its nodes have once been usable.
    pub fn provisioned(&self) -> Option<&Cluster> {
        self.applied.as_ref().filter(|_| self.is_provisioned)
    }

    /// Returns what a provider is told of the cluster with this spec.
    pub fn target(&self, cluster: &Cluster) -> Target {
        let id = self.uid.clone().unwrap_or_else(|| "none".into());
        Target { id, cluster: cluster.clone(), folder: self.state.files.folder().into() }
    }

    /// Returns the text of the cluster's kubeconfig. A service is asked only when the one that it gave is due.
    pub async fn kubeconfig(&self, provider: &dyn Provider, cluster: &Cluster) -> Result<String> {
        let (files, now) = (&self.state.files, now().as_second());
        let stored: Option<IssuedCredentials> = files.read_json_if_valid(ClusterFile::IssuedCredentials);
        let issued = match stored.filter(|issued| !issued.is_due(now)) {
            Some(issued) => issued,
            None => {
                let target = self.target(cluster);
                let issued = IssuedCredentials::fetch(provider, &target, Renewal::IfExpiring, now).await?;
                if provider.managed().is_some() {
                    files.write_json(ClusterFile::IssuedCredentials, &issued)?;
                }
                issued
            }
        };
        // The namespace's users choose the service's address, and can write the stored copy.
        skerry_kubernetes::check_kubeconfig(&issued.kubeconfig.text)?;
        Ok(issued.kubeconfig.text)
    }
}

/// Returns the spec that a cluster was last given.
pub fn applied(status: &ClusterStatus) -> Result<Option<Cluster>> {
    status.applied_spec.as_deref().map(|text| Ok(SpecSource::parse(text)?.read().0)).transpose()
}

/// Returns a spec as `status.appliedSpec` holds it.
pub fn spec_text(cluster: &Cluster) -> String {
    file::write(&Draft::from(cluster))
}
