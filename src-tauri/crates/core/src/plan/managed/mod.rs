//! Plans the way from a managed cluster, which is known by its pools, to its new spec.

mod pools;

use self::pools::{or_none, stated_field};
use super::action::{Action, Impact};
use super::cluster::new_lifetime;
use super::input::{Data, PlanDraft, PlanInput};
use super::key::ActionKey;
use super::metadata::label_differences;
use crate::error::Problem;
use crate::provider::capabilities::Capabilities;
use crate::provider::change::Change;
use crate::provider::observed::{ManagedStatus, ServiceState};
use crate::spec::fields::{Field, PoolField};
use crate::spec::model::Cluster;
use crate::text::{counted, listed};

/// The fields of a cluster that its service holds.
const OPTIONS: [Field; 4] = [Field::ClusterCidr, Field::SurgeNode, Field::Location, Field::ResourceGroup];

/// Plans for a managed cluster. `input.wanted` has to be complete: the provider has filled in what the spec left out.
pub fn plan(input: &PlanInput, status: &ManagedStatus, capabilities: &Capabilities) -> PlanDraft {
    let planner = Planner { input, status, capabilities };
    if let Some(reason) = planner.reason_to_replace() {
        let data = if status.state == ServiceState::Gone { Data::Gone } else { Data::Present };
        return input.replacement(reason, data);
    }
    let found = &status.spec;
    let wanted = &input.wanted.spec;
    let mut changes = Vec::new();
    changes.extend(planner.upgrade());
    changes.extend(pools::actions(found, wanted));
    changes.extend(planner.configuration());

    let mut actions = planner.prerequisites(&changes);
    actions.extend(changes);
    actions.extend(input.spec_update(&actions));

    let mut problems = pools::impossible_changes(found, wanted, capabilities);
    problems.extend(planner.unavailable_upgrade());
    problems.extend(pools::too_many_pools(found, wanted, capabilities));
    PlanDraft { actions, warnings: Vec::new(), problems }
}

/// Returns the action that creates a managed cluster.
pub fn creation(cluster: &Cluster) -> Action {
    let spec = &cluster.spec;
    let mut details = Vec::new();
    details.extend(spec.release.map(|release| format!("Kubernetes {release} on {}", spec.connection())));
    for field in OPTIONS {
        let value = field.value(spec);
        if !value.is_empty() {
            details.push(format!("{} {value}", field.key()));
        }
    }
    for pool in &spec.node_pools {
        let fields = PoolField::SIZE.into_iter().chain(PoolField::settings());
        let size = listed(fields.filter_map(|field| stated_field(field, pool)));
        details.push(format!("{} in {}: {size}", counted(pool.count, "node"), pool.name));
    }
    details.extend(spec.ttl.map(new_lifetime));
    Action::new(format!("Create {}", cluster.name), Impact::InPlace, Change::Create).with(details)
}

/// Returns the action that adopts the cluster that the service knows by `handle`.
pub fn adoption(name: &str, handle: &str) -> Action {
    Action::new(format!("Adopt {name}"), Impact::InPlace, Change::Adopt { handle: handle.into() })
        .with(["It gets two labels that mark it as Skerry's"])
}

/// Returns the action that stops managing a cluster, and leaves it running.
pub fn disowning(name: &str) -> Action {
    Action::new(format!("Disown {name}"), Impact::InPlace, Change::Disown)
        .with(["It keeps running and is still billed; Skerry no longer manages it"])
}

/// Returns the action that starts a stopped cluster.
pub fn starting(name: &str) -> Action {
    Action::new(format!("Start {name}"), Impact::InPlace, Change::Start { nodes: Vec::new() })
}

/// Returns the action that waits for the service. `work` is the service's own word for what it is doing.
pub fn settling(work: &str) -> Action {
    Action::new("Wait for the work under way", Impact::InPlace, Change::Settle)
        .with([format!("The service reports {work}")])
}

/// Everything that the plan for one managed cluster is made from.
struct Planner<'a> {
    input: &'a PlanInput<'a>,
    status: &'a ManagedStatus,
    capabilities: &'a Capabilities,
}

impl Planner<'_> {
    fn reason_to_replace(&self) -> Option<String> {
        let is_fixed = |field: &Field| self.capabilities.offer(*field).is_some_and(|offer| offer.is_fixed);
        if let Some(reason) = self.input.reason_to_move() {
            Some(reason)
        } else if self.status.state == ServiceState::Gone {
            Some("It was deleted outside Skerry".into())
        } else if let Some((field, change)) = self.option_changes().find(|(field, _)| is_fixed(field)) {
            Some(format!("{} cannot change on a running cluster ({change})", field.key()))
        } else {
            self.reason_not_to_upgrade()
        }
    }

    /// Returns why the spec's release needs a new cluster, if it does. The service says which releases may be skipped.
    /// Where it offers no step towards the spec's release, the plan is refused instead of replacing the cluster, since
    /// the offer may be back soon and the data would not.
    fn reason_not_to_upgrade(&self) -> Option<String> {
        let to = self.input.release;
        if to <= self.input.found.release {
            return self.input.reason_not_to_upgrade();
        }
        let step = self.status.upgrades.iter().copied().filter(|offered| *offered <= to).max()?;
        (step != to).then(|| self.input.skipped_release(step))
    }

    /// Returns each option that changes, with its old and new value in words.
    fn option_changes(&self) -> impl Iterator<Item = (Field, String)> {
        OPTIONS.into_iter().filter_map(|field| {
            let from = field.value(&self.status.spec);
            let to = field.value(&self.input.wanted.spec);
            let is_left_as_it_is = field == Field::SurgeNode && to.is_empty();
            (from != to && !is_left_as_it_is)
                .then(|| (field, format!("{} → {}", or_none(&from), or_none(&to))))
        })
    }

    /// Returns what has to come before the `changes`. A failed cluster is repaired only if there are none, since a
    /// change may itself be what mends it.
    fn prerequisites(&self, changes: &[Action]) -> Vec<Action> {
        let name = &self.input.wanted.name;
        match &self.status.state {
            ServiceState::Working(work) if self.status.is_stopping() => {
                vec![settling(work), starting(name)]
            }
            ServiceState::Working(work) => vec![settling(work)],
            ServiceState::Stopped => vec![starting(name)],
            ServiceState::Failed(word) if changes.is_empty() => {
                let repair = Action::new(
                    format!("Repair {name}"),
                    Impact::InPlace,
                    Change::Repair { nodes: Vec::new() },
                );
                vec![repair.with([format!("The service reports {word}, and is asked to try again")])]
            }
            ServiceState::Ready | ServiceState::Failed(_) | ServiceState::Hidden(_) | ServiceState::Gone => {
                Vec::new()
            }
        }
    }

    fn upgrade(&self) -> Option<Action> {
        let from = self.input.found.release;
        let to = self.input.release;
        let action = |summary: String, key| {
            Action::new(summary, Impact::Disruptive, Change::Upgrade).keyed(key).with([
                "Nodes are replaced one by one, so every pod restarts",
                "API objects and volume data stay",
            ])
        };
        if from != to {
            Some(action(format!("Upgrade from {from} to {to}"), ActionKey::Upgrade { from, to }))
        } else if self.status.has_lagging_pools {
            Some(action(format!("Upgrade the remaining pools to {to}"), ActionKey::UpgradePools { to }))
        } else {
            None
        }
    }

    /// Returns the action for the cluster's own labels and options. Labels that neither the last spec nor this one
    /// names are someone else's.
    fn configuration(&self) -> Option<Action> {
        let PlanInput { recorded, wanted, .. } = self.input;
        let mut ours = self.status.labels.clone();
        ours.retain(|key, _| recorded.labels.contains_key(key) || wanted.labels.contains_key(key));
        let mut details = label_differences(&ours, &wanted.labels);
        details.extend(self.option_changes().map(|(field, change)| format!("~ {} {change}", field.key())));
        if details.is_empty() {
            return None;
        }
        let dropped = ours.into_keys().filter(|key| !wanted.labels.contains_key(key)).collect();
        Some(
            Action::new(format!("Update {}", wanted.name), Impact::InPlace, Change::Configure { dropped })
                .with(details),
        )
    }

    fn unavailable_upgrade(&self) -> Option<Problem> {
        let from = self.input.found.release;
        let to = self.input.release;
        if from == to || self.status.upgrades.contains(&to) {
            return None;
        }
        let message = format!("The service offers no upgrade from this cluster's {from} to {to} now.");
        let remedy = match self.status.upgrades.iter().min() {
            Some(offered) => format!("Write {offered}, which it does offer, or {from}."),
            None => format!("Write {from}, or try again later."),
        };
        Some(Problem::new("spec.release", message, remedy))
    }
}

#[doc(hidden)]
pub use self::plan as outline;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::inspection::Inspection;
    use crate::provider::observed::Activity;
    use crate::spec::values::NodeSize;

    #[test]
    fn a_cluster_that_is_stopping_is_started_again_whatever_its_service_calls_that() {
        let keys = |activity| -> Vec<_> {
            let cluster = Cluster::default();
            let found = Inspection::default();
            let input = PlanInput {
                recorded: &cluster,
                wanted: &cluster,
                release: found.release,
                found: &found,
                host: NodeSize::default(),
            };
            let state = ServiceState::Working("Halting".into());
            let status = ManagedStatus { state, activity, ..ManagedStatus::default() };
            plan(&input, &status, &Capabilities::default()).actions.iter().map(Action::key).collect()
        };
        assert_eq!(keys(Activity::Stopping), [ActionKey::Settle, ActionKey::Start]);
        assert_eq!(keys(Activity::Other), [ActionKey::Settle]);
    }
}
