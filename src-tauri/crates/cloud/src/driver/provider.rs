//! The driver's implementations of `Provider` and `Managed`.

use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::BoxStream;
use skerry_core::provider::{
    Capabilities, Change, Demand, Diagnosis, Inspection, Kubeconfig, Managed, ManagedStatus, NodeUsage,
    Observed, Offer, PreflightResult, Progress, Provider, ProviderIdentity, ServiceState, Step, Survey,
    Target, UnmanagedCluster,
};
use skerry_core::spec::values::names::{MAX_CLUSTER_NAME_LENGTH, slug};
use skerry_core::spec::{Cluster, Field, Spec};
use skerry_core::{Code, Error, Problem, Result};

use super::Driver;
use super::journal::Journal;
use super::lookup::{HOME_LABEL, ID_LABEL, Lookup};
use super::reconciler::Reconciler;
use super::steps::{DEFAULT_STEP_TIMEOUT, StepAction};
use crate::service::ManagedService;

const RENEWAL_TIMEOUT: Duration = Duration::from_secs(120);

impl<S: ManagedService> Driver<S> {
    async fn run_step(
        &self,
        target: &Target,
        action: &StepAction<'_>,
        progress: &dyn Progress,
    ) -> Result<()> {
        let reconciler = Reconciler { driver: self, target, progress: Some(progress) };
        match action {
            StepAction::Create => reconciler.create().await?,
            StepAction::Delete => reconciler.delete().await?,
            StepAction::Adopt { handle, desired } => {
                self.save_handle(target, handle).await?;
                reconciler.reconcile(handle, desired).await?;
            }
            StepAction::Reconcile(desired) => {
                let handle = self.require(target).await?.handle;
                reconciler.reconcile(&handle, desired).await?;
            }
            StepAction::Wait => {
                let handle = self.require(target).await?.handle;
                reconciler.wait_until_idle(&handle).await?;
            }
        }
        progress.advance("", None);
        Ok(())
    }

    /// Tells the user that the service does not stop when Skerry stops waiting for it.
    fn with_interruption_remedy(error: Error, action: &StepAction) -> Error {
        let goes_on = format!("{} goes on with what it has begun.", S::TITLE);
        match error.code {
            Code::Timeout => error.remedy(format!("{goes_on} The spec's timeouts can allow more time.")),
            Code::Cancelled if !matches!(action, StepAction::Create) => error.remedy(goes_on),
            _ => error,
        }
    }

    /// Returns whether the spec needs a cluster under a handle that the target does not have yet.
    fn needs_new_handle(&self, target: &Target, spec: &Spec, existing: Option<&ManagedStatus>) -> bool {
        let handle =
            |spec: &Spec| self.service.handle_for(&Cluster { spec: spec.clone(), ..target.cluster.clone() });
        existing.is_none_or(|status| handle(&status.spec) != handle(spec))
    }
}

fn observed(id: &str, name: &str, version: Option<String>, status: ManagedStatus) -> Observed {
    Observed { id: id.into(), name: name.into(), version, managed: Some(status), ..Observed::default() }
}

/// Returns the status of an inspected cluster, unless it is gone.
fn status_unless_gone(existing: Option<&Inspection>) -> Option<&ManagedStatus> {
    existing?.managed.as_ref().filter(|status| status.state != ServiceState::Gone)
}

#[async_trait]
impl<S: ManagedService> Provider for Driver<S> {
    fn title(&self) -> &'static str {
        S::TITLE
    }

    fn managed(&self) -> Option<&dyn Managed> {
        Some(self)
    }

    async fn place(&self) -> Result<ProviderIdentity> {
        Ok(self.service.place())
    }

    async fn capabilities(&self, spec: &Spec, existing: Option<&Inspection>) -> Result<Capabilities> {
        let mut capabilities = self.service.capabilities(spec, status_unless_gone(existing)).await?;
        let timeouts = [Field::CreateTimeout, Field::UpdateTimeout, Field::DeleteTimeout];
        let default_minutes = DEFAULT_STEP_TIMEOUT.as_secs() / 60;
        capabilities.fields.extend(timeouts.map(|field| Offer::new(field, format!("{default_minutes}m"))));
        Ok(Capabilities { place: self.service.place(), ..capabilities })
    }

    /// Finds nothing, since the service has the resources, and tells of its quotas only when they are exceeded.
    async fn diagnose(&self, _: Demand) -> Diagnosis {
        Diagnosis::default()
    }

    async fn preflight(&self, target: &Target, existing: Option<&Inspection>) -> Result<PreflightResult> {
        let existing = status_unless_gone(existing);
        let mut result = self.service.vet(&target.cluster, existing).await?;
        for key in target.cluster.labels.keys() {
            if [ID_LABEL, HOME_LABEL].contains(&key.to_lowercase().as_str()) {
                let message = format!("The label {key} is set by Skerry.");
                result.problems.push(Problem::new("metadata.labels", message, "Use a key of your own."));
            }
        }
        if let Some(spec) = &result.completed
            && result.problems.is_empty()
            && self.needs_new_handle(target, spec, existing)
            && self.is_name_taken(target, spec).await?
        {
            result.problems.extend(self.name_taken_error(&target.cluster.name).problems);
        }
        Ok(result)
    }

    async fn survey(&self, known: &[Target]) -> Result<Survey> {
        let listed = self.service.list().await?;
        let mut clusters = Vec::new();
        for target in known {
            let lookup = match listed
                .iter()
                .find(|remote| remote.has_id_of(target) && remote.is_recorded_as(target))
            {
                Some(remote) => Lookup::Found(remote.clone().into()),
                None if Journal::read(target).handle.is_none() => continue,
                None => self.look_up(target).await?,
            };
            let (version, status) = match lookup {
                Lookup::Found(remote) => {
                    let remote = self.with_recorded_counts(*remote, &target.cluster.spec);
                    (remote.version, remote.standing)
                }
                Lookup::Hidden(reason) => {
                    (None, ManagedStatus { state: ServiceState::Hidden(reason), ..ManagedStatus::default() })
                }
                Lookup::Absent => continue,
            };
            clusters.push(observed(&target.id, &target.cluster.name, version, status));
        }
        // These clusters are this home's, but have lost their records.
        for remote in listed.iter().filter(|remote| remote.label(HOME_LABEL) == Some(&self.home)) {
            if let Some(id) = remote.label(ID_LABEL).filter(|id| known.iter().all(|target| target.id != *id))
            {
                let name = slug(&remote.name, MAX_CLUSTER_NAME_LENGTH);
                clusters.push(observed(id, &name, remote.version.clone(), remote.standing.clone()));
            }
        }
        Ok(Survey { place: self.service.place(), clusters })
    }

    async fn inspect(&self, target: &Target, recorded: &Spec) -> Result<Inspection> {
        let mut target = target.clone();
        target.cluster.spec = recorded.clone();
        let status = match self.look_up(&target).await? {
            Lookup::Found(remote) => {
                let remote = self.with_recorded_counts(*remote, recorded);
                ManagedStatus { upgrades: self.service.upgrades(&remote).await?, ..remote.standing }
            }
            Lookup::Hidden(reason) => return Err(self.hidden_error(&target, reason)),
            Lookup::Absent => ManagedStatus::default(),
        };
        let release = status.spec.release.or(recorded.release).unwrap_or_default();
        Ok(Inspection { name: target.cluster.name, release, managed: Some(status), ..Inspection::default() })
    }

    async fn usage(&self, target: &Target) -> Result<Vec<NodeUsage>> {
        let message = format!("{} does not tell what the nodes of {} use.", S::TITLE, target.cluster.name);
        Err(Error::new(Code::EngineUnsupported, message).remedy("Try `kubectl top nodes`."))
    }

    /// Never yields, since no service announces its changes.
    async fn changes(&self) -> Result<BoxStream<'static, ()>> {
        Ok(futures::stream::pending().boxed())
    }

    fn planned_steps(&self, target: &Target, changes: &[Change]) -> Vec<Step> {
        changes.iter().filter_map(|change| self.step_for(target, change)).map(|(step, _)| step).collect()
    }

    async fn prepare(&self, _: &Target, _: &dyn Progress) -> Result<()> {
        Ok(())
    }

    async fn perform(&self, target: &Target, changes: &[Change], progress: &dyn Progress) -> Result<()> {
        for change in changes {
            let Some((step, action)) = self.step_for(target, change) else { continue };
            progress
                .step(step, action.timeout(target), self.run_step(target, &action, progress))
                .await
                .map_err(|error| Self::with_interruption_remedy(error, &action))?;
        }
        Ok(())
    }

    async fn explain(&self, _: &Target, _: &dyn Progress) -> Vec<String> {
        Vec::new()
    }

    fn context_name(&self, cluster: &str) -> String {
        format!("{}-{cluster}", S::NAME)
    }

    async fn kubeconfig(&self, target: &Target) -> Result<Kubeconfig> {
        if let Some(kubeconfig) = self.service.kubeconfig(&self.require(target).await?).await? {
            return Ok(kubeconfig);
        }
        self.renew(target).await?;
        let issued = self.service.kubeconfig(&self.require(target).await?).await?;
        issued.ok_or_else(|| {
            let message = format!("{} has issued no kubeconfig for {}.", S::TITLE, target.cluster.name);
            Error::new(Code::EngineUnavailable, message).remedy("Try again in a while.")
        })
    }
}

#[async_trait]
impl<S: ManagedService> Managed for Driver<S> {
    fn can_stop(&self) -> bool {
        S::CAN_STOP
    }

    fn billing(&self, spec: &Spec, is_stopped: bool) -> String {
        self.service.billing(spec, is_stopped)
    }

    fn remains(&self) -> Option<&'static str> {
        S::REMAINS
    }

    async fn unmanaged_clusters(&self, known: &[Target]) -> Result<Vec<UnmanagedCluster>> {
        self.list_unmanaged(known).await
    }

    async fn renew(&self, target: &Target) -> Result<()> {
        let Some(request) = self.service.renewal(&self.require(target).await?.handle) else { return Ok(()) };
        let reconciler = Reconciler { driver: self, target, progress: None };
        tokio::time::timeout(RENEWAL_TIMEOUT, reconciler.send_until_done(&request)).await.unwrap_or_else(
            |_| {
                let message =
                    format!("{} did not renew the kubeconfig of {} in time.", S::TITLE, target.cluster.name);
                Err(Error::new(Code::Timeout, message).remedy("Try again in a while."))
            },
        )
    }

    fn has_terraform(&self) -> bool {
        S::HAS_TERRAFORM
    }

    async fn terraform(&self, target: &Target) -> Result<String> {
        self.service.terraform(&self.require(target).await?).ok_or_else(|| {
            Error::new(Code::EngineUnsupported, format!("Skerry writes no Terraform for {}.", S::TITLE))
                .remedy(format!("`skerry spec {}` prints its spec.", target.cluster.name))
        })
    }
}
