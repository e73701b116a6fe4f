//! Plans the way from a managed cluster, which is known by its pools, to its new spec.

use super::edit::{PlanDraft, PlanInput};
use super::pools::{label_differences, marking};
use super::{Action, ActionKey, Change, Impact};
use crate::error::Problem;
use crate::provider::capabilities::Capabilities;
use crate::provider::observed::{ManagedStatus, ServiceState};
use crate::spec::draft::cluster::Draft;
use crate::spec::fields::{Field, PoolField};
use crate::spec::model::{Cluster, NodePool};
use crate::spec::values::labels::Labels;
use crate::text::{counted, listed};

/// `situation.wanted` is complete: the provider has filled in what it left out.
pub fn plan(situation: &PlanInput, standing: &ManagedStatus, capabilities: &Capabilities) -> PlanDraft {
    let planner = Planner { situation, standing, capabilities };
    if let Some(reason) = planner.reason_to_replace() {
        return situation.replacement(reason, standing.state != ServiceState::Gone);
    }
    let mut actions: Vec<_> = planner.upgrade().into_iter().collect();
    actions.extend(planner.pools());
    actions.extend(planner.configuration());
    let first = planner.awakening(actions.is_empty());
    actions.splice(..0, first);
    actions.extend(situation.bookkeeping(&actions));
    PlanDraft { actions, warnings: Vec::new(), problems: planner.problems() }
}

pub fn creation(cluster: &Cluster) -> Action {
    let (spec, draft) = (&cluster.spec, Draft::from(cluster));
    let pool = |pool: &NodePool| {
        let size =
            PoolField::SIZE.into_iter().chain(PoolField::settings()).filter_map(|field| stated(field, pool));
        format!("{} in {}: {}", counted(pool.count, "node"), pool.name, listed(size))
    };
    let options = OPTIONS.into_iter().filter(|field| !field.text(&draft).is_empty());
    Action::new(format!("Create {}", cluster.name), Impact::InPlace, Change::Create)
        .with(spec.release.map(|release| format!("Kubernetes {release} on {}", spec.connection())))
        .with(options.map(|field| format!("{} {}", field.key(), field.text(&draft))))
        .with(spec.node_pools.iter().map(pool))
        .with(spec.ttl.map(|ttl| format!("Deleted {ttl} after it is ready")))
}

pub fn adoption(name: &str, handle: &str) -> Action {
    Action::new(format!("Adopt {name}"), Impact::InPlace, Change::Adopt { handle: handle.into() })
        .with(["It gets two labels that mark it as Skerry's"])
}

pub fn disowning(name: &str) -> Action {
    Action::new(format!("Disown {name}"), Impact::InPlace, Change::Disown)
        .with(["It keeps running and is still billed; Skerry no longer manages it"])
}

pub fn starting(name: &str) -> Action {
    Action::new(format!("Start {name}"), Impact::InPlace, Change::Start { nodes: Vec::new() })
}

pub fn settling(work: &str) -> Action {
    Action::new("Wait for the work under way", Impact::InPlace, Change::Settle)
        .with([format!("The service reports {work}")])
}

/// The fields of a cluster that its service holds.
const OPTIONS: [Field; 4] = [Field::ClusterCidr, Field::SurgeNode, Field::Location, Field::ResourceGroup];

struct Planner<'a> {
    situation: &'a PlanInput<'a>,
    standing: &'a ManagedStatus,
    capabilities: &'a Capabilities,
}

impl Planner<'_> {
    fn reason_to_replace(&self) -> Option<String> {
        let is_fixed = |field: &Field| self.capabilities.offer(*field).is_some_and(|offer| offer.is_fixed);
        if let Some(reason) = self.situation.reason_to_move() {
            Some(reason)
        } else if self.standing.state == ServiceState::Gone {
            Some("It was deleted outside Skerry".into())
        } else if let Some((field, change)) = self.option_changes().find(|(field, _)| is_fixed(field)) {
            Some(format!("{} cannot change on a running cluster ({change})", field.key()))
        } else {
            self.reason_not_to_upgrade()
        }
    }

    /// The service says which releases may be skipped. Where it offers no step towards the spec's,
    /// the plan is refused instead, since the offer may be back soon and the data would not.
    fn reason_not_to_upgrade(&self) -> Option<String> {
        let (from, to) = (self.situation.found.release, self.situation.release);
        if to <= from {
            return self.situation.reason_not_to_upgrade();
        }
        let step = self.standing.upgrades.iter().filter(|offered| **offered <= to).max()?;
        (*step != to).then(|| {
            format!("Kubernetes cannot skip from {from} to {to}; to keep the data, upgrade to {step} first")
        })
    }

    fn option_changes(&self) -> impl Iterator<Item = (Field, String)> {
        let found = Draft::from(&Cluster { spec: self.standing.spec.clone(), ..Cluster::default() });
        let wanted = Draft::from(self.situation.wanted);
        OPTIONS.into_iter().filter_map(move |field| {
            let (from, to) = (field.text(&found), field.text(&wanted));
            let is_left_as_it_is = field == Field::SurgeNode && to.is_empty();
            (from != to && !is_left_as_it_is).then(|| (field, format!("{} → {}", or_none(from), or_none(to))))
        })
    }

    /// What has to come before any change. A change of its own may be what mends a failure.
    fn awakening(&self, is_alone: bool) -> Vec<Action> {
        let name = &self.situation.wanted.name;
        match &self.standing.state {
            ServiceState::Working(work)
                if self.standing.activity == crate::provider::observed::Activity::Stopping
                    || work.to_lowercase().contains("stop") =>
            {
                vec![settling(work), starting(name)]
            }
            ServiceState::Working(work) => vec![settling(work)],
            ServiceState::Stopped => vec![starting(name)],
            ServiceState::Failed(word) if is_alone => {
                let repair = Action::new(
                    format!("Repair {name}"),
                    Impact::InPlace,
                    Change::Repair { nodes: Vec::new() },
                );
                vec![repair.with([format!("The service reports {word}, and is asked to try again")])]
            }
            _ => Vec::new(),
        }
    }

    fn upgrade(&self) -> Option<Action> {
        let (from, to) = (self.situation.found.release, self.situation.release);
        let summary = match from == to {
            false => format!("Upgrade from {from} to {to}"),
            true if self.standing.has_lagging_pools => format!("Upgrade the remaining pools to {to}"),
            true => return None,
        };
        let details =
            ["Nodes are replaced one by one, so every pod restarts", "API objects and volume data stay"];
        let key = if from == to { ActionKey::UpgradePools { to } } else { ActionKey::Upgrade { from, to } };
        Some(Action::new(summary, Impact::Disruptive, Change::Upgrade).keyed(key).with(details))
    }

    /// A system pool and new nodes come first, so that there always is one, and evicted pods have somewhere to go.
    fn pools(&self) -> Vec<Action> {
        let (found, wanted) = (&self.standing.spec, &self.situation.wanted.spec);
        let mut pools: Vec<_> = wanted.node_pools.iter().map(|pool| (found.pool(&pool.name), pool)).collect();
        pools.sort_by_key(|(old, new)| (!new.is_system(), old.is_some_and(|old| new.count <= old.count)));
        let of_pool = |(old, new): (Option<&NodePool>, &NodePool)| match old {
            None => vec![addition(new)],
            Some(old) => {
                let marks = found.node_metadata(Some(&old.name));
                let marking =
                    marking(&new.name, [&marks].into_iter(), &wanted.node_metadata(Some(&new.name)));
                [resizing(old, new), role_change(old, new), marking, scaling(old, new)]
                    .into_iter()
                    .flatten()
                    .collect()
            }
        };
        let leaving = found.node_pools.iter().filter(|pool| wanted.pool(&pool.name).is_none());
        pools.into_iter().flat_map(of_pool).chain(leaving.map(removal)).collect()
    }

    /// Labels that neither the last spec nor this one names are someone else's.
    fn configuration(&self) -> Option<Action> {
        let PlanInput { recorded, wanted, .. } = self.situation;
        let mut ours: Labels = self.standing.labels.clone();
        ours.retain(|key, _| recorded.labels.contains_key(key) || wanted.labels.contains_key(key));
        let mut details = label_differences(&ours, &wanted.labels);
        details.extend(self.option_changes().map(|(field, change)| format!("~ {} {change}", field.key())));
        let dropped = ours.into_keys().filter(|key| !wanted.labels.contains_key(key)).collect();
        let (summary, change) = (format!("Update {}", wanted.name), Change::Configure { dropped });
        (!details.is_empty()).then(|| Action::new(summary, Impact::InPlace, change).with(details))
    }

    fn problems(&self) -> Vec<Problem> {
        let (found, wanted) = (&self.standing.spec, &self.situation.wanted.spec);
        let mut problems = Vec::new();
        for (index, new) in wanted.node_pools.iter().enumerate() {
            let Some(old) = found.pool(&new.name) else { continue };
            for offer in &self.capabilities.pool_fields {
                let (field, key) = (offer.field, offer.field.key());
                let (from, to) = (field.text(old), field.text(new));
                let verb = match field {
                    _ if offer.is_fixed && from != to => "change",
                    PoolField::Storage if new.storage < old.storage => "shrink",
                    _ => continue,
                };
                problems.push(Problem::new(
                    field.path(index),
                    format!(
                        "The {key} of {} cannot {verb} from {} to {}.",
                        new.name,
                        or_none(&from),
                        or_none(&to)
                    ),
                    "Give the pool a new name too: the plan then adds the new one before it removes the old.",
                ));
            }
        }
        let (from, to) = (self.situation.found.release, self.situation.release);
        if from != to && !self.standing.upgrades.contains(&to) {
            let message = format!("The service offers no upgrade from this cluster's {from} to {to} now.");
            let remedy = match self.standing.upgrades.iter().min() {
                Some(offered) => format!("Write {offered}, which it does offer, or {from}."),
                None => format!("Write {from}, or try again later."),
            };
            problems.push(Problem::new("spec.release", message, remedy));
        }
        let added = wanted.node_pools.iter().filter(|pool| found.pool(&pool.name).is_none()).count();
        if let Some(most) = self.capabilities.max_pools
            && added > 0
            && found.node_pools.len() + added > most as usize
        {
            let message = format!("New pools are added before old ones go, and a cluster can have {most}.");
            problems.push(Problem::new(
                "spec.nodePools",
                message,
                "Remove the old ones in a plan of their own.",
            ));
        }
        problems
    }
}

fn or_none(text: &str) -> &str {
    if text.is_empty() { "none" } else { text }
}

fn stated(field: PoolField, pool: &NodePool) -> Option<String> {
    Some(field.text(pool)).filter(|text| !text.is_empty()).map(|text| format!("{} {text}", field.key()))
}

fn differences(fields: &[PoolField], old: &NodePool, new: &NodePool) -> Option<Vec<String>> {
    let difference = |field: &PoolField| {
        let (from, to) = (field.text(old), field.text(new));
        (from != to).then(|| format!("~ {} {} → {}", field.key(), or_none(&from), or_none(&to)))
    };
    Some(fields.iter().filter_map(difference).collect::<Vec<_>>()).filter(|lines| !lines.is_empty())
}

fn addition(pool: &NodePool) -> Action {
    let summary = format!("Add pool {} with {}", pool.name, counted(pool.count, "node"));
    let fields = PoolField::all().skip(1).filter_map(|field| stated(field, pool));
    Action::new(summary, Impact::InPlace, Change::AddNodes { pool: pool.name.clone(), count: pool.count })
        .with(fields.map(|text| format!("+ {text}")))
}

fn resizing(old: &NodePool, new: &NodePool) -> Option<Action> {
    let details = differences(&PoolField::SIZE, old, new)?;
    let change = Change::Resize { pool: new.name.clone() };
    let action = Action::new(format!("Resize {}", new.name), Impact::Disruptive, change);
    Some(action.with(details).with(["Its nodes restart"]))
}

fn role_change(old: &NodePool, new: &NodePool) -> Option<Action> {
    let details = differences(&PoolField::settings().collect::<Vec<_>>(), old, new)?;
    let change = Change::ConfigurePool { pool: new.name.clone() };
    Some(Action::new(format!("Configure {}", new.name), Impact::InPlace, change).with(details))
}

fn scaling(old: &NodePool, new: &NodePool) -> Option<Action> {
    let (pool, count) = (new.name.clone(), old.count.abs_diff(new.count));
    let (nodes, detail) = (counted(count, "node"), format!("{} → {}", old.count, counted(new.count, "node")));
    let action = match new.count > old.count {
        _ if count == 0 => return None,
        true => {
            Action::new(format!("Add {nodes} to {pool}"), Impact::InPlace, Change::AddNodes { pool, count })
        }
        false => Action::new(
            format!("Remove {nodes} from {pool}"),
            Impact::Disruptive,
            Change::RemoveNodes { pool, nodes: Vec::new() },
        ),
    };
    Some(action.with([detail]))
}

fn removal(pool: &NodePool) -> Action {
    let change = Change::RemoveNodes { pool: pool.name.clone(), nodes: Vec::new() };
    Action::new(format!("Remove pool {}", pool.name), Impact::Disruptive, change)
        .with([format!("{} → 0 nodes; their pods move to other pools", pool.count)])
}

#[doc(hidden)]
pub use self::plan as outline;
