//! Changes to labels and taints.

use std::collections::BTreeSet;

use super::action::{Action, Impact};
use super::key::ActionKey;
use crate::provider::change::Change;
use crate::spec::values::{Labels, NodeMetadata};

/// Returns the action that gives a pool the `wanted` labels and taints, if any of its nodes was `found` with others.
pub(super) fn metadata_change<'a>(
    pool: &str,
    found: impl IntoIterator<Item = &'a NodeMetadata>,
    wanted: &NodeMetadata,
) -> Option<Action> {
    let mut labels = BTreeSet::new();
    let mut taints = BTreeSet::new();
    let mut evicts = false;
    for node in found {
        labels.extend(label_differences(&node.labels, &wanted.labels));
        taints.extend(node.taints.difference(&wanted.taints).map(|taint| format!("- taint {taint}")));
        for taint in wanted.taints.difference(&node.taints) {
            taints.insert(format!("+ taint {taint}"));
            evicts |= taint.evicts();
        }
    }
    if labels.is_empty() && taints.is_empty() {
        return None;
    }
    let (what, key) = if taints.is_empty() {
        ("labels", ActionKey::SetLabels { pool: pool.into() })
    } else if labels.is_empty() {
        ("taints", ActionKey::SetTaints { pool: pool.into() })
    } else {
        ("labels and taints", ActionKey::SetLabelsAndTaints { pool: pool.into() })
    };
    let impact = if evicts { Impact::Disruptive } else { Impact::InPlace };
    let effect = if evicts { "Pods that do not tolerate it are evicted" } else { "Running pods stay" };
    let action =
        Action::new(format!("Change the {what} of {pool}"), impact, Change::Mark { pool: pool.into() });
    Some(action.keyed(key).with(labels).with(taints).with([effect]))
}

/// Returns a line for each label that is added, removed or changed.
pub(super) fn label_differences(old: &Labels, new: &Labels) -> Vec<String> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let difference = |key| match (old.get(key), new.get(key)) {
        (None, Some(value)) => Some(format!("+ label {key}={value}")),
        (Some(value), None) => Some(format!("- label {key}={value}")),
        (Some(before), Some(after)) if before != after => Some(format!("~ label {key}={before} → {after}")),
        _ => None,
    };
    keys.into_iter().filter_map(difference).collect()
}
