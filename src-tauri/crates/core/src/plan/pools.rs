//! The actions that bring node pools to their spec.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::edit::{PlanDraft, PlanInput};
use super::{Action, Change, Impact};
use crate::error::Problem;
use crate::provider::observed::InspectedNode;
use crate::spec::draft::cluster::pool_field;
use crate::spec::model::NodePool;
use crate::spec::values::labels::{Labels, NodeMetadata};
use crate::text::{counted, listed};

/// The workers that the spec has no room for. Those without data go first, then broken ones, then the newest.
pub(super) fn leaving<'a>(situation: &PlanInput<'a>) -> Vec<&'a InspectedNode> {
    let pools: BTreeSet<_> = situation.found.nodes.iter().filter_map(|node| node.pool.as_deref()).collect();
    let of_pool = |pool| {
        let mut nodes: Vec<_> = situation.found.pool_nodes(pool).collect();
        nodes.sort_by_key(|node| {
            let holds_data = node.volumes.as_ref().is_some_and(|volumes| !volumes.is_empty());
            let is_healthy = node.state.is_healthy() && node.unfinished.is_none();
            (holds_data, is_healthy, Reverse((node.name.len(), &node.name)))
        });
        let kept = situation.wanted.spec.pool(pool).map_or(0, |pool| pool.count as usize);
        nodes.truncate(nodes.len().saturating_sub(kept));
        nodes
    };
    pools.into_iter().flat_map(of_pool).collect()
}

/// New nodes come first and removals last, so that evicted pods have somewhere to go.
pub(super) fn plan(
    situation: &PlanInput,
    staying: &[&InspectedNode],
    leaving: &[&InspectedNode],
    outline: &mut PlanDraft,
) {
    let pools = &situation.wanted.spec.node_pools;
    outline.actions.extend(pools.iter().filter_map(|pool| growth(situation, pool)));
    outline.problems.extend(too_few_pod_ranges(situation, leaving.len()));
    for (index, pool) in pools.iter().enumerate() {
        let nodes = members(staying, &pool.name);
        outline.actions.extend(resize(situation, pool, &nodes));
        outline.actions.extend(marks(situation, pool, &nodes));
        outline.problems.extend(too_little_memory(index, pool, &nodes));
    }
    for pool in leaving.iter().filter_map(|node| node.pool.as_deref()).collect::<BTreeSet<_>>() {
        outline.actions.push(removal(situation, pool, &members(leaving, pool)));
    }
    for node in leaving {
        let held = node
            .held_pods
            .iter()
            .map(|held| format!("{held}, so draining {} will fail unless that changes.", node.name));
        outline.warnings.extend(held);
    }
}

fn members<'a>(nodes: &[&'a InspectedNode], pool: &str) -> Vec<&'a InspectedNode> {
    nodes.iter().copied().filter(|node| node.pool.as_deref() == Some(pool)).collect()
}

fn growth(situation: &PlanInput, pool: &NodePool) -> Option<Action> {
    let present = situation.found.pool_nodes(&pool.name).count() as u32;
    let count = pool.count.checked_sub(present).filter(|count| *count > 0)?;
    let summary = match present == 0 && situation.recorded.spec.pool(&pool.name).is_none() {
        true => format!("Add pool {} with {}", pool.name, counted(count, "node")),
        false => format!("Add {} to {}", counted(count, "node"), pool.name),
    };
    let mut details = vec![format!("{present} → {}", counted(pool.count, "node"))];
    if present == 0 {
        details.extend(pool.cores.map(|cores| format!("+ cores {cores}")));
        details.extend(pool.memory.map(|memory| format!("+ memory {memory}")));
        details.extend(label_differences(&Labels::new(), &pool.labels));
        details.extend(pool.taints.iter().map(|taint| format!("+ taint {taint}")));
    }
    Some(
        Action::new(summary, Impact::InPlace, Change::AddNodes { pool: pool.name.clone(), count })
            .with(details),
    )
}

/// A new node needs a pod range of its own while those that leave still have theirs.
fn too_few_pod_ranges(situation: &PlanInput, leaving: usize) -> Option<Problem> {
    let (room, wanted) = (situation.found.most_nodes?, situation.wanted.spec.node_count());
    let peak = wanted + leaving as u32;
    let grows = situation.wanted.spec.node_pools.iter().position(|pool| growth(situation, pool).is_some())?;
    // A range that is too small for the spec itself has been refused as such.
    (wanted <= room && peak > room).then(|| {
        Problem::new(
            pool_field(grows, "count"),
            format!(
                "New nodes start before old ones go, which makes {peak} for a while, and the pods' range has room for {room}."
            ),
            "Remove the old nodes first, and add the new ones in a second change.",
        )
    })
}

fn resize(situation: &PlanInput, pool: &NodePool, nodes: &[&InspectedNode]) -> Option<Action> {
    let (host, wanted) = (situation.host, pool.size_on(situation.host));
    let odd: Vec<_> =
        nodes.iter().filter(|node| node.limit != wanted || node.allocatable != wanted).collect();
    let was = odd.first().map(|node| if node.limit == wanted { node.allocatable } else { node.limit })?;
    let or_unlimited = |text: String, is_all: bool| if is_all { "no limit".into() } else { text };
    let mut details = Vec::new();
    if was.cores != wanted.cores {
        let from = or_unlimited(was.cores.to_string(), was.cores == host.cores && pool.cores.is_none());
        details.push(format!(
            "~ cores {from} → {}",
            or_unlimited(wanted.cores.to_string(), pool.cores.is_none())
        ));
    }
    if was.memory != wanted.memory {
        let from = or_unlimited(was.memory.to_string(), was.memory == host.memory);
        details.push(format!(
            "~ memory {from} → {}",
            or_unlimited(wanted.memory.to_string(), pool.memory.is_none())
        ));
    }
    let is_overfull = |node: &&&&InspectedNode| {
        node.requested.cores > wanted.cores || node.requested.memory > wanted.memory
    };
    let overfull: Vec<_> = odd.iter().filter(is_overfull).map(|node| &node.name).collect();
    let shrinks = wanted.cores < was.cores || wanted.memory < was.memory;
    let (impact, effect) = match overfull.is_empty() {
        true if situation.found.api_answers || !shrinks => (Impact::InPlace, "Running pods stay".into()),
        true => (Impact::Disruptive, "Pods that no longer fit will be ended".into()),
        false => (
            Impact::Disruptive,
            format!("Pods on {} request more than that; some will be ended", listed(overfull)),
        ),
    };
    details.push(effect);
    Some(
        Action::new(format!("Resize {}", pool.name), impact, Change::Resize { pool: pool.name.clone() })
            .with(details),
    )
}

fn too_little_memory(index: usize, pool: &NodePool, nodes: &[&InspectedNode]) -> Option<Problem> {
    let wanted = pool.memory?;
    let node = nodes.iter().find(|node| node.limit.memory > wanted && node.memory_in_use > wanted)?;
    Some(Problem::new(
        pool_field(index, "memory"),
        format!("{} uses {} now, which is more than {wanted}.", node.name, node.memory_in_use.rounded()),
        "Choose more, or stop some of its pods first.",
    ))
}

fn marks(situation: &PlanInput, pool: &NodePool, nodes: &[&InspectedNode]) -> Option<Action> {
    marking(
        &pool.name,
        nodes.iter().map(|node| &node.marks),
        &situation.wanted.spec.node_metadata(Some(&pool.name)),
    )
}

pub(super) fn marking<'a>(
    pool: &str,
    found: impl Iterator<Item = &'a NodeMetadata>,
    wanted: &NodeMetadata,
) -> Option<Action> {
    let (mut labels, mut taints, mut evicts) = (BTreeSet::new(), BTreeSet::new(), false);
    for marks in found {
        labels.extend(label_differences(&marks.labels, &wanted.labels));
        taints.extend(marks.taints.difference(&wanted.taints).map(|taint| format!("- taint {taint}")));
        taints.extend(wanted.taints.difference(&marks.taints).map(|taint| format!("+ taint {taint}")));
        evicts |= wanted.taints.difference(&marks.taints).any(|taint| taint.evicts());
    }
    let what = match (labels.is_empty(), taints.is_empty()) {
        (true, true) => return None,
        (false, true) => "labels",
        (true, false) => "taints",
        (false, false) => "labels and taints",
    };
    let (impact, effect) = match evicts {
        true => (Impact::Disruptive, "Pods that do not tolerate it are evicted"),
        false => (Impact::InPlace, "Running pods stay"),
    };
    let change = Change::Mark { pool: pool.into() };
    Some(
        Action::new(format!("Change the {what} of {pool}"), impact, change)
            .with(labels)
            .with(taints)
            .with([effect]),
    )
}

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

fn removal(situation: &PlanInput, pool: &str, nodes: &[&InspectedNode]) -> Action {
    let summary = match situation.wanted.spec.pool(pool) {
        Some(_) => format!("Remove {} from {pool}", counted(nodes.len(), "node")),
        None => format!("Remove pool {pool}"),
    };
    let names: Vec<_> = nodes.iter().map(|node| node.name.clone()).collect();
    let present = situation.found.pool_nodes(pool).count();
    let mut details =
        vec![format!("{present} → {}; drains {}", counted(present - nodes.len(), "node"), listed(&names))];
    let mut impact = Impact::Disruptive;
    for node in nodes {
        let loss = match node.volumes.as_deref() {
            Some([]) => None,
            Some(volumes) => {
                Some(format!("{} holds the data of {}, which is lost", node.name, listed(volumes)))
            }
            None => Some(format!("{} may hold volume data; start the cluster first to find out", node.name)),
        };
        impact = if loss.is_some() { Impact::Destructive } else { impact };
        details.extend(loss);
        details.extend(node.lone_pods.iter().map(|pod| format!("Nothing will start the pod {pod} again")));
    }
    Action::new(summary, impact, Change::RemoveNodes { pool: pool.into(), nodes: names }).with(details)
}
