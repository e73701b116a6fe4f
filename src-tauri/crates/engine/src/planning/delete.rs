//! Plans the deletion of a cluster.

use skerry_core::lifecycle::approval::Approval;
use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::plan::Plan;
use skerry_core::provider::{Change, Observed};
use skerry_core::spec::Cluster;
use skerry_core::{Code, Error, Result, plan};

use crate::connections::connector::Endpoint;
use crate::inventory::observation::SURVEY_TIMEOUT;
use crate::inventory::overview::name_of_unrecorded;
use crate::planning::Planner;
use crate::planning::job::Job;
use crate::state::store::clusters::Record;

/// What a deletion does if the cluster's connection does not answer.
#[derive(Clone, Copy, PartialEq)]
pub enum IfUnreachable {
    Fail,
    /// The record is dropped, and whatever is left of the cluster stays where it is.
    Forget,
}

impl IfUnreachable {
    pub fn from_flag(forget: bool) -> Self {
        if forget { Self::Forget } else { Self::Fail }
    }
}

impl Planner {
    pub async fn plan_delete(
        &self,
        name: &str,
        if_unreachable: IfUnreachable,
        endpoint: &Endpoint,
    ) -> Result<Job> {
        let record = match self.store.record(name)? {
            Some(record) => record,
            None => self.find_unrecorded(name).await?.ok_or_else(|| self.inventory.no_such_cluster(name))?,
        };
        if let Some(job) = Box::pin(self.plan_delete_on_hub(&record, if_unreachable)).await? {
            return Ok(job);
        }
        let reaching = if self.connections.is_known_to_be_managed(record.cluster.spec.connection()) {
            self.inventory.inspect(&record, endpoint).await.and(Ok(()))
        } else {
            self.inventory.require_own_identity(&record, endpoint).await
        };
        let action = match reaching {
            Ok(()) => plan::deletion(name),
            Err(_) if if_unreachable == IfUnreachable::Forget => plan::forgetting(name),
            Err(mut error) => {
                let hint = format!(" If that is not to be, run `skerry delete {name} --forget`.");
                error.remedy.get_or_insert_default().push_str(&hint);
                return Err(error);
            }
        };
        let mut plan = Plan::new(&record.cluster, &(&record.id, record.revision), vec![action]);
        let provider = self.connections.provider(&record.cluster.spec).ok();
        plan.warnings.extend(provider.and_then(|provider| provider.managed()?.remains()).map(String::from));
        Ok(Job::new(OperationKind::Delete, plan, record))
    }

    /// Returns the approval for a user who has confirmed the deletion of the cluster with that id.
    pub async fn approval_to_delete(&self, name: &str, id: &str, forget: bool) -> Result<Approval> {
        let Job { plan, record, .. } =
            self.plan_delete(name, IfUnreachable::from_flag(forget), &Endpoint::Current).await?;
        if record.id != id {
            let message =
                format!("{name} is no longer the cluster that you were asked about: it was made anew.");
            return Err(Error::new(Code::StalePlan, message).remedy("Nothing was deleted. Look at it first."));
        }
        Ok(Approval { plan: Some(plan.id), ..Approval::OF_DELETION })
    }

    /// Returns the approval for forgetting a cluster, which does not cover deleting it.
    pub async fn approval_to_forget(&self, name: &str) -> Result<Approval> {
        let Plan { id, actions, .. } =
            self.plan_delete(name, IfUnreachable::Forget, &Endpoint::Current).await?.plan;
        if actions.iter().any(|action| action.change != Change::Forget) {
            return Err(Error::new(Code::StalePlan, format!("{name} can be reached again."))
                .remedy("Delete it, or keep it."));
        }
        Ok(Approval { plan: Some(id), ..Approval::OF_DELETION })
    }

    /// Plans the deletion of the cluster with that id, if that is still requested.
    pub(super) async fn plan_garbage_collection(
        &self,
        name: &str,
        id: &str,
        endpoint: &Endpoint,
    ) -> Result<Job> {
        let is_same = self.store.record(name)?.is_some_and(|record| record.id == id);
        if !is_same || !self.store.lifecycle(id)?.deletion.is_requested {
            return Err(Error::new(Code::NotFound, format!("{name} is no longer due for deletion.")));
        }
        self.plan_delete(name, IfUnreachable::Fail, endpoint).await
    }

    /// Looks for a cluster that has no record, and returns one that stands in for it.
    async fn find_unrecorded(&self, name: &str) -> Result<Option<Record>> {
        let records = self.store.records()?;
        let is_meant = |observed: &Observed| {
            records.iter().all(|record| record.id != observed.id)
                && name_of_unrecorded(observed, &records) == name
        };
        for connection in self.inventory.connections_in_use(&records) {
            let cached =
                || Some(self.inventory.cached_observation_of_unrecorded(&connection, &records)?.survey);
            let Some(survey) = self
                .access
                .observe_and_sync(&connection, &Endpoint::Current, SURVEY_TIMEOUT)
                .await?
                .survey
                .ok()
                .or_else(cached)
            else {
                continue;
            };
            if let Some(observed) = survey.clusters.into_iter().find(is_meant) {
                let mut cluster = Cluster { name: name.into(), ..Cluster::default() };
                cluster.spec.connection = Some(connection);
                return Ok(Some(Record {
                    id: observed.id,
                    ..Record::new(cluster, survey.place, self.clock.rfc3339())
                }));
            }
        }
        Ok(None)
    }
}
