use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{PlanDraft, PlanInput, spec_after_failure};
use crate::plan::drift::reason_to_ask;
use crate::plan::{Change, Impact, Plan};
use crate::provider::{InspectedNode, Inspection, NodeState};
use crate::spec::model::{Cluster, NodePool, Spec};
use crate::spec::values::NodeSize;
use crate::spec::values::labels::NodeMetadata;
use crate::spec::values::quantity::{ByteSize, Cores, GIB};
use crate::spec::values::release::Release;

const HOST: NodeSize = NodeSize { cores: Cores(4000), memory: ByteSize(8 * GIB) };

/// A cluster that does exactly what each change says, and no more.
struct Model {
    recorded: Cluster,
    found: Inspection,
}

impl Model {
    fn new(wanted: &Cluster) -> Self {
        let release = wanted.spec.release.unwrap_or(Release::v1(33));
        let found = Inspection { name: "c".into(), release, api_answers: true, ..Inspection::default() };
        let mut model = Self { recorded: wanted.clone(), found };
        model.add(&wanted.spec, None, 1);
        wanted.spec.node_pools.iter().for_each(|pool| model.add(&wanted.spec, Some(&pool.name), pool.count));
        model
    }

    fn add(&mut self, spec: &Spec, pool: Option<&str>, count: u32) {
        let size = pool.map_or(HOST, |pool| spec.pool(pool).unwrap().size_on(HOST));
        for _ in 0..count {
            let mut names = (1..).map(|number| format!("{}-{number}", pool.unwrap_or("control")));
            self.found.nodes.push(InspectedNode {
                name: names.find(|name| self.found.nodes.iter().all(|node| node.name != *name)).unwrap(),
                pool: pool.map(String::from),
                state: NodeState::Ready,
                limit: size,
                allocatable: size,
                marks: spec.node_metadata(pool),
                volumes: Some(Vec::new()),
                ..InspectedNode::default()
            });
        }
    }

    fn node(&mut self, name: &str) -> &mut InspectedNode {
        self.found.nodes.iter_mut().find(|node| node.name == name).unwrap()
    }

    fn plan(&self, wanted: &Cluster) -> PlanDraft {
        let release = wanted.spec.release.unwrap_or(self.found.release);
        PlanInput { recorded: &self.recorded, wanted, release, found: &self.found, host: HOST }.plan()
    }

    fn summaries(&self, wanted: &Cluster) -> Vec<(String, Impact)> {
        self.plan(wanted).actions.into_iter().map(|action| (action.summary, action.impact)).collect()
    }

    fn perform(&mut self, wanted: &Cluster, change: &Change) {
        let spec = &wanted.spec;
        let members = self.found.nodes.iter_mut().filter(|node| node.pool.as_deref() == change.pool());
        match change {
            Change::Create => *self = Self::new(wanted),
            Change::Delete => self.found.nodes.clear(),
            Change::Start { nodes } | Change::Repair { nodes } => {
                nodes.iter().for_each(|name| self.node(name).state = NodeState::Ready)
            }
            Change::Upgrade => self.found.release = spec.release.unwrap(),
            Change::AddNodes { pool, count } => self.add(spec, Some(pool), *count),
            Change::RemoveNodes { nodes, .. } => self.found.nodes.retain(|node| !nodes.contains(&node.name)),
            Change::Resize { pool } => {
                let size = spec.pool(pool).unwrap().size_on(HOST);
                for node in members {
                    node.limit = size;
                    node.allocatable = size;
                }
            }
            Change::Mark { .. } | Change::MarkControlPlane => {
                members.for_each(|node| node.marks = spec.node_metadata(change.pool()))
            }
            Change::Record => {}
            _ => unreachable!("no spec asks for {change:?}"),
        }
        self.recorded = wanted.clone();
    }
}

fn cluster(pools: &[(&str, u32)]) -> Cluster {
    let pool = |&(name, count): &(&str, u32)| NodePool { name: name.into(), count, ..NodePool::default() };
    Cluster {
        name: "c".into(),
        spec: Spec { node_pools: pools.iter().map(pool).collect(), ..Spec::default() },
        ..Cluster::default()
    }
}

fn any_cluster() -> impl Strategy<Value = Cluster> {
    let labels = || prop::collection::btree_map("[ab]", "[xy]", 0..3);
    let taints =
        prop::sample::subsequence(vec!["a=x:NoSchedule", "b:NoExecute", "c=y:PreferNoSchedule"], 0..3)
            .prop_shuffle();
    let pool = (0..4u32, prop::option::of(1..5u32), prop::option::of(1..9u64), labels(), taints);
    let pools = prop::collection::btree_map("[p-s]", pool, 0..4);
    (labels(), prop::option::of(32..36u32), pools).prop_map(|(labels, minor, pools)| {
        let pools = pools.into_iter().map(|(name, (count, cores, memory, labels, taints))| NodePool {
            name,
            count,
            cores: cores.map(|cores| Cores(cores * 1000)),
            memory: memory.map(|gibibytes| ByteSize(gibibytes * GIB)),
            labels,
            taints: taints.into_iter().map(|taint| taint.parse().unwrap()).collect(),
            ..NodePool::default()
        });
        let spec = Spec { release: minor.map(Release::v1), node_pools: pools.collect(), ..Spec::default() };
        Cluster { name: "c".into(), labels, spec }
    })
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn actions_have_the_same_key_exactly_if_they_have_the_same_summary(
        first in any_cluster(),
        second in any_cluster(),
        third in any_cluster(),
    ) {
        let model = Model::new(&first);
        for one in model.plan(&second).actions {
            prop_assert!(!matches!(one.key(), crate::plan::ActionKey::Other { .. }), "{:?}", one);
            for other in model.plan(&third).actions {
                prop_assert_eq!(one.key() == other.key(), one.summary == other.summary);
            }
        }
    }

    #[test]
    fn applying_any_plan_leaves_an_empty_plan(
        first in any_cluster(),
        second in any_cluster(),
        mishaps in prop::collection::vec((any::<prop::sample::Index>(), 0..5), 0..4),
        cut_after in 0..8usize,
    ) {
        let mut model = Model::new(&first);
        prop_assert_eq!(model.summaries(&first), []);
        for (index, mishap) in mishaps {
            let node = index.get_mut(&mut model.found.nodes);
            match mishap {
                0 => node.state = NodeState::Stopped,
                1 => node.state = NodeState::Missing,
                2 => node.marks = NodeMetadata::default(),
                3 if node.pool.is_some() => node.allocatable.memory = ByteSize(GIB / 2),
                _ => node.volumes = Some(vec!["data".into()]),
            }
        }
        // The first attempt is cut short; the second has to finish it.
        for limit in [cut_after, usize::MAX] {
            for action in model.plan(&second).actions.iter().take(limit) {
                model.perform(&second, &action.change);
            }
        }
        prop_assert_eq!(model.summaries(&second), []);
        prop_assert_eq!(model.found.nodes.len() as u32, second.spec.node_count());
    }
}

#[test]
fn a_node_with_data_goes_last_and_its_removal_is_destructive() {
    let mut model = Model::new(&cluster(&[("web", 3)]));
    model.node("web-3").volumes = Some(vec!["default/db".into()]);
    let shrunk = model.plan(&cluster(&[("web", 1)])).actions.remove(0);
    assert_eq!(
        shrunk.change,
        Change::RemoveNodes { pool: "web".into(), nodes: vec!["web-2".into(), "web-1".into()] }
    );
    assert_eq!(shrunk.impact, Impact::Disruptive);
    assert_eq!(
        model.summaries(&cluster(&[])),
        [
            ("Remove pool web".into(), Impact::Destructive),
            ("Let the control plane run workloads".into(), Impact::InPlace)
        ]
    );
    model.node("web-3").volumes = None;
    assert_eq!(model.summaries(&cluster(&[("web", 2)]))[0].1, Impact::Destructive);
}

#[test]
fn only_the_next_release_is_an_upgrade() {
    let model = Model::new(&cluster(&[]));
    let changes = |edit: fn(&mut Spec)| -> Vec<_> {
        let mut wanted = cluster(&[]);
        edit(&mut wanted.spec);
        model.plan(&wanted).actions.into_iter().map(|action| (action.change, action.impact)).collect()
    };
    assert_eq!(changes(|spec| spec.release = Some(Release::v1(33))), []);
    assert_eq!(changes(|spec| spec.release = Some(Release::v1(34))), [(Change::Upgrade, Impact::Disruptive)]);
    let replacement = [(Change::Delete, Impact::Destructive), (Change::Create, Impact::InPlace)];
    assert_eq!(changes(|spec| spec.release = Some(Release::v1(35))), replacement);
    assert_eq!(changes(|spec| spec.release = Some(Release::v1(32))), replacement);
    assert_eq!(changes(|spec| spec.connection = Some("cloud".into())), replacement);
}

#[test]
fn shrinking_is_judged_by_what_the_pods_request_and_use() {
    let mut model = Model::new(&cluster(&[("web", 1)]));
    let mut wanted = cluster(&[("web", 1)]);
    wanted.spec.node_pools[0].memory = Some(ByteSize(GIB));
    assert_eq!(model.summaries(&wanted), [("Resize web".into(), Impact::InPlace)]);
    model.node("web-1").requested.memory = ByteSize(2 * GIB);
    assert_eq!(model.summaries(&wanted), [("Resize web".into(), Impact::Disruptive)]);
    model.node("web-1").memory_in_use = ByteSize(2 * GIB);
    assert_eq!(model.plan(&wanted).problems[0].field, "spec.nodePools[0].memory");
}

#[test]
fn a_resize_that_restarts_a_node_is_disruptive() {
    let mut wanted = cluster(&[("web", 1)]);
    let mut model = Model::new(&wanted);
    model.node("web-1").restarts_to_resize = true;
    wanted.spec.node_pools[0].memory = Some(ByteSize(GIB));
    assert_eq!(model.summaries(&wanted), [("Resize web".into(), Impact::Disruptive)]);
}

#[test]
fn new_nodes_need_pod_ranges_beside_those_that_they_replace() {
    let mut model = Model::new(&cluster(&[("old", 1)]));
    model.found.most_nodes = Some(2);
    let problems = model.plan(&cluster(&[("new", 1)])).problems;
    assert!(problems[0].message.ends_with("makes 3 for a while, and the pods' range has room for 2."));
    assert_eq!(model.plan(&cluster(&[("new", 0)])).problems, []);
    model.found.most_nodes = Some(4);
    assert_eq!(model.plan(&cluster(&[("new", 2)])).problems, []);
    assert_eq!(model.plan(&cluster(&[("new", 3)])).problems.len(), 1);
}

#[test]
fn after_a_failure_the_spec_keeps_what_was_done_and_drops_what_was_not() {
    let old = cluster(&[("a", 2)]);
    let new = cluster(&[("b", 1), ("c", 1)]);
    let mut model = Model::new(&old);
    model.add(&new.spec, Some("b"), 1);
    let kept = spec_after_failure(&old.spec, &new.spec, &model.found);
    assert_eq!(kept.node_pools, cluster(&[("a", 2), ("b", 1)]).spec.node_pools);
}

#[test]
fn a_mount_that_changes_in_any_way_is_not_applied_unasked() {
    let plan = Plan { id: "p".into(), cluster: "c".into(), actions: vec![], warnings: vec![], billing: None };
    let with = |mount: &str| {
        let mut spec = Spec::default();
        spec.docker.mounts.push(format!("{}{mount}", std::env::temp_dir().display()).parse().unwrap());
        spec
    };
    let reason = |mount| reason_to_ask(&plan, &with(":/data:ro"), &with(mount));
    assert_eq!(reason(":/data:ro"), None);
    for mount in [":/data", ":/data:ro,rshared", ":/data:ro,Z", ":/other:ro", "/more:/data:ro"] {
        assert_eq!(reason(mount), Some("it opens more of this computer"), "{mount}");
    }
}
