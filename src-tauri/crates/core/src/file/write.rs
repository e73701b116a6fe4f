//! Writes a draft as the YAML that a person would.

use super::{API_VERSION, KIND, POOL_KIND};
use crate::draft::{Draft, PoolDraft};

pub fn text(draft: &Draft) -> String {
    let metadata = [field("name", &draft.name), labels(&draft.labels)].concat();
    let timeouts = [
        field("create", &draft.create_timeout),
        field("update", &draft.update_timeout),
        field("delete", &draft.delete_timeout),
        field("drain", &draft.drain_timeout),
    ];
    let aks = [field("location", &draft.location), field("resourceGroup", &draft.resource_group)];
    let spec = [
        field("connection", &draft.connection),
        field("release", &draft.release),
        field("ttl", &draft.ttl),
        section("timeouts", timeouts.concat()),
        section("nodePools", draft.node_pools.iter().flat_map(pool).collect()),
        section("docker", field("image", &draft.image)),
        section("gridscale", field("clusterCidr", &draft.cluster_cidr)),
        section("aks", aks.concat()),
    ];
    let (kind, spec) = match &draft.stock {
        Some(stock) => (
            POOL_KIND,
            [
                number("size", &stock.size),
                number("maxSize", &stock.max_size),
                section("cluster", spec.concat()),
            ]
            .concat(),
        ),
        None => (KIND, spec.concat()),
    };
    let header = vec![format!("apiVersion: {API_VERSION}"), format!("kind: {kind}")];
    [header, section("metadata", metadata), section("spec", spec)].concat().join("\n") + "\n"
}

fn pool(pool: &PoolDraft) -> Vec<String> {
    let taints = pool.taints.iter().filter(|taint| !taint.trim().is_empty());
    let aks =
        [field("mode", &pool.mode), number("minCount", &pool.min_count), number("maxCount", &pool.max_count)];
    let rest = [
        number("count", &pool.count),
        number("cores", &pool.cores),
        field("memory", &pool.memory),
        field("storage", &pool.storage),
        field("storageType", &pool.storage_type),
        field("machineType", &pool.machine_type),
        labels(&pool.labels),
        section("taints", taints.map(|taint| format!("- {}", scalar(taint))).collect()),
        section("aks", aks.concat()),
    ];
    std::iter::once(format!("- name: {}", scalar(&pool.name))).chain(indented(rest.concat())).collect()
}

fn labels(labels: &[String]) -> Vec<String> {
    let pairs = labels
        .iter()
        .filter(|label| !label.trim().is_empty())
        .map(|label| label.split_once('=').unwrap_or((label, "")));
    section("labels", pairs.map(|(key, value)| format!("{}: {}", scalar(key), scalar(value))).collect())
}

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("  {line}"))
}

fn section(key: &str, lines: Vec<String>) -> Vec<String> {
    (!lines.is_empty()).then(|| format!("{key}:")).into_iter().chain(indented(lines)).collect()
}

fn field(key: &str, value: &str) -> Vec<String> {
    (!value.trim().is_empty()).then(|| format!("{key}: {}", scalar(value))).into_iter().collect()
}

fn number(key: &str, value: &str) -> Vec<String> {
    match !value.is_empty() && value.chars().all(|c| c.is_ascii_digit() || c == '.') {
        true => vec![format!("{key}: {value}")],
        false => field(key, value),
    }
}

/// Quotes whatever any YAML reader could take for something other than this text.
fn scalar(text: &str) -> String {
    let text = text.trim();
    let is_amount = text.starts_with(|c: char| c.is_ascii_digit())
        && text.ends_with(['i', 'h', 'm', 's'])
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
    match is_amount || crate::yaml::is_plain_word(text) {
        true => text.into(),
        false => serde_json::Value::from(text).to_string(),
    }
}
