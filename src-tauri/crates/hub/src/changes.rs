//! Writes an approved change into a cluster's resource, and follows the operator until it is done.

use std::time::Duration;

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::Patch;
use serde_json::json;
use skerry_core::error::LogError;
use skerry_core::lifecycle::operation::{OperationKind, OperationStatus};
use skerry_core::provider::{Progress, Step};
use skerry_core::{Code, Error, Result};
use skerry_crds::claim::ClusterClaim;
use skerry_crds::cluster::{ClusterResource, ClusterStatus, Operation};
use skerry_crds::conditions::SYNCED;
use skerry_crds::names::{
    APPROVE_ANNOTATION, CREATED_BY_ANNOTATION, EXPIRES_ANNOTATION, RECONCILE_ANNOTATION,
};
use tokio::time::Instant;

use crate::client::{Hub, Write, same_object};
use crate::listing::HubCluster;
use crate::progress::Relay;
use crate::review::{Proposal, edited};
use crate::watch::Watch;

/// How long the operator may take to begin.
const PICKUP_TIMEOUT: Duration = Duration::from_secs(180);
/// Each of the operator's steps has a deadline of its own, so this only ends the wait for one that has stopped.
const OPERATION_TIMEOUT: Duration = Duration::from_secs(2 * 3600);
const WRITE_ATTEMPTS: u32 = 5;

/// A change that has been written into a cluster's resource.
pub struct Submission {
    /// The cluster just after the write.
    pub cluster: HubCluster,
    expected: Expectation,
}

/// What tells the operator's answer to one write from what the status held before.
struct Expectation {
    digest: String,
    generation: Option<i64>,
    before: ClusterStatus,
}

/// What a status means for the one who waits.
#[derive(Debug, PartialEq)]
enum Verdict {
    /// The operator has not begun.
    Waiting,
    Running,
    /// The approved plan waits under this id.
    Approve(String),
    /// Another plan than the approved one waits.
    Stale,
    Ended(Result<()>),
}

impl Expectation {
    /// Returns the operation that has begun since the write.
    fn operation<'a>(&self, status: &'a ClusterStatus) -> Option<&'a Operation> {
        let is_newer = status.revision > self.before.revision;
        status
            .operation
            .as_ref()
            .filter(|operation| is_newer && Some(operation.generation) >= self.generation)
    }

    fn judge(&self, status: &ClusterStatus) -> Verdict {
        if let Some(operation) = self.operation(status) {
            match (operation.status, &operation.error) {
                (OperationStatus::Running, _) => return Verdict::Running,
                (OperationStatus::Succeeded, _) => return Verdict::Ended(Ok(())),
                // The operator was restarted, and takes the work up again.
                (OperationStatus::Interrupted, _) | (_, None) => {}
                (_, Some(error)) => return Verdict::Ended(Err(error.clone())),
            }
        }
        if status.observed_generation < self.generation {
            return Verdict::Waiting;
        }
        // Without a new generation, what the status held before says nothing about this write.
        let is_answer = self.before.observed_generation < self.generation;
        match (&status.plan, &status.error) {
            (Some(plan), _) if plan.digest == self.digest => Verdict::Approve(plan.id.clone()),
            (Some(_), _) if is_answer || status.plan != self.before.plan => Verdict::Stale,
            (_, Some(error)) if is_answer || status.error != self.before.error => {
                Verdict::Ended(Err(error.clone()))
            }
            _ if status.conditions.holds(SYNCED) && (is_answer || !self.before.conditions.holds(SYNCED)) => {
                Verdict::Ended(Ok(()))
            }
            _ => Verdict::Waiting,
        }
    }
}

impl Hub {
    /// Returns the step that comes before the operator's own.
    pub fn first_step() -> Step {
        Step::new("hub", "Hand over to the operator")
    }

    /// Creates or changes the cluster's resource. It fails if someone else has done so since the plan was made.
    pub async fn submit(&self, proposal: &Proposal) -> Result<Submission> {
        self.upload(proposal.files.as_deref()).await?;
        let mut attempts = 1;
        let written = loop {
            match Box::pin(self.write(proposal)).await {
                // The operator has written the status between the reading and the writing.
                Err(error) if error.code == Code::Busy && attempts < WRITE_ATTEMPTS => attempts += 1,
                written => break written?,
            }
        };
        if let Some(files) = &proposal.files {
            self.add_owner(&files.name_any(), &written).await?;
        }
        let expected = Expectation {
            digest: proposal.digest.clone(),
            generation: written.metadata.generation,
            before: written.status.clone().unwrap_or_default(),
        };
        let claim = proposal.base.as_ref().and_then(|base| base.claim.as_deref().cloned());
        Ok(Submission { cluster: self.read_cluster(written, claim), expected })
    }

    async fn write(&self, Proposal { base, wanted, .. }: &Proposal) -> Result<ClusterResource> {
        let current = self.get::<ClusterResource>(&wanted.cluster).await?;
        let version = |resource: &ClusterResource| (resource.uid(), resource.metadata.generation);
        if current.as_ref().map(version) != base.as_ref().map(|base| version(&base.resource)) {
            let message = format!("The plan is stale: someone else has changed {} since.", wanted.cluster);
            return Err(Error::new(Code::StalePlan, message)
                .remedy("Nothing was changed. Look at the new plan, and approve that."));
        }
        let mut resource = edited(current.as_ref(), wanted);
        let annotations = resource.annotations_mut();
        match &current {
            None => annotations.extend(self.user().await.map(|user| (CREATED_BY_ANNOTATION.into(), user))),
            Some(current) => {
                annotations.insert(RECONCILE_ANNOTATION.into(), Timestamp::now().to_string());
                // A new ttl replaces what was set by extending or keeping the cluster.
                if self.read_cluster(edited(None, wanted), None).cluster.spec.ttl
                    != self.read_cluster(current.clone(), None).cluster.spec.ttl
                {
                    resource.annotations_mut().remove(EXPIRES_ANNOTATION);
                }
            }
        }
        self.put(&resource, Write::Real).await
    }

    /// Approves the plan if it waits, and reports the operator's steps until it has been carried out.
    pub async fn follow(
        &self,
        proposal: &Proposal,
        submission: &Submission,
        progress: &dyn Progress,
    ) -> Result<()> {
        let Submission { cluster, expected } = submission;
        let name = &cluster.cluster.name;
        let mut relay = Relay::new(progress, &proposal.plan.warnings);
        relay.begin(&Self::first_step());
        let following = async {
            let mut watch = Watch::of(self, &*cluster.resource);
            let mut approved = None;
            let mut last_work = Instant::now();
            loop {
                let current = watch.next().await?.filter(|it| it.metadata.deletion_timestamp.is_none());
                let mut current = Box::new(current.ok_or_else(|| self.gone(name))?);
                let status = current.status.take().unwrap_or_default();
                if let Some(operation) = expected.operation(&status) {
                    relay.show(operation);
                }
                match expected.judge(&status) {
                    Verdict::Ended(outcome) => return outcome.map(|()| current),
                    Verdict::Running => last_work = Instant::now(),
                    Verdict::Approve(id) if approved.as_ref() != Some(&id) => {
                        let approval =
                            json!({"metadata": {"uid": cluster.id, "annotations": {APPROVE_ANNOTATION: id}}});
                        self.patch::<ClusterResource>(name, Patch::Merge(approval)).await?;
                        approved = Some(id);
                    }
                    Verdict::Stale => {
                        let message = format!("The plan is stale: the operator now has another for {name}.");
                        return Err(Error::new(Code::StalePlan, message).remedy(format!(
                            "That one waits on the hub. `skerry approve {name}` shows it."
                        )));
                    }
                    _ if last_work.elapsed() > PICKUP_TIMEOUT => return Err(self.unanswered(PICKUP_TIMEOUT)),
                    _ => {}
                }
            }
        };
        let done = progress.within(OPERATION_TIMEOUT, following).await?;
        relay.finish();
        self.own_files(&*done, &json!(done.spec)).await.or_log("releasing the files of an earlier spec");
        Ok(())
    }

    /// Deletes the cluster, with its claim if it has one, and waits until it is gone.
    pub async fn delete(&self, cluster: &HubCluster, progress: &dyn Progress) -> Result<()> {
        let mut relay = Relay::new(progress, &[]);
        relay.begin(&Self::first_step());
        if let Some(claim) = &cluster.claim {
            self.remove::<ClusterClaim>(&claim.name_any(), same_object(&**claim)).await?;
        }
        self.remove::<ClusterResource>(&cluster.cluster.name, same_object(&*cluster.resource)).await?;
        let earlier = cluster.resource.status.as_ref().and_then(|status| status.operation.as_ref());
        let waiting = async {
            let mut watch = Watch::of(self, &*cluster.resource);
            let since = Instant::now();
            while let Some(current) = watch.next().await? {
                let operation = current.status.and_then(|status| status.operation);
                match operation.filter(|operation| operation.kind == OperationKind::Delete) {
                    Some(operation) => {
                        relay.show(&operation);
                        if operation.status == OperationStatus::Failed
                            && Some(&operation) != earlier
                            && let Some(error) = operation.error
                        {
                            return Err(error);
                        }
                    }
                    None if since.elapsed() > PICKUP_TIMEOUT => return Err(self.unanswered(PICKUP_TIMEOUT)),
                    None => {}
                }
            }
            Ok(())
        };
        progress.within(OPERATION_TIMEOUT, waiting).await?;
        relay.finish();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use skerry_crds::plan::PlanStatus;

    use super::*;

    fn waiting(generation: i64, id: &str, digest: &str) -> ClusterStatus {
        let plan = PlanStatus { id: id.into(), digest: digest.into(), ..PlanStatus::default() };
        ClusterStatus { observed_generation: Some(generation), plan: Some(plan), ..ClusterStatus::default() }
    }

    fn expecting(generation: i64, before: ClusterStatus) -> Expectation {
        Expectation { digest: "mine".into(), generation: Some(generation), before }
    }

    #[test]
    fn only_the_plan_with_the_approved_digest_is_approved() {
        let expected = expecting(2, waiting(1, "a", "old"));
        assert_eq!(expected.judge(&waiting(1, "a", "mine")), Verdict::Waiting);
        assert_eq!(expected.judge(&waiting(2, "b", "mine")), Verdict::Approve("b".into()));
        assert_eq!(expected.judge(&waiting(2, "b", "other")), Verdict::Stale);
    }

    #[test]
    fn a_plan_that_waited_before_an_unchanged_spec_was_sent_is_no_answer() {
        let expected = expecting(1, waiting(1, "a", "old"));
        assert_eq!(expected.judge(&waiting(1, "a", "old")), Verdict::Waiting);
        assert_eq!(expected.judge(&waiting(1, "b", "other")), Verdict::Stale);
    }

    #[test]
    fn only_a_later_operation_ends_the_wait() {
        let ended = |revision: u32, status: &str| -> ClusterStatus {
            let operation = json!({"kind": "update", "status": status, "generation": 1, "digest": "mine",
                "startedAt": "2026-01-01T00:00:00Z", "actions": [], "error": Error::new(Code::Timeout, "Late.")});
            serde_json::from_value(
                json!({"observedGeneration": 1, "revision": revision, "operation": operation}),
            )
            .unwrap()
        };
        let expected = expecting(1, ended(3, "failed"));
        assert_eq!(expected.judge(&ended(3, "failed")), Verdict::Waiting);
        assert_eq!(expected.judge(&ended(4, "interrupted")), Verdict::Waiting);
        assert_eq!(
            expected.judge(&ended(4, "failed")),
            Verdict::Ended(Err(Error::new(Code::Timeout, "Late.")))
        );
        assert_eq!(expected.judge(&ended(4, "succeeded")), Verdict::Ended(Ok(())));
    }
}
