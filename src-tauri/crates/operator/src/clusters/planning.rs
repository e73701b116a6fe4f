//! Plans the way from a cluster's record to a spec, for the cluster's own resource and for a review alike.

use skerry_addons::{Api, PlanDraft, PlannedChanges};
use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::plan::check::CheckedSpec;
use skerry_core::plan::{self, Change, Impact, Plan, power};
use skerry_core::provider::{Inspection, Provider};
use skerry_core::spec::Cluster;
use skerry_core::spec::values::Labels;
use skerry_core::{Error, Problem, Result};
use skerry_crds::cluster::ClusterSpec;
use skerry_crds::document;

use super::accounts::{Accounts, Connection};
use super::record::Record;
use super::secrets;
use crate::context::Context;
use crate::sources;

/// What a resource asks for.
pub struct Wanted {
    pub cluster: Cluster,
    pub is_stopped: bool,
    /// What is wrong with it, as far as that can be told without asking anyone.
    pub problems: Vec<Problem>,
}

impl Wanted {
    pub fn read(name: &str, labels: &Labels, spec: &ClusterSpec) -> Result<Self> {
        let (cluster, read) = document::cluster_source(name, labels, &spec.fields)?.read();
        // Of two problems with a path, the one that says that a hub takes no paths is the more useful.
        let mut problems = sources::problems(&cluster.spec);
        let refused: Vec<_> = problems.iter().map(|problem| problem.field.clone()).collect();
        problems.extend(read.into_iter().filter(|problem| !refused.contains(&problem.field)));
        // These two become parts of requests' paths.
        if problems
            .iter()
            .any(|problem| ["metadata.name", "spec.connection"].contains(&problem.field.as_str()))
        {
            return Err(Error::invalid(problems));
        }
        Ok(Self { cluster, is_stopped: spec.stopped, problems })
    }
}

/// A plan together with all that it takes to carry it out.
pub struct Job {
    pub kind: OperationKind,
    pub plan: Plan,
    /// The spec as it is to be recorded.
    pub cluster: Cluster,
    pub connection: Connection,
    pub addons: PlannedChanges,
}

/// Plans for one cluster. It changes nothing.
pub struct Planner<'a> {
    pub context: &'a Context,
    pub accounts: &'a Accounts,
    pub record: &'a Record,
}

impl Planner<'_> {
    pub async fn plan(&self, wanted: &Wanted) -> Result<Job> {
        let connected = self.accounts.connect(self.context, &wanted.cluster.spec).await;
        let answer = match &connected {
            Ok(connection) => self.ask(&*connection.provider, wanted).await,
            Err(error) => Err(error.clone()),
        };
        let checked = CheckedSpec::require_valid(answer, wanted.problems.clone())?;
        let connection = connected?;
        match self.record.provisioned() {
            None => Box::pin(self.plan_create(checked, connection)).await,
            Some(applied) if wanted.is_stopped => self.plan_stop(applied, checked).await,
            Some(applied) => Box::pin(self.plan_update(applied, checked, connection)).await,
        }
    }

    async fn ask(&self, provider: &dyn Provider, wanted: &Wanted) -> Result<CheckedSpec> {
        let target = self.record.target(&wanted.cluster);
        let mut problems = Vec::new();
        let mut existing = None;
        if let Some(Cluster { spec, .. }) = self.record.provisioned() {
            let present = self.accounts.connect(self.context, spec).await?.provider;
            existing = Some((spec, present.inspect(&target, spec).await?));
        } else {
            problems.extend(
                secrets::find_clash(self.context, &target.cluster.name, self.record.uid.as_ref()).await?,
            );
        }
        if wanted.is_stopped
            && let Err(Error { message, remedy, .. }) = power::require_stoppable(provider)
        {
            problems.push(Problem::new("spec.stopped", message, remedy.unwrap_or_default()));
        }
        let mut checked = CheckedSpec::ask(provider, target, existing).await?;
        checked.problems.extend(problems);
        Ok(checked)
    }

    async fn plan_create(&self, checked: CheckedSpec, connection: Connection) -> Result<Job> {
        let provider = &*connection.provider;
        let addons = self.plan_addons(provider, &checked, None).await?;
        // A service has gone on with a create that was cut short, so that one is finished rather than removed.
        let is_begun = provider.managed().is_some() && self.record.applied.as_ref() == Some(&checked.cluster);
        let remains = self.record.applied.as_ref().filter(|_| !is_begun);
        let creation =
            checked.creation(provider).with(is_begun.then_some("Picks up the create that was begun"));
        let actions =
            remains.map(|remains| plan::clearing(&remains.name)).into_iter().chain([creation]).collect();
        self.job(OperationKind::Create, checked, connection, actions, addons).await
    }

    /// Plans the stop alone. Other changes of the spec wait until the cluster is started.
    async fn plan_stop(&self, applied: &Cluster, checked: CheckedSpec) -> Result<Job> {
        let connection = self.accounts.connect(self.context, &applied.spec).await?;
        let found = checked.found.unwrap_or_default();
        let basis = (&self.record.uid, self.record.revision);
        let mut plan = Plan::new(applied, &basis, power::stop(&applied.name, &found)?);
        plan.billing = power::billing(&*connection.provider, &found, true);
        let addons = PlannedChanges::default();
        Ok(Job { kind: OperationKind::Stop, plan, cluster: applied.clone(), connection, addons })
    }

    async fn plan_update(
        &self,
        applied: &Cluster,
        mut checked: CheckedSpec,
        connection: Connection,
    ) -> Result<Job> {
        let provider = &*connection.provider;
        let mut draft = checked.changes(provider, applied)?;
        let surviving = checked.surviving(&draft.actions);
        let addons = self.plan_addons(provider, &checked, surviving).await?;
        if draft.actions.is_empty()
            && addons.actions.is_empty()
            && applied.spec.addons != checked.cluster.spec.addons
        {
            draft.actions.push(plan::addon_settings_update());
        }
        checked.warnings.extend(draft.warnings);
        // The add-ons are part of the creation, which needs no second approval if it was cut short among them.
        let only_installs = |action: &plan::Action| {
            matches!(action.change, Change::Addon { .. }) && action.impact != Impact::Destructive
        };
        let finishes_create = !self.record.is_completed
            && *applied == checked.cluster
            && draft.actions.iter().chain(&addons.actions).all(only_installs);
        let kind = if self.record.was_stopped {
            OperationKind::Start
        } else if finishes_create {
            OperationKind::Create
        } else {
            OperationKind::Update
        };
        self.job(kind, checked, connection, draft.actions, addons).await
    }

    /// Plans the add-ons. `existing` is absent for a cluster that has yet to be made.
    async fn plan_addons(
        &self,
        provider: &dyn Provider,
        checked: &CheckedSpec,
        existing: Option<&Inspection>,
    ) -> Result<PlanDraft> {
        let cluster = &checked.cluster;
        let files = existing.map(|_| &self.record.state.files);
        if cluster.spec.addons.is_empty() && !files.map_or(Ok(false), skerry_addons::any_installed)? {
            return Ok(PlanDraft::default());
        }
        let folder = files.map(|files| files.folder());
        let mut api = None;
        if let Some(folder) = folder.filter(|_| existing.is_some_and(Inspection::is_serving)) {
            api = Some(Api::connect(&self.record.kubeconfig(provider, cluster).await?, folder).await?);
        }
        let resolved = sources::resolve(self.context, &cluster.spec).await?;
        Box::pin(resolved.plan(checked.release, folder, api.as_ref())).await
    }

    async fn job(
        &self,
        kind: OperationKind,
        checked: CheckedSpec,
        connection: Connection,
        mut actions: Vec<plan::Action>,
        addons: PlanDraft,
    ) -> Result<Job> {
        let provider = &*connection.provider;
        actions.extend(addons.actions);
        let basis = (&self.record.uid, self.record.revision, &checked.basis, addons.basis);
        let mut plan = Plan::new(&checked.cluster, &basis, actions);
        plan.warnings = [checked.warnings.clone(), addons.warnings].concat();
        plan.billing = checked.billing(provider, &plan.actions);
        if !plan.actions.is_empty() {
            plan.warnings.extend(checked.check_capacity(provider, &plan.actions).await?);
        }
        Ok(Job { kind, plan, cluster: checked.cluster, connection, addons: addons.work })
    }
}
