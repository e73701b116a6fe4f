//! From a request to a plan: validate, observe, plan. Nothing here changes anything.

use skerry_core::capabilities::{Capabilities, Place};
use skerry_core::diagnosis::Demand;
use skerry_core::draft::Draft;
use skerry_core::file::Source;
use skerry_core::observed::{Inspection, NodeState};
use skerry_core::plan::edit::{Situation, revival};
use skerry_core::plan::{self, Action, Change, Plan};
use skerry_core::release::Release;
use skerry_core::spec::Cluster;
use skerry_core::text::{listed, quoted};
use skerry_core::{Code, Error, Problem, Result, validate};

use crate::execution::Job;
use crate::operation::OperationKind;
use crate::store::{HistoryQuery, Phase, Record};
use crate::{Engine, Request, home};

/// A spec that has passed every check.
struct Checked {
    cluster: Cluster,
    capabilities: Capabilities,
    release: Option<Release>,
    found: Option<Inspection>,
}

impl Engine {
    pub async fn plan(&self, request: &Request) -> Result<Plan> {
        if !matches!(request, Request::Create(_)) && self.is_at_work(request.name()) {
            return Err(self.busy(request.name()));
        }
        Ok(self.prepare(request).await?.plan)
    }

    pub(crate) async fn prepare(&self, request: &Request) -> Result<Job> {
        match request {
            Request::Create(source) => self.plan_create(source).await.map_err(|error| source.locate(error)),
            Request::Apply(source) => self.plan_apply(source).await.map_err(|error| source.locate(error)),
            Request::Scale { name, pool, count } => {
                self.plan_apply(&self.scaled(name, pool, count)?.into()).await
            }
            Request::Start { name } => self.plan_power(name, OperationKind::Start).await,
            Request::Stop { name } => self.plan_power(name, OperationKind::Stop).await,
            Request::Delete { name, forget } => self.plan_delete(name, *forget).await,
        }
    }

    async fn plan_create(&self, source: &Source) -> Result<Job> {
        let (cluster, mut problems) = source.read();
        let mut remains = self.store.record(&cluster.name)?;
        if remains.take_if(|record| record.phase == Phase::Made || self.is_at_work(&cluster.name)).is_some() {
            problems.push(Problem::new(
                "metadata.name",
                format!("A cluster called {} already exists.", cluster.name),
                "Choose another name, or change or delete that cluster.",
            ));
        }
        let Checked { cluster, capabilities, release, .. } =
            self.check(cluster, problems, remains.as_ref()).await?;
        let clearing = remains.as_ref().map(|_| plan::clearing(&cluster.name));
        let actions = clearing.into_iter().chain([plan::creation(&cluster, release)]).collect();
        // With the name's last operation in it, an approval is not good again once the cluster is gone.
        let last = self.store.history(&HistoryQuery {
            cluster: Some(cluster.name.clone()),
            search: String::new(),
            limit: 1,
        })?;
        let mut plan = Plan::new(&cluster, &last.first().map(|operation| operation.id), actions);
        plan.warnings = self.forecast(&cluster, &capabilities, cluster.spec.node_count(), release).await?;
        let record = newborn(cluster, capabilities.place);
        plan.warnings.extend(self.doubt_merge(&record));
        Ok(Job { kind: OperationKind::Create, plan, record, previous: remains })
    }

    async fn plan_apply(&self, source: &Source) -> Result<Job> {
        let (cluster, problems) = source.read();
        let Some(record) = self.store.record(&cluster.name)?.filter(|record| record.phase == Phase::Made)
        else {
            return self.plan_create(source).await;
        };
        let Checked { mut cluster, capabilities, release, found } =
            self.check(cluster, problems, Some(&record)).await?;
        let (Some(release), Some(found)) = (release, found) else {
            let message = "The image's release cannot be known before it is downloaded, so its effect cannot be planned.";
            return Err(Error::invalid(vec![Problem::new(
                "spec.release",
                message,
                "State the release too.",
            )]));
        };
        cluster.spec.release = Some(release);
        let host = capabilities.largest_node;
        let outline =
            Situation { recorded: &record.cluster, wanted: &cluster, release, found: &found, host }.outline();
        if !outline.problems.is_empty() {
            return Err(Error::invalid(outline.problems));
        }

        let mut plan = Plan::new(&cluster, &(&record.id, record.revision), outline.actions);
        let is_replacement = plan.actions.iter().any(|action| action.change == Change::Create);
        let added =
            |action: &Action| if let Change::AddNodes { count, .. } = action.change { count } else { 0 };
        let new_nodes = match is_replacement {
            true => cluster
                .spec
                .node_count()
                .saturating_sub(found.nodes.iter().filter(|node| is_up(node.state)).count() as u32),
            false => plan.actions.iter().map(added).sum(),
        };
        plan.warnings = outline.warnings;
        if !plan.actions.is_empty() {
            plan.warnings.extend(self.forecast(&cluster, &capabilities, new_nodes, Some(release)).await?);
        }
        let next = match is_replacement {
            true => newborn(cluster, capabilities.place),
            false => Record { cluster, revision: record.revision + 1, ..record.clone() },
        };
        Ok(Job { kind: OperationKind::Update, plan, record: next, previous: Some(record) })
    }

    /// Adds what the provider finds to `problems`, and fails with all of them at once.
    async fn check(
        &self,
        cluster: Cluster,
        mut problems: Vec<Problem>,
        record: Option<&Record>,
    ) -> Result<Checked> {
        let target = self.target(&record.map_or_else(home::new_id, |record| record.id.clone()), &cluster);
        let asking = async {
            let provider = self.provider(&cluster.spec)?;
            let capabilities = provider.capabilities().await?;
            if let Some(record) = record {
                self.require_own_place(record).await?;
            }
            let found = match record.filter(|record| record.phase == Phase::Made) {
                Some(Record { cluster: recorded, .. }) => {
                    Some(self.provider(&recorded.spec)?.inspect(&target, &recorded.spec).await?)
                }
                None => None,
            };
            Ok::<_, Error>((capabilities, provider.vet(&target, found.as_ref()).await?, found))
        };
        let (mut capabilities, vetting, found) = match asking.await {
            Ok(answers) => answers,
            // The user can mend the spec while the connection is down.
            Err(error) if !problems.is_empty() || !error.problems.is_empty() => {
                return Err(Error::invalid([problems, error.problems].concat()));
            }
            Err(error) => return Err(error),
        };
        capabilities.allow(found.as_ref().map(|found| found.release));
        for problem in validate::problems(&cluster.spec, &capabilities).into_iter().chain(vetting.problems) {
            if problems.iter().all(|known| known.field != problem.field) {
                problems.push(problem);
            }
        }
        match problems.is_empty() {
            true => Ok(Checked { cluster, capabilities, release: vetting.release, found }),
            false => Err(Error::invalid(problems)),
        }
    }

    /// The warnings for a spec that starts `new_nodes`. Fails if the host cannot hold them.
    async fn forecast(
        &self,
        cluster: &Cluster,
        capabilities: &Capabilities,
        new_nodes: u32,
        release: Option<Release>,
    ) -> Result<Vec<String>> {
        let mut warnings = validate::warnings(&cluster.spec, capabilities);
        if new_nodes > 0 {
            let diagnosis = self.provider(&cluster.spec)?.diagnose(Demand { new_nodes, release }).await;
            diagnosis.blocker().map_or(Ok(()), Err)?;
            warnings.extend(diagnosis.warnings());
        }
        Ok(warnings)
    }

    fn scaled(&self, name: &str, pool: &str, count: &str) -> Result<Draft> {
        let mut draft = Draft::from(&self.made(name)?.cluster);
        let Some(index) = draft.node_pools.iter().position(|known| known.name == pool) else {
            let remedy = match draft.node_pools.is_empty() {
                true => {
                    format!("It has none. Add one to the output of `skerry spec {name}`, and apply that.")
                }
                false => {
                    format!("Its pools are {}.", listed(draft.node_pools.iter().map(|known| &known.name)))
                }
            };
            return Err(Error::new(Code::NotFound, format!("{name} has no pool called {}.", quoted(pool)))
                .remedy(remedy));
        };
        // In a spec an empty count means one, which an unset shell variable should not.
        draft.node_pools[index].count = if count.trim().is_empty() { "?".into() } else { count.into() };
        Ok(draft)
    }

    async fn plan_power(&self, name: &str, kind: OperationKind) -> Result<Job> {
        let record = self.made(name)?;
        let found = self.inspect(&record).await?;
        let action = match kind {
            OperationKind::Stop => {
                found.nodes.iter().any(|node| is_up(node.state)).then(|| plan::stopping(name))
            }
            _ if found.control_plane().is_none() => {
                return Err(Error::new(
                    Code::NotFound,
                    format!("The control plane of {name} was removed, with its data."),
                )
                .remedy("Apply its spec to make it anew, or delete it."));
            }
            _ => revival(&found, &found.nodes.iter().collect::<Vec<_>>()),
        };
        let plan = Plan::new(&record.cluster, &(&record.id, record.revision), action.into_iter().collect());
        Ok(Job { kind, plan, record: Record { revision: record.revision + 1, ..record }, previous: None })
    }

    pub(crate) async fn inspect(&self, record: &Record) -> Result<Inspection> {
        self.require_own_place(record).await?;
        self.provider(&record.cluster.spec)?.inspect(&self.target_of(record), &record.cluster.spec).await
    }

    async fn require_own_place(&self, record: &Record) -> Result<()> {
        require_place(record, &self.provider(&record.cluster.spec)?.survey(&[]).await?.place)
    }

    async fn plan_delete(&self, name: &str, forget: bool) -> Result<Job> {
        let record = match self.store.record(name)? {
            Some(record) => record,
            None => self.unrecorded(name).await?.ok_or_else(|| self.no_such_cluster(name))?,
        };
        let action = match self.require_own_place(&record).await {
            Ok(()) => plan::deletion(name),
            Err(_) if forget => plan::forgetting(name),
            Err(mut error) => {
                let hint = format!(" If that engine is gone for good, run `skerry delete {name} --forget`.");
                error.remedy.get_or_insert_default().push_str(&hint);
                return Err(error);
            }
        };
        let plan = Plan::new(&record.cluster, &(&record.id, record.revision), vec![action]);
        Ok(Job { kind: OperationKind::Delete, plan, record, previous: None })
    }

    /// Stands in for the record of a cluster that has lost its own.
    async fn unrecorded(&self, name: &str) -> Result<Option<Record>> {
        let cluster = Cluster { name: name.into(), ..Cluster::default() };
        let Ok(survey) = self.provider(&cluster.spec)?.survey(&[]).await else { return Ok(None) };
        let found = survey.clusters.into_iter().find(|observed| observed.name == name);
        Ok(found.map(|observed| Record { id: observed.id, ..newborn(cluster, survey.place) }))
    }
}

fn is_up(state: NodeState) -> bool {
    matches!(state, NodeState::Ready | NodeState::NotReady)
}

fn newborn(cluster: Cluster, place: Place) -> Record {
    Record {
        id: home::new_id(),
        cluster,
        revision: 1,
        phase: Phase::Creating,
        place,
        created_at: crate::now(),
    }
}

/// Another engine knows nothing of the cluster, which must not be taken for its being gone.
pub(crate) fn require_place(record: &Record, answering: &Place) -> Result<()> {
    if record.place.id == answering.id {
        return Ok(());
    }
    let message = format!(
        "{} was made on the engine at {}, but a different engine answers at {}.",
        record.cluster.name, record.place.endpoint, answering.endpoint,
    );
    Err(Error::new(Code::EngineUnavailable, message).remedy("Switch the Docker context or DOCKER_HOST back."))
}
