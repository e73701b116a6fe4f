//! Converts between a pool and an agent pool's properties. Those that a spec has no field for are left as they are.

use serde_json::{Value, json};
use skerry_cloud::whole_number;
use skerry_core::spec::values::{ByteSize, GIB, Labels, POOL_LABEL, Taint};
use skerry_core::spec::{AksPoolOptions, NodePool, PoolMode};

use super::state::is_stopped;

/// AKS puts labels and taints of its own under this prefix, as on spot pools.
const AZURE_PREFIX: &str = "kubernetes.azure.com/";

/// Reads a JSON object of strings, such as tags or labels.
pub fn string_map(map: &Value) -> Labels {
    map.as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.clone(), value.as_str().unwrap_or_default().into()))
        .collect()
}

/// Returns whether the pool is no scale set. It then has a count for each of its machine sizes instead of one.
pub fn is_virtual_machines_pool(properties: &Value) -> bool {
    properties["type"] == "VirtualMachines"
}

/// Returns whether the pool cannot be a system pool. Only another tool can have made such a pool.
pub fn is_user_only(properties: &Value) -> bool {
    properties["scaleSetPriority"] == "Spot"
        || properties["osType"] == "Windows"
        || properties["maxPods"].as_u64().is_some_and(|max| max < 30)
}

fn taints(properties: &Value) -> impl Iterator<Item = &str> {
    properties["nodeTaints"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn virtual_machine_count(properties: &Value) -> u32 {
    let sizes = properties["virtualMachinesProfile"]["scale"]["manual"].as_array().into_iter().flatten();
    sizes.filter_map(|size| whole_number(&size["count"])).fold(0, u32::saturating_add)
}

/// Reads an agent pool's properties, and leaves out the labels and taints that AKS and Skerry add themselves.
pub fn read(properties: &Value) -> NodePool {
    let text = |key: &str| properties[key].as_str().filter(|text| !text.is_empty()).map(String::from);
    let bound =
        |key: &str| whole_number(&properties[key]).filter(|_| properties["enableAutoScaling"] == true);
    let mut labels = string_map(&properties["nodeLabels"]);
    labels.retain(|key, _| key != POOL_LABEL && !key.starts_with(AZURE_PREFIX));
    let mut taints: Vec<Taint> =
        taints(properties).filter(|taint| !taint.starts_with(AZURE_PREFIX)).flat_map(str::parse).collect();
    taints.sort();
    NodePool {
        name: text("name").unwrap_or_default(),
        count: whole_number(&properties["count"]).unwrap_or_else(|| virtual_machine_count(properties)),
        storage: whole_number(&properties["osDiskSizeGB"])
            .filter(|size| *size > 0)
            .map(|size| ByteSize(u64::from(size) * GIB)),
        storage_type: text("osDiskType"),
        machine_type: text("vmSize"),
        aks: AksPoolOptions {
            mode: Some(text("mode").map_or(PoolMode::User.to_string(), |mode| mode.to_lowercase())),
            min_count: bound("minCount"),
            max_count: bound("maxCount"),
        },
        labels,
        taints,
        ..NodePool::default()
    }
}

/// Returns the properties of a new agent pool.
pub fn new(pool: &NodePool) -> Value {
    let mut properties =
        json!({"vmSize": pool.machine_type, "osType": "Linux", "type": "VirtualMachineScaleSets"});
    if let Some(storage) = pool.storage {
        properties["osDiskSizeGB"] = json!(storage.0 / GIB);
    }
    if let Some(kind) = &pool.storage_type {
        properties["osDiskType"] = json!(kind);
    }
    update(&mut properties, pool);
    properties
}

/// Sets everything that can change in one go, since a mode, a count and taints are only valid together.
pub fn update(properties: &mut Value, pool: &NodePool) {
    let mut labels: Labels = string_map(&properties["nodeLabels"]);
    labels.retain(|key, _| key.starts_with(AZURE_PREFIX));
    labels.extend(pool.labels.clone().into_iter().chain([(POOL_LABEL.into(), pool.name.clone())]));
    let azure_taints = taints(properties).filter(|taint| taint.starts_with(AZURE_PREFIX)).map(String::from);
    let taints: Vec<_> = azure_taints.chain(pool.taints.iter().map(Taint::to_string)).collect();
    let count = match (pool.aks.min_count.zip(pool.aks.max_count), whole_number(&properties["count"])) {
        (None, Some(live)) if is_stopped(properties) => live,
        (Some((min, max)), Some(live)) => live.max(min).min(max),
        _ => pool.count,
    };
    let Some(properties) = properties.as_object_mut() else { return };
    let fields = [
        ("mode", json!(if pool.is_system() { "System" } else { "User" })),
        ("count", json!(count)),
        ("enableAutoScaling", json!(pool.is_autoscaled())),
        ("minCount", json!(pool.aks.min_count)),
        ("maxCount", json!(pool.aks.max_count)),
        ("nodeLabels", json!(labels)),
        ("nodeTaints", json!(taints)),
    ];
    for (key, value) in fields {
        match value {
            Value::Null => properties.remove(key),
            value => properties.insert(key.into(), value),
        };
    }
}
