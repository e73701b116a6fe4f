//! What in a plan is drift, what may be applied unasked, and the spec that accepts what has been found.

use serde_json::{Value, json};

use super::{Action, Change, Effect, Impact, Plan};
use crate::capabilities::NodeSize;
use crate::docker::DockerOptions;
use crate::observed::Inspection;
use crate::spec::Spec;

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
            .publications()
            .into_iter()
            .filter(|it| !it.port.address.is_loopback())
            .map(|it| it.port.to_string());
        let mounts = spec
            .reaches()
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
    ];
    reasons.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason)
}

/// Whether `old` has a field or an item that `new` has not.
fn lacks(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(fields) => fields.iter().any(|(key, value)| lacks(&new[key], value)),
        Value::Array(items) => items.iter().enumerate().any(|(index, item)| {
            let namesake = || new.as_array()?.iter().find(|it| it["name"] == item["name"]);
            lacks(if item["name"].is_string() { namesake().unwrap_or_default() } else { &new[index] }, item)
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
        if let Some(node) = found.pool_nodes(&name).find(|node| node.marks != spec.marks(Some(&name))) {
            (pool.labels, pool.taints) =
                (node.marks.labels.clone(), node.marks.taints.iter().cloned().collect());
        }
    }
    accepted
}
