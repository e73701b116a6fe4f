//! Words a cluster's status, and writes it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use kube::api::PostParams;
use kube::{Api, ResourceExt};
use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::lifecycle::status::{self, Status};
use skerry_core::provider::{NodeState, Observed, Provider};
use skerry_core::spec::Spec;
use skerry_core::{Code, Error, Problem, Result};
use skerry_crds::cluster::{ClusterResource, ClusterStatus, reason};
use skerry_crds::conditions::Verdict;
use skerry_kubernetes::{KubeResult, has_status};

/// Holds the status that a reconciliation is working out, and writes it when it differs from the hub's.
pub struct StatusWriter {
    api: Api<ClusterResource>,
    status: Mutex<ClusterStatus>,
    /// The resource as the hub was last seen to have it.
    written: tokio::sync::Mutex<ClusterResource>,
}

impl StatusWriter {
    pub fn new(api: Api<ClusterResource>, resource: &ClusterResource) -> Self {
        Self {
            api,
            status: Mutex::new(resource.status.clone().unwrap_or_default()),
            written: resource.clone().into(),
        }
    }

    /// Returns the status, to read or change. The guard must be gone before the next `await`.
    pub fn get(&self) -> MutexGuard<'_, ClusterStatus> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes the status unless the resource has changed or gone since it was read, and returns whether the hub has it.
    /// An operation begins only after this, so it never rests on an outdated cache, nor runs in two replicas.
    pub async fn save_if_current(&self) -> Result<bool> {
        let mut written = self.written.lock().await;
        let status = Some(self.get().clone());
        if written.status == status {
            return Ok(true);
        }
        let next = ClusterResource { status, ..written.clone() };
        match self.api.replace_status(&next.name_any(), &PostParams::default(), &next).await {
            Ok(stored) => *written = ClusterResource { metadata: stored.metadata, ..next },
            Err(error) if has_status(&error, 409) || has_status(&error, 404) => return Ok(false),
            Err(error) => return Err(error).for_job("write the cluster's status"),
        }
        Ok(true)
    }

    /// Writes the status of a running operation, whatever has become of the spec meanwhile.
    pub async fn save(&self) -> Result<()> {
        while !self.save_if_current().await? {
            let mut written = self.written.lock().await;
            let latest =
                self.api.get_status(&written.name_any()).await.for_job("read the cluster's status")?;
            if latest.metadata.uid != written.metadata.uid {
                return Err(Error::new(
                    Code::NotFound,
                    "The cluster's resource has been replaced by another.",
                ));
            }
            *written = latest;
        }
        Ok(())
    }
}

/// Returns the reason of the conditions while an operation runs.
pub fn reason_during(kind: OperationKind) -> &'static str {
    match kind {
        OperationKind::Create => reason::CREATING,
        OperationKind::Start => reason::STARTING,
        OperationKind::Stop => reason::STOPPING,
        OperationKind::Delete => reason::DELETING,
        _ => reason::UPDATING,
    }
}

/// Says why a condition does not hold, with each field that is wrong.
pub fn verdict_of_error(error: &Error) -> Verdict {
    if error.problems.is_empty() {
        return Verdict::no(reason::FAILED, error.explanation());
    }
    let describe = |Problem { field, message, remedy, .. }: &Problem| format!("{field}: {message} {remedy}");
    Verdict::no(reason::INVALID_SPEC, error.problems.iter().map(describe).collect::<Vec<_>>().join("\n"))
}

/// Says why a new cluster is not Ready although its nodes are: whoever waits for it counts on its add-ons too.
pub fn unfinished_create(status: &ClusterStatus) -> Option<Verdict> {
    let error = status.operation.as_ref().and_then(|last| last.error.as_ref());
    let waiting = || Verdict::no(reason::CREATING, "Its add-ons are not all installed yet.");
    (!status.completed).then(|| error.map_or_else(waiting, verdict_of_error))
}

/// Writes what the provider sees into the status, and returns whether the cluster can be used.
pub fn note_observation(
    status: &mut ClusterStatus,
    provider: &dyn Provider,
    spec: &Spec,
    observed: Option<Observed>,
) -> Verdict {
    let exists =
        |observed: &Observed| observed.managed.is_some() || !observed.all_nodes_are(NodeState::Missing);
    let Some(observed) = observed.filter(exists) else {
        (status.nodes, status.ready_nodes, status.billing) = Default::default();
        return Verdict::no(reason::MISSING, "Its nodes have been removed by someone else.");
    };
    let health = status::health(spec, &observed);
    let ready = observed.nodes.iter().filter(|node| node.state == NodeState::Ready).count();
    let service = provider.managed().zip(observed.managed.as_ref());
    status.billing =
        service.map(|(managed, live)| managed.billing(&live.spec, health.status == Status::Stopped));
    status.ready_nodes = service.is_none().then(|| format!("{ready}/{}", spec.node_count()));
    status.version = observed.version.or(status.version.take());
    status.image = observed.image;
    status.nodes = observed.nodes;
    // The remedies are the desktop's, where a repair has to be asked for.
    let message = health.error.map(|error| error.message).unwrap_or_default();
    match health.status {
        Status::Ready => Verdict::yes(reason::USABLE, "The cluster can be used."),
        Status::Stopped => Verdict::no(reason::STOPPED, "The cluster is stopped, and keeps its data."),
        Status::WaitingForNetwork => Verdict::no(reason::WAITING_FOR_NETWORK, message),
        Status::Unreachable => Verdict::no(reason::UNREACHABLE, message),
        Status::Missing => Verdict::no(reason::MISSING, "The service no longer has it."),
        _ => Verdict::no(reason::DEGRADED, message),
    }
}
