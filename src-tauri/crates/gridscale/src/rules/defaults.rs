//! The template whose rules a spec has to meet, and the values that a spec gets where it is silent.

use serde_json::{Value, json};
use skerry_cloud::{default_pool, whole_number};
use skerry_core::provider::ManagedStatus;
use skerry_core::spec::{NodePool, PoolField, Spec};

use crate::resources::clusters;
use crate::resources::parameters::{self, CIDR};
use crate::resources::schema::pool_rules;
use crate::resources::templates::{ServiceTemplate, ServiceTemplates};

/// A numeric field of a pool, with the values that hold where a template states none.
pub struct NumericField {
    pub field: PoolField,
    key: &'static str,
    default: u32,
    /// The smallest and the largest value.
    pub bounds: [u32; 2],
}

/// The smallest and the largest pool, where a template does not say.
pub const COUNT_BOUNDS: [u32; 2] = [1, 30];
/// Every numeric field of a pool.
pub const NUMERIC_FIELDS: [NumericField; 4] = [
    NumericField { field: PoolField::Count, key: "count", default: 1, bounds: COUNT_BOUNDS },
    NumericField { field: PoolField::Cores, key: "cores", default: 2, bounds: [1, 32] },
    NumericField { field: PoolField::Memory, key: "ram", default: 4, bounds: [2, 192] },
    NumericField { field: PoolField::Storage, key: "storage", default: 30, bounds: [30, 1024] },
];

/// Returns the templates that the cluster passes through, ending with the one whose rules the spec has to meet.
pub fn template_path<'a>(
    templates: &'a ServiceTemplates,
    spec: &Spec,
    existing: Option<&ManagedStatus>,
) -> Vec<&'a ServiceTemplate> {
    if let Some(current) = existing.and_then(|status| templates.get(clusters::template_id(status))) {
        let Some(release) = spec.release.filter(|release| *release != current.release) else {
            return vec![current];
        };
        let route = templates.route(current, release);
        if !route.is_empty() {
            return [vec![current], route].concat();
        }
    }
    templates.nearest_to(spec.release).into_iter().collect()
}

/// Returns the smallest and the largest value that a rule allows.
pub fn bounds(rule: &Value, fallback: [u32; 2]) -> [u32; 2] {
    let min = whole_number(&rule["min"]).unwrap_or(fallback[0]);
    [min, whole_number(&rule["max"]).unwrap_or(fallback[1]).max(min)]
}

/// Returns the pool that results if a spec states nothing about it.
pub fn pool_defaults(rules: &Value) -> NodePool {
    let mut pool = json!({});
    for number in NUMERIC_FIELDS {
        let rule = &rules[number.key];
        let [min, max] = bounds(rule, number.bounds);
        let stated = whole_number(&rule["default"]).or(whole_number(&rule["allowed"][0]));
        pool[number.key] = json!(stated.unwrap_or(number.default).clamp(min, max));
    }
    let rule = &rules["storage_type"];
    pool["storage_type"] =
        json!(rule["default"].as_str().or(rule["allowed"][0].as_str()).unwrap_or("storage"));
    parameters::read_pool(&pool)
}

/// Fills in what the spec leaves out: from the `live` cluster, or else from the template's defaults.
pub fn completed(spec: &Spec, live: Option<&Spec>, template: &ServiceTemplate) -> Spec {
    let rules = pool_rules(&template.schema);
    let mut spec = spec.clone();
    spec.release.get_or_insert(template.release);
    if spec.node_pools.is_empty() {
        let count = bounds(&rules["count"], [1, 1])[0].max(1);
        spec.node_pools =
            live.map_or_else(|| vec![NodePool { count, ..default_pool() }], |live| live.node_pools.clone());
    }
    let defaults = pool_defaults(rules);
    for pool in &mut spec.node_pools {
        let base = live.and_then(|live| live.pool(&pool.name)).unwrap_or(&defaults);
        pool.cores = pool.cores.or(base.cores);
        pool.memory = pool.memory.or(base.memory);
        pool.storage = pool.storage.or(base.storage);
        pool.storage_type = pool.storage_type.take().or(base.storage_type.clone());
    }
    let cidr = &mut spec.gridscale.cluster_cidr;
    let live_cidr = live.map(|live| live.gridscale.cluster_cidr.clone());
    // gridscale need not repeat a default that it was not given.
    let is_unstated_default =
        live_cidr == Some(None) && cidr.as_deref() == template.schema[CIDR]["default"].as_str();
    if cidr.is_none() || is_unstated_default {
        *cidr = live_cidr.flatten();
    }
    spec
}
