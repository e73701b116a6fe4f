//! A cluster's own spec, and the review that an editor shows of a change to it.

use serde::Serialize;
use skerry_core::draft::Draft;
use skerry_core::observed::NodeUsage;
use skerry_core::plan::Plan;
use skerry_core::spec::Cluster;
use skerry_core::{Code, Error, Problem, Result};
use specta::Type;

use crate::store::{Phase, Record};
use crate::{Engine, Request};

/// What an editor shows while a spec is being changed.
#[derive(Clone, Debug, Default, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// Absent if anything stands in the way.
    pub plan: Option<Plan>,
    pub problems: Vec<Problem>,
    /// What stands in the way besides the problems, such as a stopped engine.
    pub obstacle: Option<Error>,
    /// The memory of the nodes that state a size, now and with this spec.
    pub promised_bytes: [u64; 2],
}

impl From<Error> for Review {
    fn from(error: Error) -> Self {
        match error.problems.is_empty() {
            true => Self { obstacle: Some(error), ..Self::default() },
            false => Self { problems: error.problems, ..Self::default() },
        }
    }
}

impl Engine {
    pub async fn review(&self, request: &Request) -> Review {
        let plan = match self.plan(request).await {
            Ok(plan) => plan,
            Err(error) => return error.into(),
        };
        let now = self.spec(request.name()).map_or(0, |cluster| cluster.spec.promised_memory().0);
        let then = match request {
            Request::Create(source) | Request::Apply(source) => source.read().0.spec.promised_memory().0,
            _ => now,
        };
        Review { plan: Some(plan), promised_bytes: [now, then], ..Review::default() }
    }

    /// The spec that the cluster was last given.
    pub fn spec(&self, name: &str) -> Result<Cluster> {
        Ok(self.store.record(name)?.ok_or_else(|| self.no_such_cluster(name))?.cluster)
    }

    pub fn draft(&self, name: &str) -> Result<Draft> {
        Ok(Draft::from(&self.spec(name)?))
    }

    /// Takes about a second, over which processor use is measured.
    pub async fn usage(&self, name: &str) -> Result<Vec<NodeUsage>> {
        let record = self.made(name)?;
        self.provider(&record.cluster.spec)?.usage(&self.target_of(&record)).await
    }

    /// The record of a cluster that has been usable.
    pub(crate) fn made(&self, name: &str) -> Result<Record> {
        match self.store.record(name)?.ok_or_else(|| self.no_such_cluster(name))? {
            record if record.phase == Phase::Made => Ok(record),
            _ => Err(Error::new(Code::Busy, format!("{name} is only half made, or half deleted."))
                .remedy("If nothing is at work on it, create it again or delete it.")),
        }
    }
}
