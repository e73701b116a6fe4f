//! The actions that bring a managed cluster's pools to their spec.

use crate::error::Problem;
use crate::plan::action::{Action, Impact};
use crate::plan::key::ActionKey;
use crate::plan::metadata::metadata_change;
use crate::provider::capabilities::Capabilities;
use crate::provider::change::Change;
use crate::spec::fields::PoolField;
use crate::spec::model::{NodePool, Spec};
use crate::text::counted;

/// Returns the actions for all pools. A system pool and new nodes come first, so that there always is a system pool,
/// and evicted pods have somewhere to go.
pub(super) fn actions(found: &Spec, wanted: &Spec) -> Vec<Action> {
    let mut pools: Vec<_> = wanted.node_pools.iter().map(|pool| (found.pool(&pool.name), pool)).collect();
    pools.sort_by_key(|(old, new)| (!new.is_system(), old.is_some_and(|old| new.count <= old.count)));
    let mut actions = Vec::new();
    for (old, new) in pools {
        let Some(old) = old else {
            actions.push(addition(new));
            continue;
        };
        let name = Some(new.name.as_str());
        actions.extend(resizing(old, new));
        actions.extend(reconfiguration(old, new));
        actions.extend(metadata_change(&new.name, [&found.node_metadata(name)], &wanted.node_metadata(name)));
        actions.extend(scaling(old, new));
    }
    actions.extend(found.node_pools.iter().filter(|pool| wanted.pool(&pool.name).is_none()).map(removal));
    actions
}

/// Returns a problem for each change that a pool cannot take once it exists.
pub(super) fn impossible_changes(found: &Spec, wanted: &Spec, capabilities: &Capabilities) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (index, new) in wanted.node_pools.iter().enumerate() {
        let Some(old) = found.pool(&new.name) else { continue };
        for offer in &capabilities.pool_fields {
            let field = offer.field;
            let from = field.text(old);
            let to = field.text(new);
            let verb = if offer.is_fixed && from != to {
                "change"
            } else if field == PoolField::Storage && new.storage < old.storage {
                "shrink"
            } else {
                continue;
            };
            problems.push(Problem::new(
                field.path(index),
                format!(
                    "The {} of {} cannot {verb} from {} to {}.",
                    field.key(),
                    new.name,
                    or_none(&from),
                    or_none(&to)
                ),
                "Give the pool a new name too: the plan then adds the new one before it removes the old.",
            ));
        }
    }
    problems
}

/// Refuses a change that has more pools on its way than the service allows.
pub(super) fn too_many_pools(found: &Spec, wanted: &Spec, capabilities: &Capabilities) -> Option<Problem> {
    let max_pools = capabilities.max_pools?;
    let added = wanted.node_pools.iter().filter(|pool| found.pool(&pool.name).is_none()).count();
    if added == 0 || found.node_pools.len() + added <= max_pools as usize {
        return None;
    }
    let message = format!("New pools are added before old ones go, and a cluster can have {max_pools}.");
    Some(Problem::new("spec.nodePools", message, "Remove the old ones in a plan of their own."))
}

/// Returns a field's value for a message, in which an empty one is called `none`.
pub(super) fn or_none(text: &str) -> &str {
    if text.is_empty() { "none" } else { text }
}

/// Returns a field's key and value, if the pool states it.
pub(super) fn stated_field(field: PoolField, pool: &NodePool) -> Option<String> {
    let text = field.text(pool);
    (!text.is_empty()).then(|| format!("{} {text}", field.key()))
}

/// Returns a line for each of the fields that changes, or `None` if none does.
fn differences(
    fields: impl IntoIterator<Item = PoolField>,
    old: &NodePool,
    new: &NodePool,
) -> Option<Vec<String>> {
    let mut lines = Vec::new();
    for field in fields {
        let from = field.text(old);
        let to = field.text(new);
        if from != to {
            lines.push(format!("~ {} {} → {}", field.key(), or_none(&from), or_none(&to)));
        }
    }
    (!lines.is_empty()).then_some(lines)
}

fn addition(pool: &NodePool) -> Action {
    let summary = format!("Add pool {} with {}", pool.name, counted(pool.count, "node"));
    let fields = PoolField::all().filter(|field| *field != PoolField::Count);
    Action::new(summary, Impact::InPlace, Change::AddNodes { pool: pool.name.clone(), count: pool.count })
        .keyed(ActionKey::AddPool { pool: pool.name.clone(), count: pool.count })
        .with(fields.filter_map(|field| stated_field(field, pool)).map(|text| format!("+ {text}")))
}

fn resizing(old: &NodePool, new: &NodePool) -> Option<Action> {
    let details = differences(PoolField::SIZE, old, new)?;
    let change = Change::Resize { pool: new.name.clone() };
    let action = Action::new(format!("Resize {}", new.name), Impact::Disruptive, change);
    Some(action.with(details).with(["Its nodes restart"]))
}

fn reconfiguration(old: &NodePool, new: &NodePool) -> Option<Action> {
    let details = differences(PoolField::settings(), old, new)?;
    let change = Change::ConfigurePool { pool: new.name.clone() };
    Some(Action::new(format!("Configure {}", new.name), Impact::InPlace, change).with(details))
}

fn scaling(old: &NodePool, new: &NodePool) -> Option<Action> {
    let count = old.count.abs_diff(new.count);
    if count == 0 {
        return None;
    }
    let pool = new.name.clone();
    let nodes = counted(count, "node");
    let action = if new.count > old.count {
        let change = Change::AddNodes { pool: pool.clone(), count };
        Action::new(format!("Add {nodes} to {pool}"), Impact::InPlace, change)
            .keyed(ActionKey::AddNodes { pool, count })
    } else {
        let change = Change::RemoveNodes { pool: pool.clone(), nodes: Vec::new() };
        Action::new(format!("Remove {nodes} from {pool}"), Impact::Disruptive, change)
            .keyed(ActionKey::RemoveNodes { pool, count })
    };
    Some(action.with([format!("{} → {}", old.count, counted(new.count, "node"))]))
}

fn removal(pool: &NodePool) -> Action {
    let change = Change::RemoveNodes { pool: pool.name.clone(), nodes: Vec::new() };
    Action::new(format!("Remove pool {}", pool.name), Impact::Disruptive, change)
        .keyed(ActionKey::RemovePool { pool: pool.name.clone() })
        .with([format!("{} → 0 nodes; their pods move to other pools", pool.count)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removals_that_ask_the_same_of_a_service_are_approved_separately() {
        let with_web = |count| Spec {
            node_pools: vec![NodePool { name: "web".into(), count, ..NodePool::default() }],
            ..Spec::default()
        };
        let keys =
            [with_web(2), with_web(1), Spec::default()].map(|wanted| actions(&with_web(3), &wanted)[0].key());
        let expected = [
            ActionKey::RemoveNodes { pool: "web".into(), count: 1 },
            ActionKey::RemoveNodes { pool: "web".into(), count: 2 },
            ActionKey::RemovePool { pool: "web".into() },
        ];
        assert_eq!(keys, expected);
    }
}
