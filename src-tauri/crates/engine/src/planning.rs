//! From a draft to a plan: validate, observe, plan. Nothing here changes anything.

use serde::Serialize;
use skerry_core::capabilities::Capabilities;
use skerry_core::diagnosis::{Demand, Finding};
use skerry_core::draft::Draft;
use skerry_core::plan::{self, Impact, Plan};
use skerry_core::spec::Cluster;
use skerry_core::{Code, Error, Problem, Result, validate};
use specta::Type;

use crate::execution::Job;
use crate::operation::OperationKind;
use crate::store::{Phase, Record};
use crate::{Engine, home};

/// What a form shows while it is being filled in.
#[derive(Clone, Debug, Default, Serialize, Type)]
pub struct Review {
    /// Absent if anything stands in the way.
    pub plan: Option<Plan>,
    pub problems: Vec<Problem>,
    /// What stands in the way besides the problems, such as a stopped engine.
    pub obstacle: Option<Error>,
    pub findings: Vec<Finding>,
}

impl Review {
    fn of(planned: Result<Job>, findings: Vec<Finding>) -> Self {
        match planned {
            Ok(job) => Self { plan: Some(job.plan), findings, ..Self::default() },
            Err(error) if error.problems.is_empty() => {
                Self { obstacle: Some(error), findings, ..Self::default() }
            }
            Err(error) => Self { problems: error.problems, findings, ..Self::default() },
        }
    }
}

impl Engine {
    pub async fn review_create(&self, draft: &Draft) -> Review {
        let mut findings = Vec::new();
        let planned = self.plan_create(draft, &mut findings).await;
        Review::of(planned, findings)
    }

    pub(crate) async fn plan_create(&self, draft: &Draft, findings: &mut Vec<Finding>) -> Result<Job> {
        let (cluster, mut problems) = draft.read();
        let mut remains = self.store.record(&cluster.name)?;
        if remains.take_if(|record| record.phase == Phase::Made || self.is_at_work(&cluster.name)).is_some() {
            problems.push(Problem::new(
                "metadata.name",
                format!("A cluster called {} already exists.", cluster.name),
                "Choose another name, or delete that cluster first.",
            ));
        }
        let id = remains.as_ref().map_or_else(home::new_id, |record| record.id.clone());
        let (capabilities, release) = self.check(&id, &cluster, problems).await?;
        let provider = self.provider(&cluster.spec)?;
        let diagnosis = provider.diagnose(Demand { new_nodes: cluster.spec.node_count(), release }).await;
        findings.clone_from(&diagnosis.findings);
        if let Some(blocker) = diagnosis.blocker() {
            return Err(blocker);
        }

        let mut actions = vec![plan::creation(&cluster, release)];
        if let Some(record) = &remains {
            require_place(record, &capabilities.place)?;
            let summary = format!("Remove what is left of the last {}", cluster.name);
            actions.insert(
                0,
                plan::Action { summary, details: Vec::new(), impact: Impact::InPlace, ..plan::deletion("") },
            );
        }
        let mut plan = Plan::new(&cluster, &remains.as_ref().map(|record| &record.id), actions);
        plan.warnings = validate::warnings(&cluster.spec, &capabilities);
        plan.warnings.extend(diagnosis.warnings());
        let record = Record {
            id: home::new_id(),
            cluster,
            revision: 1,
            phase: Phase::Creating,
            place: capabilities.place,
            created_at: crate::now(),
        };
        Ok(Job { kind: OperationKind::Create, plan, record, replaced: remains })
    }

    /// Adds what the provider finds to `problems`, and fails with all of them at once.
    pub(crate) async fn check(
        &self,
        id: &str,
        cluster: &Cluster,
        mut problems: Vec<Problem>,
    ) -> Result<(Capabilities, Option<skerry_core::release::Release>)> {
        let asking = async {
            let provider = self.provider(&cluster.spec)?;
            let target = self.target(id, cluster);
            tokio::try_join!(provider.capabilities(), provider.vet(&target))
        };
        let (capabilities, vetting) = match asking.await {
            Ok(answers) => answers,
            // The user can mend the spec while the connection is down.
            Err(error) if !problems.is_empty() || !error.problems.is_empty() => {
                return Err(Error::invalid([problems, error.problems].concat()));
            }
            Err(error) => return Err(error),
        };
        for problem in validate::problems(&cluster.spec, &capabilities).into_iter().chain(vetting.problems) {
            if problems.iter().all(|known| known.field != problem.field) {
                problems.push(problem);
            }
        }
        match problems.is_empty() {
            true => Ok((capabilities, vetting.release)),
            false => Err(Error::invalid(problems)),
        }
    }

    /// With `forget`, only the record goes, for an engine that will never answer again.
    pub(crate) async fn plan_delete(&self, name: &str, forget: bool) -> Result<Job> {
        let record = match self.store.record(name)? {
            Some(record) => record,
            None => self.unrecorded(name).await?.ok_or_else(|| self.no_such_cluster(name))?,
        };
        let answering =
            async { require_place(&record, &self.provider(&record.cluster.spec)?.survey(&[]).await?.place) };
        let action = match answering.await {
            Ok(()) => plan::deletion(name),
            Err(_) if forget => plan::forgetting(name),
            Err(mut error) => {
                let hint = format!(" If that engine is gone for good, run `skerry delete {name} --forget`.");
                error.remedy.get_or_insert_default().push_str(&hint);
                return Err(error);
            }
        };
        let plan = Plan::new(&record.cluster, &(&record.id, record.revision), vec![action]);
        Ok(Job { kind: OperationKind::Delete, plan, record, replaced: None })
    }

    /// Stands in for the record of a cluster that has lost its own.
    async fn unrecorded(&self, name: &str) -> Result<Option<Record>> {
        let cluster = Cluster { name: name.into(), ..Cluster::default() };
        let Ok(survey) = self.provider(&cluster.spec)?.survey(&[]).await else { return Ok(None) };
        let found = survey.clusters.into_iter().find(|observed| observed.name == name);
        let (place, created_at) = (survey.place, crate::now());
        Ok(found.map(|observed| Record {
            id: observed.id,
            cluster,
            revision: 1,
            phase: Phase::Made,
            place,
            created_at,
        }))
    }
}

/// Another engine knows nothing of the cluster, which must not be taken for its being gone.
pub(crate) fn require_place(record: &Record, answering: &skerry_core::capabilities::Place) -> Result<()> {
    if record.place.id == answering.id {
        return Ok(());
    }
    let message = format!(
        "{} was made on the engine at {}, but a different engine answers at {}.",
        record.cluster.name, record.place.endpoint, answering.endpoint,
    );
    Err(Error::new(Code::EngineUnavailable, message).remedy("Switch the Docker context or DOCKER_HOST back."))
}
