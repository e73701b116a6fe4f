//! What in a plan is drift, what may be applied unasked, and the spec that accepts what has been found.

use serde_json::{Value, json};

use super::{Action, Change, Effect, Impact, Plan};
use crate::provider::capabilities::NodeSize;
use crate::provider::observed::Inspection;
use crate::spec::docker::DockerOptions;
use crate::spec::model::Spec;

/// The fields that may be set unasked, as far as no other rule of [`reason_to_ask`] objects. Any other field waits
/// for approval, and so does one that specs gain later.
const SAFE_FIELDS: &[&str] = &[
    "connection",
    "release",
    "timeouts",
    "addons",
    "nodePools.name",
    "nodePools.count",
    "nodePools.cores",
    "nodePools.memory",
    "nodePools.labels",
    "nodePools.taints",
    "nodePools.docker.ports",
    "docker.images",
    "docker.ports",
    "docker.loadBalancers",
    "docker.controlPlane.labels",
    "docker.controlPlane.ports",
];

/// Of a plan for the cluster's own spec. A node that is down is no drift, and a cluster that is down hides any.
pub fn drift(plan: &Plan) -> Vec<&Action> {
    let is_down = plan
        .actions
        .iter()
        .any(|action| matches!(action.change, Change::Start { .. } | Change::Create | Change::Settle));
    let counts = |action: &&Action| action.change.pool().is_some() || action.change.is_of_addon();
    plan.actions.iter().filter(counts).filter(|_| !is_down).collect()
}

/// Why the way from `old` to `new` needs a person. A file that is cut short looks like a wish to remove things.
pub fn reason_to_ask(plan: &Plan, old: &Spec, new: &Spec) -> Option<&'static str> {
    let any = |holds: &dyn Fn(&Action) -> bool| plan.actions.iter().any(holds);
    let costs = |action: &Action| match action.change {
        Change::Addon { .. } => action.objects.iter().any(|object| object.may_be_billed),
        _ => !matches!(action.change, Change::Record | Change::RemoveAddon { .. }),
    };
    let removes = |action: &Action| {
        matches!(action.change, Change::RemoveNodes { .. } | Change::RemoveAddon { .. })
            || action.objects.iter().any(|object| object.effect == Effect::Remove)
    };
    let opens = |spec: &Spec| {
        let ports = spec
            .port_mappings()
            .into_iter()
            .filter(|it| !it.port.address.is_loopback())
            .map(|it| it.port.to_string());
        let mounts = spec
            .node_sections()
            .into_iter()
            .flat_map(|(_, _, options)| options.mounts)
            .map(|mount| mount.to_string());
        ports.chain(mounts).collect::<Vec<_>>()
    };
    // A service fills its own fields in, and so does the choice of an image.
    let stated = |spec: &Spec| {
        let docker = DockerOptions { image: None, ..spec.docker.clone() };
        json!([spec.addons, plan.billing.is_none().then_some((&spec.node_pools, docker))])
    };
    let reasons = [
        (any(&|action| action.impact == Impact::Destructive), "it loses data"),
        (plan.billing.is_some() && any(&costs), "it may be billed"),
        (any(&removes) || lacks(&stated(new), &stated(old)), "it removes something"),
        (
            any(&|action| matches!(action.change, Change::Start { .. } | Change::Create)),
            "the cluster is not running",
        ),
        (old.ttl != new.ttl, "it changes when the cluster is deleted"),
        (opens(new).iter().any(|opening| !opens(old).contains(opening)), "it opens more of this computer"),
        (
            // A service rewrites its fields, so there only the actions tell what changes.
            any(&|action| !is_safe(&action.change))
                || (plan.billing.is_none() && sets_unsafe_field("", &json!(new), &json!(old))),
            "it changes how the nodes are set up",
        ),
    ];
    reasons.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason)
}

/// A rebuild is not among them, since it can come from a file that the spec names, such as a CA certificate.
fn is_safe(change: &Change) -> bool {
    matches!(
        change,
        Change::Repair { .. }
            | Change::Upgrade
            | Change::AddNodes { .. }
            | Change::Resize { .. }
            | Change::Mark { .. }
            | Change::MarkControlPlane
            | Change::Publish
            | Change::Load { .. }
            | Change::Addon { .. }
            | Change::Record
    )
}

/// Whether `new` gives another value than `old` to `field`, or to one within it, that is not listed as safe.
fn sets_unsafe_field(field: &str, new: &Value, old: &Value) -> bool {
    match new {
        _ if new == old || SAFE_FIELDS.contains(&field) => false,
        Value::Null => false,
        Value::Object(fields) => fields.iter().any(|(key, value)| {
            sets_unsafe_field(format!("{field}.{key}").trim_start_matches('.'), value, &old[key])
        }),
        Value::Array(pools) if field == "nodePools" => {
            pools.iter().any(|pool| sets_unsafe_field(field, pool, namesake(old, pool)))
        }
        Value::Array(items) => !items.is_empty(),
        _ => true,
    }
}

/// The entry of `list` with the name of `item`, or else null.
fn namesake<'a>(list: &'a Value, item: &Value) -> &'a Value {
    list.as_array().and_then(|list| list.iter().find(|it| it["name"] == item["name"])).unwrap_or_default()
}

/// Whether `old` has a field or an item that `new` has not.
fn lacks(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(fields) => fields.iter().any(|(key, value)| lacks(&new[key], value)),
        Value::Array(items) => items.iter().enumerate().any(|(index, item)| {
            lacks(if item["name"].is_string() { namesake(new, item) } else { &new[index] }, item)
        }),
        Value::Null | Value::Bool(false) => false,
        _ => matches!(new, Value::Null | Value::Bool(false)),
    }
}

/// The spec with its pools as they are now. Where a pool's nodes differ, the one that was changed counts.
pub fn accepted(spec: &Spec, found: &Inspection, host: NodeSize) -> Spec {
    let mut accepted = spec.clone();
    if let Some(standing) = &found.managed {
        accepted.node_pools.clone_from(&standing.spec.node_pools);
        return accepted;
    }
    for pool in &mut accepted.node_pools {
        let (name, size) = (pool.name.clone(), pool.size_on(host));
        pool.count = found.pool_nodes(&name).count() as u32;
        if let Some(limit) = found.pool_nodes(&name).map(|node| node.limit).find(|limit| *limit != size) {
            pool.cores = Some(limit.cores).filter(|cores| *cores != host.cores);
            pool.memory = Some(limit.memory).filter(|memory| *memory != host.memory);
        }
        if let Some(node) = found.pool_nodes(&name).find(|node| node.marks != spec.node_metadata(Some(&name)))
        {
            (pool.labels, pool.taints) =
                (node.marks.labels.clone(), node.marks.taints.iter().cloned().collect());
        }
    }
    accepted
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::model::{Cluster, NodePool};

    const SETUP: Option<&str> = Some("it changes how the nodes are set up");

    fn reason(change: Change, edit: fn(&mut Spec)) -> Option<&'static str> {
        let mut old = Spec::default();
        old.docker.image = Some("kindest/node:v1.34.0".into());
        let mut new = old.clone();
        edit(&mut new);
        let plan = Plan::new(&Cluster::default(), &(), vec![Action::new("", Impact::InPlace, change)]);
        reason_to_ask(&plan, &old, &new)
    }

    #[test]
    fn what_nodes_run_or_trust_waits_for_approval() {
        assert_eq!(reason(Change::Upgrade, |spec| spec.docker.image = Some("stranger/node:1".into())), SETUP);
        assert_eq!(reason(Change::Rebuild { nodes: Vec::new() }, |_| {}), SETUP);
        let edits: [fn(&mut Spec); 5] = [
            |spec| spec.docker.mirrors.extend([("docker.io".into(), "https://mirror.example".into())]),
            |spec| spec.docker.certificates.push("/ca.pem".into()),
            |spec| spec.docker.registry_image = Some("stranger/registry:1".into()),
            |spec| spec.docker.containerd_patches.push("version = 2".into()),
            |spec| spec.docker.dns_search.push("corp.example".into()),
        ];
        for (index, edit) in edits.into_iter().enumerate() {
            assert_eq!(reason(Change::Record, edit), SETUP, "{index}");
        }
    }

    #[test]
    fn pools_and_loaded_images_do_not_wait() {
        let adding = Change::AddNodes { pool: "web".into(), count: 2 };
        let edit = |spec: &mut Spec| {
            spec.node_pools.push(NodePool { name: "web".into(), count: 2, ..NodePool::default() });
            spec.docker.images.push("shop:dev".into());
            spec.docker.image = None;
        };
        assert_eq!(reason(adding, edit), None);
    }

    #[test]
    fn a_field_that_is_not_listed_waits() {
        let old = json!({"nodePools": [{"name": "web"}], "docker": {}});
        for new in [
            json!({"novelty": 1}),
            json!({"docker": {"novelty": ["a"]}}),
            json!({"nodePools": [{"name": "web", "docker": {"novelty": true}}]}),
        ] {
            assert!(sets_unsafe_field("", &new, &old), "{new}");
        }
    }
}
