//! Plans the way from a cluster that exists to its new spec.

use super::{Action, ActionKey, Change, Impact, creation, deletion, docker, pools};
use crate::error::Problem;
use crate::provider::capabilities::NodeSize;
use crate::provider::observed::{InspectedNode, Inspection, NodeState};
use crate::spec::model::{Cluster, NodePool, Spec};
use crate::spec::values::labels::{Labels, NodeMetadata};
use crate::spec::values::release::Release;
use crate::text::listed;

pub struct PlanInput<'a> {
    /// The spec that was last applied.
    pub recorded: &'a Cluster,
    pub wanted: &'a Cluster,
    /// The release that `wanted` comes down to.
    pub release: Release,
    pub found: &'a Inspection,
    pub host: NodeSize,
}

#[derive(Debug, Default)]
pub struct PlanDraft {
    pub actions: Vec<Action>,
    pub warnings: Vec<String>,
    pub problems: Vec<Problem>,
}

impl PlanInput<'_> {
    pub fn plan(&self) -> PlanDraft {
        let is_headless = self.found.control_plane().is_none();
        let beheading = || is_headless.then(|| "Its control plane was removed, with its data".into());
        let reason = self
            .reason_to_move()
            .or_else(beheading)
            .or_else(|| self.reason_not_to_upgrade())
            .or_else(|| docker::reason_to_replace(&self.recorded.spec, &self.wanted.spec))
            .or_else(|| self.found.reason_to_replace.clone());
        if let Some(reason) = reason {
            return self.replacement(reason, !self.found.nodes.is_empty());
        }
        let mut outline = PlanDraft::default();
        let leaving = pools::leaving(self);
        let staying: Vec<_> = self
            .found
            .nodes
            .iter()
            .filter(|node| !leaving.iter().any(|gone| gone.name == node.name))
            .collect();
        outline.actions.extend(ensure_running(self.found, &staying));
        outline.actions.extend(self.upgrade());
        outline.actions.extend(docker::rebuild(self, &staying));
        pools::plan(self, &staying, &leaving, &mut outline);
        outline.actions.extend(self.control_plane_role());
        outline.actions.extend(docker::host_integration(self.found, &self.wanted.spec));
        let bookkeeping = self.bookkeeping(&outline.actions);
        outline.actions.extend(bookkeeping);
        outline
    }

    /// Why the spec needs a new cluster, whatever the provider.
    pub(super) fn reason_to_move(&self) -> Option<String> {
        let (here, there) = (self.recorded.spec.connection(), self.wanted.spec.connection());
        (here != there).then(|| format!("A cluster cannot move from {here} to {there}"))
    }

    pub(super) fn reason_not_to_upgrade(&self) -> Option<String> {
        let (from, to) = (self.found.release, self.release);
        let next = from.next();
        match to < from {
            true => Some(format!("Kubernetes cannot go back from {from} to {to}")),
            false => (to > next).then(|| {
                format!(
                    "Kubernetes cannot skip from {from} to {to}; to keep the data, upgrade to {next} first"
                )
            }),
        }
    }

    pub(super) fn replacement(&self, reason: String, has_data: bool) -> PlanDraft {
        let mut delete = deletion(&self.wanted.name);
        if !has_data {
            (delete.impact, delete.details) = (Impact::InPlace, Vec::new());
        }
        delete.details.insert(0, reason);
        PlanDraft { actions: vec![delete, creation(self.wanted, Some(self.release))], ..PlanDraft::default() }
    }

    fn upgrade(&self) -> Option<Action> {
        let (from, to) = (self.found.release, self.release);
        let image =
            self.wanted.spec.docker.image.as_ref().filter(|image| self.found.image.as_ref() != Some(image));
        let summary = match image {
            _ if from != to => format!("Upgrade from {from} to {to}"),
            Some(image) => format!("Change the node image to {image}"),
            None => return None,
        };
        let details = ["Every node and pod restarts", "API objects and volume data stay"];
        let key = match image {
            Some(image) if from == to => ActionKey::ChangeImage { image: image.clone() },
            _ => ActionKey::Upgrade { from, to },
        };
        Some(Action::new(summary, Impact::Disruptive, Change::Upgrade).keyed(key).with(details))
    }

    fn control_plane_role(&self) -> Option<Action> {
        let takes_workloads = self.wanted.spec.control_plane_takes_workloads();
        let marks = &self.found.control_plane()?.marks;
        let wanted = self.wanted.spec.node_metadata(None);
        let own = |labels: &Labels| -> Labels {
            let reserved = NodeMetadata::of_reserved_control_plane().labels;
            labels.clone().into_iter().filter(|(key, _)| !reserved.contains_key(key)).collect()
        };
        let (summary, detail) = match takes_workloads {
            _ if *marks == wanted => return None,
            _ if marks.taints == wanted.taints => {
                ("Change the labels of the control plane", "Running pods stay")
            }
            true => ("Let the control plane run workloads", "No untainted worker is left"),
            false => ("Keep new workloads off the control plane", "Running pods stay"),
        };
        Some(
            Action::new(summary, Impact::InPlace, Change::MarkControlPlane)
                .with(pools::label_differences(&own(&marks.labels), &own(&wanted.labels)))
                .with([detail]),
        )
    }

    /// Changes that touch no node, and so show in no other action.
    pub(super) fn bookkeeping(&self, others: &[Action]) -> Option<Action> {
        let (old, new) = (&self.recorded.spec, &self.wanted.spec);
        let mut details = pools::label_differences(&self.recorded.labels, &self.wanted.labels);
        if others.iter().any(|action| matches!(action.change, Change::Configure { .. })) {
            details.clear();
        }
        let but_for_count = |pool: &NodePool| NodePool { count: 0, ..pool.clone() };
        let but_for_docker = |pool: &NodePool| NodePool { docker: Default::default(), ..pool.clone() };
        details.extend(super::lifetime_change(old.ttl, new.ttl, "this change"));
        details.extend((old.timeouts != new.timeouts).then(|| "~ timeouts".into()));
        let is_upgrading = others.iter().any(|action| action.change == Change::Upgrade);
        details
            .extend((old.docker.image != new.docker.image && !is_upgrading).then(|| "~ docker.image".into()));
        if others.is_empty() {
            details.extend(docker::changed_keys(old, new).iter().map(|key| format!("~ docker.{key}")));
        }
        for name in pool_names(old, new) {
            let is_covered = others.iter().any(|action| action.change.pool() == Some(name));
            match (old.pool(name), new.pool(name)) {
                (old, new) if is_covered || old == new => {}
                (Some(old), Some(new))
                    if !others.is_empty() && but_for_docker(old) == but_for_docker(new) => {}
                (Some(old), Some(new)) if new.is_autoscaled() && but_for_count(old) == but_for_count(new) => {
                }
                (None, _) => details.push(format!("+ pool {name}")),
                (_, None) => details.push(format!("- pool {name}")),
                _ => details.push(format!("~ pool {name}")),
            }
        }
        (!details.is_empty())
            .then(|| Action::new("Update the spec", Impact::InPlace, Change::Record).with(details))
    }
}

fn pool_names<'a>(one: &'a Spec, other: &'a Spec) -> std::collections::BTreeSet<&'a str> {
    one.node_pools.iter().chain(&other.node_pools).map(|pool| pool.name.as_str()).collect()
}

/// What brings those of `nodes` back that are down.
pub fn ensure_running(found: &Inspection, nodes: &[&InspectedNode]) -> Option<Action> {
    let down: Vec<_> =
        nodes.iter().filter(|node| !node.state.is_healthy() || node.unfinished.is_some()).collect();
    let names: Vec<_> = down.iter().map(|node| node.name.clone()).collect();
    let trouble = |node: &&&InspectedNode| match (node.state, &node.unfinished) {
        (NodeState::Missing, _) => {
            Some(format!("{} has no container; it gets a new one, and keeps its volume", node.name))
        }
        (_, Some(work)) => Some(format!("{}: {work}", node.name)),
        _ if found.is_stopped() => None,
        (NodeState::Stopped, _) => Some(format!("{} is stopped", node.name)),
        _ => Some(format!("{} is not Ready", node.name)),
    };
    let details: Vec<_> = down.iter().filter_map(trouble).collect();
    let action = match found.is_stopped() {
        _ if down.is_empty() => return None,
        true => Action::new(format!("Start {}", found.name), Impact::InPlace, Change::Start { nodes: names }),
        false => Action::new(
            format!("Repair {}", listed(&names)),
            Impact::InPlace,
            Change::Repair { nodes: names },
        ),
    };
    let restarts_pods = down.iter().any(|node| node.is_outdated && node.state == NodeState::Ready);
    Some(Action {
        impact: if restarts_pods { Impact::Disruptive } else { Impact::InPlace },
        ..action.with(details)
    })
}

/// The spec to keep after a change from `old` to `new` stopped half-way: the old one, but true to
/// the nodes and the release that exist, so that the next plan undoes nothing by surprise.
pub fn spec_after_failure(old: &Spec, new: &Spec, found: &Inspection) -> Spec {
    if let Some(standing) = &found.managed {
        let (connection, timeouts) = (old.connection.clone(), old.timeouts.clone());
        return if standing.spec.node_pools.is_empty() {
            old.clone()
        } else {
            Spec { connection, timeouts, ttl: old.ttl, addons: old.addons.clone(), ..standing.spec.clone() }
        };
    }
    let mut spec = old.clone();
    spec.node_pools.extend(new.node_pools.iter().filter(|pool| old.pool(&pool.name).is_none()).cloned());
    spec.node_pools.retain_mut(|pool| {
        let [before, after] = [old, new].map(|spec| spec.pool(&pool.name).map_or(0, |pool| pool.count));
        pool.count =
            (found.pool_nodes(&pool.name).count() as u32).clamp(before.min(after), before.max(after));
        pool.count > 0 || old.pool(&pool.name).is_some()
    });
    if old.release != Some(found.release) || (new.docker.image.is_some() && new.docker.image == found.image) {
        (spec.release, spec.docker.image) = (Some(found.release), new.docker.image.clone());
    }
    spec
}

#[doc(hidden)]
pub use self::{PlanDraft as Outline, PlanInput as Situation, ensure_running as revival};
