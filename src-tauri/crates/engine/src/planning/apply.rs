//! Plans the change of an existing cluster to a spec.

use skerry_core::lifecycle::operation::OperationKind;
use skerry_core::lifecycle::state::Phase;
use skerry_core::plan::{Plan, addon_settings_update, drift};
use skerry_core::provider::{Change, ServiceState};
use skerry_core::spec::values::parse_count;
use skerry_core::spec::{Cluster, pool_field};
use skerry_core::text::{listed, quoted};
use skerry_core::{Code, Error, Result};

use crate::connections::connector::Endpoint;
use crate::planning::Planner;
use crate::planning::check::DesiredSpec;
use crate::planning::job::Job;
use crate::state::store::clusters::Record;

/// Which parts of a spec a plan covers.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// The nodes and the add-ons are planned.
    All,
    /// The add-ons are left out, since a request about node pools must not also apply whatever the add-ons' files hold
    /// by now.
    Nodes,
}

impl Planner {
    /// Returns the plan that would bring the nodes alone back to the cluster's spec.
    pub async fn plan_node_pools(&self, record: &Record, endpoint: &Endpoint) -> Result<Plan> {
        Ok(self.plan_apply(DesiredSpec::of(&record.cluster), Scope::Nodes, endpoint).await?.plan)
    }

    /// Plans the way from the cluster as it is to `desired`, or its creation if it does not exist.
    pub(super) async fn plan_apply(
        &self,
        desired: DesiredSpec,
        scope: Scope,
        endpoint: &Endpoint,
    ) -> Result<Job> {
        let Some(record) =
            self.own_record(&desired.cluster.name)?.filter(|record| record.phase == Phase::Provisioned)
        else {
            return Box::pin(self.plan_create(desired, endpoint)).await;
        };
        // The file of a copy goes on naming its snapshot, which matters again only if the copy has to be made anew.
        if let Some(spec) = self.home.over_origin(&record.cluster.name, &desired.cluster.spec)? {
            let mut whole = desired.clone();
            whole.replace_spec(spec);
            let job = Box::pin(self.plan_update(whole, record.clone(), scope, endpoint)).await?;
            if job.record.id == record.id {
                return Ok(job);
            }
        }
        Box::pin(self.plan_update(desired, record, scope, endpoint)).await
    }

    /// Plans the change of a cluster that exists, which may be its replacement.
    async fn plan_update(
        &self,
        mut desired: DesiredSpec,
        record: Record,
        scope: Scope,
        endpoint: &Endpoint,
    ) -> Result<Job> {
        let source = self.open_source(&mut desired);
        let mut checked = self.check(desired.cluster, desired.problems, Some(&record), endpoint).await?;
        let provider = self.connections.provider_at(&checked.cluster.spec, endpoint)?;
        if let Some(source) = &source {
            self.check_source(source, &*provider, &mut checked, Some(&record)).await?;
        }
        let mut draft = checked.changes(&*provider, &record.cluster)?;
        let cluster = checked.cluster.clone();
        for action in draft.actions.iter_mut().filter(|action| action.change == Change::Create) {
            self.note_inherited_lifetime(action, &cluster, &record)?;
            if let Some(source) = &source {
                source.describe(action, &cluster.spec);
            }
        }

        let surviving = checked.surviving(&draft.actions);
        let is_replacement = surviving.is_none();
        let addons = if is_replacement {
            let snapshot = source.as_ref().map(|source| &source.snapshot);
            self.addons.plan_first_addons(&cluster.spec, checked.release, snapshot).await?
        } else if scope == Scope::All {
            self.addons.plan_addons(&cluster.spec, checked.release, Some(&record).zip(surviving)).await?
        } else {
            Default::default()
        };
        draft.actions.extend(addons.actions);
        if draft.actions.is_empty() && record.cluster.spec.addons != cluster.spec.addons {
            draft.actions.push(addon_settings_update());
        }

        let basis = (&record.id, record.revision, &checked.basis, addons.basis);
        let mut plan = Plan::new(&cluster, &basis, draft.actions);
        let warnings = self.plan_warnings(&checked, Some(&record));
        plan.warnings = [desired.notes, warnings, draft.warnings, addons.warnings].concat();
        plan.billing = checked.billing(&*provider, &plan.actions);
        if !plan.actions.is_empty() {
            plan.warnings.extend(checked.check_capacity(&*provider, &plan.actions).await?);
        }
        let next = if is_replacement {
            Record::new(cluster, checked.capabilities.place.clone(), self.clock.rfc3339())
        } else {
            Record { cluster, revision: record.revision + 1, ..record.clone() }
        };
        let mut job = Job {
            previous: Some(record),
            addons: addons.work,
            ..Job::new(OperationKind::Update, plan, next)
        };
        if let Some(source) = source {
            source.attach_to(&mut job, &checked);
        }
        Ok(job)
    }

    /// Returns the cluster's spec with `count` nodes in `pool`.
    pub(super) async fn scaled_spec(
        &self,
        name: &str,
        pool: &str,
        count: &str,
        endpoint: &Endpoint,
    ) -> Result<DesiredSpec> {
        let mut record = self.inventory.require_provisioned(name)?;
        // Others change a managed cluster too, and scaling one pool must not undo that.
        if self.connections.is_managed(record.cluster.spec.connection())
            && let Some(status) = self.inventory.inspect(&record, endpoint).await?.managed
            && status.state != ServiceState::Gone
        {
            record.cluster.spec.node_pools = status.spec.node_pools;
        }
        scaled(record.cluster, pool, count)
    }

    /// Returns the cluster's spec with its node pools as they are now.
    pub(super) async fn accepted_spec(&self, name: &str, endpoint: &Endpoint) -> Result<DesiredSpec> {
        let mut record = self.inventory.require_provisioned(name)?;
        let found = self.inventory.inspect(&record, endpoint).await?;
        let spec = &record.cluster.spec;
        let host = self.connections.provider_at(spec, endpoint)?.capabilities(spec, Some(&found)).await?.host;
        record.cluster.spec = drift::accepted(spec, &found, host.map(|host| host.size).unwrap_or_default());
        Ok(DesiredSpec::of(&record.cluster))
    }
}

/// Returns the spec with `count` nodes in `pool`.
pub(super) fn scaled(mut cluster: Cluster, pool: &str, count: &str) -> Result<DesiredSpec> {
    let name = &cluster.name;
    let pools = &mut cluster.spec.node_pools;
    let Some(index) = pools.iter().position(|known| known.name == pool) else {
        let remedy = if pools.is_empty() {
            format!("It has none. Add one to the output of `skerry spec {name}`, and apply that.")
        } else {
            format!("Its pools are {}.", listed(pools.iter().map(|known| &known.name)))
        };
        return Err(
            Error::new(Code::NotFound, format!("{name} has no pool called {}.", quoted(pool))).remedy(remedy)
        );
    };
    if pools[index].is_autoscaled() {
        return Err(Error::new(Code::Invalid, format!("The autoscaler sets the number of nodes in {pool}."))
            .remedy("Change its minCount and maxCount in the spec, or remove them."));
    }
    // Unlike in a spec file, an empty count is refused here, since it may come from an unset shell variable.
    let parsed = parse_count(count);
    pools[index].count = parsed.clone().unwrap_or(0);
    let mut desired = DesiredSpec::of(&cluster);
    desired.problems.extend(parsed.err().map(|error| error.at(pool_field(index, "count"))));
    Ok(desired)
}
