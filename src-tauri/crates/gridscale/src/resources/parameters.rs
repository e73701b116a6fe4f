//! Converts between a spec and gridscale's `parameters`. Keys that a spec has no field for are left as they are.

use serde_json::{Value, json};
use skerry_cloud::whole_number;
use skerry_core::spec::values::{ByteSize, Cores, GIB, POOL_LABEL, Taint};
use skerry_core::spec::{GridscaleOptions, NodePool, PoolField, Spec};

use super::schema::{self, pool_rules};

/// The key of the range of pod addresses.
pub const CIDR: &str = "k8s_cluster_cidr";
/// The key of the number of extra nodes that a cluster gets during an upgrade.
pub const SURGE_NODES: &str = "k8s_surge_node_count";
/// The key of each field of a pool.
pub const POOL_KEYS: [(PoolField, &str); 7] = [
    (PoolField::Count, "count"),
    (PoolField::Cores, "cores"),
    (PoolField::Memory, "ram"),
    (PoolField::Storage, "storage"),
    (PoolField::StorageType, "storage_type"),
    (PoolField::Labels, "labels"),
    (PoolField::Taints, "taints"),
];

/// Returns what one of gridscale's numbers is worth in the field's own unit.
pub fn unit(field: PoolField) -> u64 {
    match field {
        PoolField::Cores => 1000,
        PoolField::Memory | PoolField::Storage => GIB,
        _ => 1,
    }
}

/// Returns the spec that the parameters stand for, without a release.
pub fn spec(parameters: &Value) -> Spec {
    let cluster_cidr = parameters[CIDR].as_str().filter(|cidr| !cidr.is_empty()).map(String::from);
    let surge_node = whole_number(&parameters[SURGE_NODES]).map(|count| count > 0);
    let node_pools = items(&parameters["pools"]).map(read_pool).collect();
    Spec { node_pools, gridscale: GridscaleOptions { cluster_cidr, surge_node }, ..Spec::default() }
}

/// Returns the items of a JSON array, or none of any other value.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Reads one entry of `pools`, and leaves out the label that Skerry adds itself.
pub fn read_pool(pool: &Value) -> NodePool {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let size = |key| whole_number(&pool[key]).map(|gibibytes| ByteSize(u64::from(gibibytes) * GIB));
    let labels = items(&pool["labels"]).filter(|label| label["key"] != POOL_LABEL);
    let taint = |taint: &Value| Taint {
        key: text(&taint["key"]),
        value: text(&taint["value"]),
        effect: text(&taint["effect"]),
    };
    let mut taints: Vec<_> = items(&pool["taints"]).map(taint).collect();
    taints.sort();
    NodePool {
        name: text(&pool["name"]),
        count: whole_number(&pool["count"]).unwrap_or(0),
        cores: whole_number(&pool["cores"]).map(|cores| Cores(cores.saturating_mul(1000))),
        memory: size("ram"),
        storage: size("storage"),
        storage_type: pool["storage_type"].as_str().map(String::from),
        labels: labels.map(|label| (text(&label["key"]), text(&label["value"]))).collect(),
        taints,
        ..NodePool::default()
    }
}

/// Returns `current`, changed to all that the spec says.
pub fn for_spec(current: &Value, spec: &Spec, schema: &Value) -> Value {
    let mut parameters = current.clone();
    retain_pools(&mut parameters, |name| spec.pool(name).is_some());
    for pool in &spec.node_pools {
        set_pool(&mut parameters, pool, &POOL_KEYS.map(|(field, _)| field), schema);
    }
    set_options(&mut parameters, spec);
    fill_required(&mut parameters, schema);
    parameters
}

/// Returns the parameters of a new cluster. It gets a surge node unless its spec says no, or an upgrade might have
/// nowhere to put its pods.
pub fn for_creation(spec: &Spec, schema: &Value) -> Value {
    let is_allowed = schema.get(SURGE_NODES).is_some_and(|rule| schema::check(rule, &json!(1)).is_empty());
    let initial = if is_allowed { json!({SURGE_NODES: 1}) } else { json!({}) };
    for_spec(&initial, spec, schema)
}

/// Sets the cluster-wide options that the spec states.
pub fn set_options(parameters: &mut Value, spec: &Spec) {
    if let Some(cidr) = &spec.gridscale.cluster_cidr {
        parameters[CIDR] = json!(cidr);
    }
    let running = self::spec(parameters).gridscale.surge_node;
    if let Some(is_on) = spec.gridscale.surge_node.filter(|is_on| running != Some(*is_on)) {
        parameters[SURGE_NODES] = json!(u32::from(is_on));
    }
}

/// Removes the pools whose names `stays` rejects.
pub fn retain_pools(parameters: &mut Value, stays: impl Fn(&str) -> bool) {
    if let Some(pools) = parameters.get_mut("pools").and_then(Value::as_array_mut) {
        pools.retain(|pool| pool["name"].as_str().is_some_and(&stays));
    }
}

/// Sets those of the fields that differ, or adds the whole pool.
pub fn set_pool(parameters: &mut Value, pool: &NodePool, fields: &[PoolField], schema: &Value) {
    let rules = pool_rules(schema);
    let mut pools: Vec<_> = items(&parameters["pools"]).cloned().collect();
    match pools.iter_mut().find(|entry| entry["name"] == *pool.name) {
        Some(entry) => {
            let found = read_pool(entry);
            for (field, key) in POOL_KEYS {
                if fields.contains(&field) && field.text(&found) != field.text(pool) {
                    entry[key] = value(field, pool, rules);
                }
            }
        }
        None => {
            let values = POOL_KEYS.into_iter().map(|(field, key)| (key, value(field, pool, rules)));
            let mut entry: Value =
                values.filter(|(_, value)| !value.is_null() && *value != json!([])).collect();
            entry["name"] = json!(pool.name);
            fill_required(&mut entry, rules);
            pools.push(entry);
        }
    }
    parameters["pools"] = pools.into();
}

/// Returns a pool's field as gridscale writes it.
fn value(field: PoolField, pool: &NodePool, rules: &Value) -> Value {
    match field {
        PoolField::StorageType => json!(pool.storage_type),
        PoolField::Labels => {
            let own = json!({"key": POOL_LABEL, "value": pool.name});
            let fits = rules.get("labels").is_some_and(|rule| schema::check(rule, &json!([own])).is_empty());
            let stated = pool.labels.iter().map(|(key, value)| json!({"key": key, "value": value}));
            stated.chain(fits.then_some(own)).collect()
        }
        PoolField::Taints => pool
            .taints
            .iter()
            .map(|taint| json!({"key": taint.key, "value": taint.value, "effect": taint.effect}))
            .collect(),
        _ => json!(field.amount(pool).map(|amount| amount / unit(field))),
    }
}

/// Gives each required key that is missing its default.
fn fill_required(map: &mut Value, rules: &Value) {
    for (key, rule) in rules.as_object().into_iter().flatten().filter(|(_, rule)| rule["required"] == true) {
        // gridscale's own tools ask for no local disk.
        let default = rule.get("default").cloned().or((key == "rocket_storage").then(|| json!(0)));
        if let Some(map) = map.as_object_mut()
            && let Some(default) = default
        {
            map.entry(key).or_insert(default);
        }
    }
}

/// Returns the parameters under another template's schema: without what that has dropped, and with what it newly
/// requires.
pub fn carried_over(parameters: &Value, from: &Value, to: &Value) -> Value {
    let adapt = |map: &mut Value, from: &Value, to: &Value| {
        if let Some(map) = map.as_object_mut().filter(|_| to.is_object()) {
            map.retain(|key, _| from.get(key).is_none() || to.get(key).is_some());
        }
        fill_required(map, to);
    };
    let mut parameters = parameters.clone();
    adapt(&mut parameters, from, to);
    for pool in parameters.get_mut("pools").and_then(Value::as_array_mut).into_iter().flatten() {
        adapt(pool, pool_rules(from), pool_rules(to));
    }
    parameters
}
