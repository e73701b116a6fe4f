//! Puts a spec through every check, so that all of its problems are reported at once.

use skerry_addons::PlanDraft;
use skerry_core::lifecycle::state::Phase;
use skerry_core::plan::validate;
use skerry_core::provider::{Capabilities, Demand, Inspection, ManagedStatus, PreflightResult};
use skerry_core::spec::Cluster;
use skerry_core::spec::file::SpecSource;
use skerry_core::spec::values::Release;
use skerry_core::{Error, Problem, Result};

use crate::connections::connector::Endpoint;
use crate::planning::Planner;
use crate::state::store::clusters::Record;
use crate::support::new_id;

/// A spec that is to be planned, with the faults that were found in reading it.
pub struct DesiredSpec {
    pub cluster: Cluster,
    pub problems: Vec<Problem>,
    /// What the user should know about how the spec was read.
    pub notes: Vec<String>,
}

impl DesiredSpec {
    /// Reads what the user has written.
    pub fn read(source: &SpecSource) -> Self {
        let (cluster, problems) = source.read_with_home(dirs::home_dir().as_deref());
        Self { cluster, problems, notes: source.notes.clone() }
    }

    /// Takes a spec that the engine has stored or derived. It is checked once more, since a change to one field can
    /// break a rule between fields, such as that the pod range has room for all nodes.
    pub fn of(cluster: &Cluster) -> Self {
        let (cluster, problems) = cluster.clone().checked();
        Self { cluster, problems, notes: Vec::new() }
    }
}

/// A spec that has passed every check, with what it left to its service filled in.
pub struct CheckedSpec {
    pub cluster: Cluster,
    pub capabilities: Capabilities,
    pub release: Option<Release>,
    /// The cluster as it is now, if it has been provisioned.
    pub found: Option<Inspection>,
    pub warnings: Vec<String>,
    /// Whether a billed cluster gets a lifetime that it did not have. The user is then given the [`expiry_warning`].
    pub starts_billed_lifetime: bool,
    /// A text that changes with the content of the files and images that the spec names.
    pub basis: String,
}

impl CheckedSpec {
    /// Returns the warnings for a plan of this cluster.
    pub fn plan_warnings(&self) -> Vec<String> {
        let expiry = self.starts_billed_lifetime.then(|| expiry_warning(&self.cluster.name));
        self.warnings.iter().cloned().chain(expiry).collect()
    }
}

/// Returns a managed cluster as it is now, unless `wanted` moves it to another connection.
fn running_status<'a>(
    found: Option<&'a Inspection>,
    record: Option<&Record>,
    wanted: &Cluster,
) -> Option<&'a ManagedStatus> {
    let stays = record?.cluster.spec.connection() == wanted.spec.connection();
    found?.managed.as_ref().filter(|_| stays)
}

impl Planner {
    /// Adds what the provider finds to `problems`, and fails with all of them.
    pub async fn check(
        &self,
        cluster: Cluster,
        mut problems: Vec<Problem>,
        record: Option<&Record>,
        endpoint: &Endpoint,
    ) -> Result<CheckedSpec> {
        let (checked, found) = match self.ask_provider(cluster, record, endpoint).await {
            Ok(answers) => answers,
            // The user can mend the spec while the connection is down.
            Err(error) if !problems.is_empty() || !error.problems.is_empty() => {
                return Err(Error::invalid([problems, error.problems].concat()));
            }
            Err(error) => return Err(error),
        };
        if let Some(running) = running_status(checked.found.as_ref(), record, &checked.cluster) {
            validate::excuse_running_names(&mut problems, &checked.cluster.spec, running);
        }
        for problem in found {
            if problems.iter().all(|known| known.field != problem.field) {
                problems.push(problem);
            }
        }
        if problems.is_empty() { Ok(checked) } else { Err(Error::invalid(problems)) }
    }

    /// Checks the spec of a cluster that has yet to be made, and plans its add-ons. Their problems are reported
    /// together with the others.
    pub async fn check_new(
        &self,
        cluster: Cluster,
        problems: Vec<Problem>,
        remains: Option<&Record>,
        endpoint: &Endpoint,
    ) -> Result<(CheckedSpec, PlanDraft)> {
        let spec = cluster.spec.clone();
        match self.check(cluster, problems, remains, endpoint).await {
            Ok(checked) => {
                self.addons.plan_addons(&spec, checked.release, None).await.map(|addons| (checked, addons))
            }
            Err(error) if error.problems.is_empty() => Err(error),
            Err(error) => {
                let more = self
                    .addons
                    .plan_addons(&spec, spec.release, None)
                    .await
                    .err()
                    .map(|error| error.problems)
                    .unwrap_or_default();
                Err(Error::invalid([error.problems, more].concat()))
            }
        }
    }

    /// Returns what the provider makes of the spec, and the problems that it finds.
    async fn ask_provider(
        &self,
        mut cluster: Cluster,
        record: Option<&Record>,
        endpoint: &Endpoint,
    ) -> Result<(CheckedSpec, Vec<Problem>)> {
        let provider = self.connections.provider_at(&cluster.spec, endpoint)?;
        let id = record.map_or_else(new_id, |record| record.id.clone());
        let mut found = None;
        if let Some(record @ Record { cluster: recorded, phase, .. }) = record {
            self.inventory.require_own_identity(record, endpoint).await?;
            if *phase == Phase::Provisioned {
                found = Some(
                    self.connections
                        .provider_at(&recorded.spec, endpoint)?
                        .inspect(&self.home.target(&id, &cluster), &recorded.spec)
                        .await?,
                );
            }
        }
        let recorded = record.map(|record| &record.cluster.spec);
        let existing = found
            .as_ref()
            .filter(|_| recorded.is_some_and(|recorded| recorded.connection() == cluster.spec.connection()));
        let mut capabilities = provider.capabilities(&cluster.spec, existing).await?;

        // A service upgrades a cluster whose release it retires. That must not be planned as a way back.
        let mut warnings = Vec::new();
        if let (Some(stated), Some(Inspection { release, managed: Some(_), .. })) =
            (cluster.spec.release, existing)
            && stated < *release
        {
            warnings.push(format!(
                "The spec says {stated}, but {} is on {release} by now, and cannot go back.",
                cluster.name
            ));
            cluster.spec.release = Some(*release);
            capabilities = provider.capabilities(&cluster.spec, existing).await?;
        }
        let knows_release =
            |found: &&Inspection| found.managed.as_ref().is_none_or(|status| status.spec.release.is_some());
        capabilities.allow(existing.filter(knows_release).map(|found| found.release));

        let PreflightResult { release, mut problems, warnings: more, completed, basis } =
            provider.preflight(&self.home.target(&id, &cluster), existing).await?;
        warnings.extend(more);
        let has_billed_lifetime = cluster.spec.ttl.is_some() && provider.managed().is_some();
        if has_billed_lifetime {
            problems.extend(self.connections.keeper_access_problem(&cluster.spec, "spec.ttl"));
        }
        let starts_billed_lifetime =
            has_billed_lifetime && recorded.is_none_or(|recorded| recorded.ttl.is_none());
        cluster.spec = completed.unwrap_or(cluster.spec);
        let mut unoffered = validate::problems(&cluster, &capabilities, provider.title());
        if let Some(running) = running_status(found.as_ref(), record, &cluster) {
            validate::excuse_running_values(&mut unoffered, &cluster.spec, running);
        }
        let problems = [unoffered, problems].concat();
        Ok((
            CheckedSpec { cluster, capabilities, release, found, warnings, starts_billed_lifetime, basis },
            problems,
        ))
    }

    /// Returns the warnings for a spec that starts `new_nodes`. Fails if the host cannot hold them.
    pub async fn check_capacity(
        &self,
        cluster: &Cluster,
        capabilities: &Capabilities,
        new_nodes: u32,
        release: Option<Release>,
        endpoint: &Endpoint,
    ) -> Result<Vec<String>> {
        let mut warnings = validate::warnings(&cluster.spec, capabilities);
        if new_nodes > 0 {
            let diagnosis = self
                .connections
                .provider_at(&cluster.spec, endpoint)?
                .diagnose(Demand { new_nodes, release })
                .await;
            if let Some(blocker) = diagnosis.blocker() {
                return Err(blocker);
            }
            warnings.extend(diagnosis.warnings());
        }
        Ok(warnings)
    }
}

pub fn expiry_warning(subject: &str) -> String {
    format!("Deleting {subject} on time needs this computer awake and online. It is billed until then.")
}
