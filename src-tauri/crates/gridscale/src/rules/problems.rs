//! Words a violation of a template's rules as a problem with a field of the spec.

use serde_json::Value;
use skerry_core::Problem;
use skerry_core::spec::values::Release;
use skerry_core::spec::{Field, PoolField, Spec, pool_field};
use skerry_core::text::{printable, quoted};

use crate::resources::parameters::{self, CIDR, POOL_KEYS, SURGE_NODES};
use crate::resources::schema::Violation;

/// The parameter that a violation is about.
struct Subject<'a> {
    /// The parameter's name in a spec, or else gridscale's.
    key: String,
    /// The name of the pool that has the parameter, unless it is cluster-wide.
    pool: Option<&'a str>,
}

fn subject<'a>(violation: &Violation, parameters: &'a Value) -> Subject<'a> {
    match violation.path.as_slice() {
        [pools, index, key, ..] if pools == "pools" => {
            let field = POOL_KEYS
                .iter()
                .find(|(_, other)| other == key)
                .map_or(key.as_str(), |(field, _)| field.key());
            let pool =
                index.parse().ok().and_then(|index: usize| parameters["pools"][index]["name"].as_str());
            Subject { key: printable(field), pool }
        }
        path => Subject { key: printable(&path.join(".")), pool: None },
    }
}

/// Returns whether the value that breaks a rule is another in `wanted` than in `current`. Pools are matched by name.
pub fn is_changed(violation: &Violation, current: &Value, wanted: &Value) -> bool {
    match (violation.path.as_slice(), subject(violation, wanted).pool) {
        ([_, _, key, ..], Some(name)) => {
            let [before, after] = [current, wanted].map(|parameters| {
                parameters::items(&parameters["pools"])
                    .find(|pool| pool["name"] == name)
                    .map(|pool| &pool[key])
            });
            before != after
        }
        (path, _) => path.first().is_none_or(|key| current[key] != wanted[key]),
    }
}

/// Returns the problem for a value that the spec would send.
pub fn spec_problem(violation: &Violation, parameters: &Value, spec: &Spec) -> Problem {
    let Subject { key, pool } = subject(violation, parameters);
    let index = spec.node_pools.iter().position(|other| Some(other.name.as_str()) == pool);
    let (field, remedy) = match (index, key.as_str()) {
        (Some(index), _) if key == "name" || PoolField::all().any(|field| field.key() == key) => {
            (pool_field(index, &key), "Change it.")
        }
        (_, "pools") => ("spec.nodePools".into(), "Change their number."),
        (_, SURGE_NODES) => (Field::SurgeNode.path(), "Change it."),
        (_, CIDR) => (Field::ClusterCidr.path(), "Change it."),
        _ => (
            "spec.release".into(),
            "A spec has no field for that. Set it in gridscale's panel, or choose another release.",
        ),
    };
    Problem::new(field, format!("On gridscale, {key} must {}.", violation.requirement), remedy)
}

/// Returns the problem for a value that the cluster has now, and that a later release does not allow.
pub fn upgrade_blocker(violation: &Violation, parameters: &Value, release: Release) -> Problem {
    let Subject { key, pool } = subject(violation, parameters);
    let of_pool = pool.map(|name| format!(" of {}", quoted(name))).unwrap_or_default();
    let message = format!("For release {release}, {key}{of_pool} must {}.", violation.requirement);
    Problem::new("spec.release", message, "Change that first, in a plan of its own.")
}
