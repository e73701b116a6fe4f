//! Plans a new cluster that begins as a snapshot. Its spec is laid over the snapshot's.

use skerry_core::plan::check::CheckedSpec;
use skerry_core::plan::{Action, snapshot};
use skerry_core::provider::Provider;
use skerry_core::spec::Spec;
use skerry_core::{Error, Problem, Result};
use skerry_snapshot::Snapshot;

use super::{
    SnapshotWork, basis, description, imported, missing_certificates, require_snapshots, saved_spec,
};
use crate::planning::Planner;
use crate::planning::check::DesiredSpec;
use crate::planning::job::Job;
use crate::state::snapshot_files::CopyOrigin;
use crate::state::store::clusters::Record;
use crate::support::new_id;

/// The snapshot that a spec names.
pub struct CopySource {
    pub snapshot: Snapshot,
    /// What the snapshot gives to the copy's spec.
    base: Spec,
    /// The spec as the user has written it.
    stated: Spec,
}

impl Planner {
    /// Lays the spec over that of the snapshot which it names, if it names one. What does not fit is added to its
    /// problems.
    pub fn open_source(&self, desired: &mut DesiredSpec) -> Option<CopySource> {
        let stated = desired.cluster.spec.clone();
        let name = stated.docker.snapshot.as_deref()?;
        // The checks that follow report a connection that cannot be used.
        let provider = self.connections.provider(&stated).ok()?;
        let snapshot = match require_snapshots(&*provider).and_then(|_| self.home.snapshots().open(name)) {
            Ok(snapshot) => snapshot,
            Err(Error { message, remedy, .. }) => {
                desired.problems.push(Problem::new(snapshot::FIELD, message, remedy.unwrap_or_default()));
                return None;
            }
        };
        let base = saved_spec(&snapshot.manifest).base_for_copies();
        desired.replace_spec(stated.clone().over(base.clone()));
        desired.add_problems(snapshot::copy_problems(&desired.cluster.spec, &base, name));
        Some(CopySource { snapshot, base, stated })
    }

    /// Fails if the provider cannot load the snapshot, and otherwise makes the plan's id depend on it. `replaced` is a
    /// cluster that makes room first.
    pub async fn check_source(
        &self,
        source: &CopySource,
        provider: &dyn Provider,
        checked: &mut CheckedSpec,
        replaced: Option<&Record>,
    ) -> Result<()> {
        let id = replaced.map_or_else(new_id, |record| record.id.clone());
        let target = self.home.target(&id, &checked.cluster);
        let Snapshot { name, manifest, .. } = &source.snapshot;
        let problems = require_snapshots(provider)?.check_load(&target, name, replaced.is_some()).await?;
        if !problems.is_empty() {
            return Err(Error::invalid(problems));
        }
        checked.basis.push_str(&basis(manifest));
        checked.warnings.extend(missing_certificates(manifest));
        checked.warnings.extend(snapshot::shared_mounts(
            &source.stated,
            &checked.cluster.spec,
            &manifest.cluster.name,
        ));
        Ok(())
    }
}

impl CopySource {
    /// Says how to get rid of a mount that has a problem, and that the user's own spec does not show.
    pub fn explain(&self, problems: &mut [Problem]) {
        let is_stated = |field: &str| {
            self.stated.node_sections().iter().any(|(section, _, options)| {
                (0..options.mounts.len()).any(|index| field == format!("{section}.mounts[{index}]"))
            })
        };
        for problem in problems
            .iter_mut()
            .filter(|problem| problem.field.contains(".mounts[") && !is_stated(&problem.field))
        {
            problem.remedy.push_str(
                " The mount comes from the snapshot; one of your own with the same target replaces it.",
            );
        }
    }

    /// Says in the action that makes the copy what it is a copy of.
    pub fn describe(&self, action: &mut Action, spec: &Spec) {
        action.details.insert(0, description(&self.snapshot));
        imported::describe(action, &self.snapshot, spec);
    }

    /// Returns the error for an approval that names no plan, if the user has to see this one.
    pub fn reason_to_review(&self, checked: &CheckedSpec, actions: &[Action]) -> Option<Error> {
        imported::reason_to_review(&self.snapshot, &self.stated, checked, actions)
    }

    /// Has the job's new cluster begin as the snapshot.
    pub fn attach_to(self, job: &mut Job, checked: &CheckedSpec) {
        job.reason_to_review = self.reason_to_review(checked, &job.plan.actions);
        let origin = Box::new(CopyOrigin { snapshot: self.snapshot.name.clone(), base: self.base });
        job.snapshot = Some(SnapshotWork::Copy { snapshot: self.snapshot, origin });
    }
}
