//! Has the operator of a hub plan a request. The engine only reads the spec, and packs the local files that it names.

use std::sync::Arc;

use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::plan::{self, Action, Change, Plan};
use skerry_core::provider::{Provider, ProviderIdentity};
use skerry_core::spec::file::SpecSource;
use skerry_core::spec::values::Seconds;
use skerry_core::spec::values::names::check_cluster_name;
use skerry_core::spec::{Cluster, Spec};
use skerry_core::text::listed;
use skerry_core::{Code, Error, Problem, Result};
use skerry_hub::{ConfigMap, Edit, Hub, HubCluster, Proposal};

use crate::inventory::hubs::record_of;
use crate::planning::Planner;
use crate::planning::apply::scaled;
use crate::planning::check::DesiredSpec;
use crate::planning::delete::IfUnreachable;
use crate::planning::job::{HubWork, Job};
use crate::planning::request::Request;
use crate::specs::followed::read_followed_spec;
use crate::state::store::clusters::Record;
use crate::state::store::operations::HistoryQuery;
use crate::support::blocking;

/// The lifetime of a run's cluster on a hub if nothing states one. It then goes although this computer is off.
pub const RUN_TTL: Seconds = Seconds(6 * 3600);

impl Planner {
    /// Plans a request for a cluster on a hub, but for its deletion. Returns `None` if it is about another cluster.
    pub(super) async fn plan_on_hub(&self, request: &Request) -> Result<Option<Job>> {
        let name = request.name();
        let followed;
        let source = match request {
            Request::Create(source) | Request::Provision(source, _) | Request::Apply(source) => source,
            Request::Follow { .. } => {
                followed = read_followed_spec(name, &self.inventory.require_followed_file(name)?.1.path)?;
                &followed
            }
            _ => return Box::pin(self.plan_for_recorded(request)).await,
        };
        Box::pin(self.plan_source(request, source)).await.map_err(|error| source.locate(error))
    }

    async fn plan_source(&self, request: &Request, source: &SpecSource) -> Result<Option<Job>> {
        let mut desired = DesiredSpec::read(source);
        let name = desired.cluster.name.clone();
        let connection = desired.cluster.spec.connection();
        let hub = self.connections.hub(connection);
        let record = self.store.record(&name)?;
        let status =
            record.as_ref().map(|record| self.store.lifecycle(&record.id)).transpose()?.and_then(|it| it.hub);
        let refuse = |message: String, remedy: String, mut problems: Vec<Problem>| {
            problems.push(Problem::new("metadata.name", message, remedy));
            Err(Error::invalid(problems))
        };
        // Elsewhere a cluster is moved by replacing it, but one on a hub may be a teammate's.
        if let Some(record) = &record
            && let other = record.cluster.spec.connection()
            && other != connection
            && (hub.is_some() || (status.is_some() && !self.inventory.is_unused_copy(record)?))
        {
            let message = format!("A cluster called {name} already exists on {other}.");
            let remedy = format!("Choose another name, or write `connection: {other}` to change that one.");
            return refuse(message, remedy, desired.problems);
        }
        let Some(hub) = hub else { return Ok(None) };
        if check_cluster_name(&name).is_err() {
            return Err(Error::invalid(desired.problems));
        } else if record.is_none()
            && let Some(other) = self.inventory.kind_cluster(&name)
        {
            let message = format!("{} already has a cluster called {name}.", other.made_by);
            return refuse(message, "Choose another name.".into(), desired.problems);
        }
        let looking = async {
            Ok((hub.place().await?, hub.cluster(status.as_ref().map_or(&name, |it| &it.name)).await?))
        };
        let (place, found) = looking.await.map_err(|error| with_problems(error, &desired.problems))?;
        if let Some(found) = &found {
            let records = self.store.records()?;
            let alias = records.iter().find(|record| record.id == found.id && record.cluster.name != name);
            let maker = found
                .status
                .created_by
                .as_ref()
                .map(|maker| format!(", made by {maker}"))
                .unwrap_or_default();
            let message = format!("A cluster called {name} already exists on {connection}{maker}.");
            if let Some(alias) = alias {
                return refuse(
                    message,
                    format!("Here it is called {}.", alias.cluster.name),
                    desired.problems,
                );
            } else if found.unclaimed_in().is_some()
                || matches!(request, Request::Create(_) | Request::Provision(..))
            {
                return refuse(message, "Choose another name.".into(), desired.problems);
            }
        }
        if matches!(request, Request::Provision(..)) {
            desired.cluster.spec.ttl.get_or_insert(RUN_TTL);
        }
        self.plan_spec(hub, place, found, desired).await.map(Some)
    }

    /// Plans a request that names a cluster, and has no spec of its own.
    async fn plan_for_recorded(&self, request: &Request) -> Result<Option<Job>> {
        let kind = match request {
            Request::Start { .. } => OperationKind::Start,
            Request::Stop { .. } => OperationKind::Stop,
            Request::Restore { .. }
            | Request::Accept { .. }
            | Request::Scale { .. }
            | Request::Approve { .. } => OperationKind::Update,
            _ => return Ok(None),
        };
        let name = request.name();
        let Some(record) = self.store.record(name)? else { return Ok(None) };
        let Some((hub, status)) = self.inventory.on_hub(&record)? else { return Ok(None) };
        let place = hub.place().await?;
        self.connections.require_same_identity(&record, &place)?;
        let found = hub.require_cluster(&status.name, &record.id).await?;
        let record = record_of(name, &found, &place, Some(&record));
        let job = match request {
            Request::Scale { pool, count, .. } => {
                self.plan_spec(hub, place, Some(found), scaled(record.cluster, pool, count)?).await?
            }
            Request::Accept { .. } => {
                return Err(Error::new(Code::EngineUnsupported, "A hub cannot take drift into a spec.")
                    .remedy(format!("Change the spec of {name} instead.")));
            }
            // The plan keeps the hub's id, so that the one which kubectl shows approves it here too.
            Request::Approve { .. } => {
                let proposal = Proposal::waiting(found).ok_or_else(|| nothing_waits(name))?;
                let plan = Plan { cluster: name.into(), ..proposal.plan.clone() };
                Job::on_hub(kind, plan, record, HubWork::Change(hub, proposal.into()))
            }
            _ => {
                let edit = Edit::Stopped(kind == OperationKind::Stop);
                let proposal = Box::pin(hub.review(&status.name, Some(found), edit)).await?;
                if kind == OperationKind::Start {
                    require_plain_start(&record.cluster, &proposal.plan)?;
                }
                self.job_for(kind, record, hub, proposal)?
            }
        };
        Ok(Some(job))
    }

    async fn plan_spec(
        &self,
        hub: Arc<Hub>,
        place: ProviderIdentity,
        found: Option<HubCluster>,
        DesiredSpec { cluster, mut problems, notes }: DesiredSpec,
    ) -> Result<Job> {
        let name = found.as_ref().map_or(&cluster.name, |found| &found.cluster.name).clone();
        let (spec, files) = pack_files(&name, &cluster.spec, &mut problems).await?;
        let kind = if found.is_some() { OperationKind::Update } else { OperationKind::Create };
        let wanted = Cluster { name: name.clone(), labels: cluster.labels.clone(), spec };
        let reviewed = Box::pin(hub.review(&name, found, Edit::Spec(&wanted, files.map(Box::new)))).await;
        let proposal = unless_problems(reviewed, &problems)?;
        let mut record = Record::new(cluster, place, self.clock.rfc3339());
        if let Some(base) = &proposal.base {
            record.id.clone_from(&base.id);
            record.phase = base.phase;
        }
        let merge_warning = self.access.merge_warning(&record).filter(|_| kind == OperationKind::Create);
        let mut job = self.job_for(kind, record, hub, proposal)?;
        job.plan.warnings.extend(notes.into_iter().chain(merge_warning));
        Ok(job)
    }

    fn job_for(&self, kind: OperationKind, record: Record, hub: Arc<Hub>, proposal: Proposal) -> Result<Job> {
        // The id depends on the name's last operation, so an approval is not good again once the cluster is gone.
        let last = self.store.history(&HistoryQuery::latest(&record.cluster.name, 1))?;
        let basis = (last.first().map(|operation| operation.id), proposal.basis());
        let Plan { id, cluster, .. } = Plan::new(&record.cluster, &basis, Vec::new());
        let plan = Plan { id, cluster, ..proposal.plan.clone() };
        Ok(Job::on_hub(kind, plan, record, HubWork::Change(hub, proposal.into())))
    }

    /// Returns the record with that name, unless it is a copy of a hub's. One that has never been used here gives up its
    /// name to a new cluster.
    pub(super) fn own_record(&self, name: &str) -> Result<Option<Record>> {
        let Some(record) = self.store.record(name)? else { return Ok(None) };
        Ok(self.store.lifecycle(&record.id)?.hub.is_none().then_some(record))
    }

    /// Plans the deletion of the cluster, if it is on a hub.
    pub(super) async fn plan_delete_on_hub(
        &self,
        record: &Record,
        if_unreachable: IfUnreachable,
    ) -> Result<Option<Job>> {
        let Some(status) = self.store.lifecycle(&record.id)?.hub else { return Ok(None) };
        let name = &record.cluster.name;
        let looking = async {
            let hub = self.connections.require_hub(record.cluster.spec.connection())?;
            self.connections.require_same_identity(record, &hub.place().await?)?;
            let found = hub.cluster(&status.name).await?.filter(|found| found.id == record.id);
            Ok::<_, Error>(found.map_or(HubWork::Forget, |found| HubWork::Delete(hub, found.into())))
        };
        let (action, work) = match looking.await {
            Ok(work) => (plan::deletion(name), work),
            Err(_) if if_unreachable == IfUnreachable::Forget => (plan::forgetting(name), HubWork::Forget),
            Err(error) => return Err(error),
        };
        let plan = Plan::new(&record.cluster, &(&record.id, record.revision), vec![action]);
        Ok(Some(Job::on_hub(OperationKind::Delete, plan, record.clone(), work)))
    }
}

/// Fails if a start would also carry out a change of the spec. Nobody is asked about a start, so it approves none.
fn require_plain_start(Cluster { name, spec, .. }: &Cluster, plan: &Plan) -> Result<()> {
    let is_plain = |action: &&Action| match action.change {
        Change::Start { .. } | Change::Repair { .. } | Change::Settle => true,
        Change::Addon { .. } | Change::Record => !spec.has_manual_approval(),
        _ => false,
    };
    let others: Vec<_> =
        plan.actions.iter().filter(|action| !is_plain(action)).map(|action| &action.summary).collect();
    if others.is_empty() {
        return Ok(());
    }
    Err(Error::new(
        Code::Blocked,
        format!("The spec of {name} has changed on the hub, so a start would also: {}.", listed(others)),
    )
    .remedy(format!("Review that with `skerry drift {name} --restore`.")))
}

pub fn nothing_waits(name: &str) -> Error {
    Error::new(Code::NotFound, format!("No change to {name} waits for approval."))
        .remedy(format!("`skerry show {name}` says how it is."))
}

/// Returns the spec with its local files replaced by a ConfigMap, and that. What is wrong with them goes to `problems`.
pub(super) async fn pack_files(
    owner: &str,
    spec: &Spec,
    problems: &mut Vec<Problem>,
) -> Result<(Spec, Option<ConfigMap>)> {
    let owner = owner.to_owned();
    let mut packed = spec.clone();
    let packing = blocking(move || {
        let bundle = skerry_addons::bundle(&owner, &mut packed)?;
        Ok((packed, bundle.map(|bundle| bundle.config_map())))
    });
    match packing.await {
        Err(error) if !error.problems.is_empty() => {
            problems.extend(error.problems);
            Ok((Spec { addons: Vec::new(), ..spec.clone() }, None))
        }
        packed => packed,
    }
}

/// Fails with the problems that were found here and those that the hub has found, if there are any.
pub(super) fn unless_problems<T>(reviewed: Result<T>, problems: &[Problem]) -> Result<T> {
    match reviewed {
        Ok(_) if !problems.is_empty() => Err(Error::invalid(problems.into())),
        reviewed => reviewed.map_err(|error| with_problems(error, problems)),
    }
}

/// The user can mend the spec while the hub is down, so its problems take the place of an outage.
fn with_problems(error: Error, problems: &[Problem]) -> Error {
    if problems.is_empty() {
        return error;
    }
    let is_new = |problem: &Problem| problems.iter().all(|known| known.field != problem.field);
    Error::invalid(problems.iter().cloned().chain(error.problems.into_iter().filter(is_new)).collect())
}
