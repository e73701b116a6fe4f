//! Writes a draft as the YAML that a person would.

use serde_json::{Value, json};

use super::{API_VERSION, KIND, POOL_KIND};
use crate::spec::draft::addon::AddonDraft;
use crate::spec::draft::cluster::{Draft, PoolDraft};
use crate::spec::draft::docker::{NODE_SHAPES, POOL_SHAPES, SHAPES, Shape, Shapes};

pub fn text(draft: &Draft) -> String {
    let metadata = [field("name", &draft.name), pairs("labels", &draft.labels)].concat();
    let timeouts = [
        field("create", &draft.create_timeout),
        field("update", &draft.update_timeout),
        field("delete", &draft.delete_timeout),
        field("drain", &draft.drain_timeout),
    ];
    let gridscale = [field("clusterCidr", &draft.cluster_cidr), number("surgeNode", &draft.surge_node)];
    let aks = [field("location", &draft.location), field("resourceGroup", &draft.resource_group)];
    let spec = [
        field("connection", &draft.connection),
        field("release", &draft.release),
        field("ttl", &draft.ttl),
        section("timeouts", timeouts.concat()),
        section("nodePools", draft.node_pools.iter().flat_map(pool).collect()),
        section("docker", [field("image", &draft.image), shaped(&json!(draft.docker), SHAPES)].concat()),
        section("gridscale", gridscale.concat()),
        section("aks", aks.concat()),
        section("addons", draft.addons.iter().flat_map(addon).collect()),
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
    let aks =
        [field("mode", &pool.mode), number("minCount", &pool.min_count), number("maxCount", &pool.max_count)];
    let rest = [
        number("count", &pool.count),
        number("minCount", &pool.min_nodes),
        number("maxCount", &pool.max_nodes),
        number("cores", &pool.cores),
        field("memory", &pool.memory),
        field("storage", &pool.storage),
        field("storageType", &pool.storage_type),
        field("machineType", &pool.machine_type),
        pairs("labels", &pool.labels),
        list("taints", &pool.taints, item),
        section("docker", shaped(&json!(pool.docker), POOL_SHAPES)),
        section("aks", aks.concat()),
    ];
    std::iter::once(format!("- name: {}", scalar(&pool.name))).chain(indented(rest.concat())).collect()
}

fn addon(addon: &AddonDraft) -> Vec<String> {
    let namespace = field("namespace", &addon.namespace);
    let content = match addon.kind.as_str() {
        "kustomize" => [field("kustomize", &addon.kustomize), namespace].concat(),
        "helm" => {
            let parts = [
                field("chart", &addon.chart),
                field("repo", &addon.repo),
                field("version", &addon.version),
                field("release", &addon.release),
                namespace,
                list("valuesFiles", &addon.values_files, item),
                section("values", addon.values.trim_end_matches(' ').lines().map(String::from).collect()),
            ];
            section("helm", parts.concat())
        }
        "secret" => {
            let keys = [pairs("generate", &addon.generate), pairs("compose", &addon.compose)].concat();
            section("secret", [field("name", &addon.secret_name), namespace, keys].concat())
        }
        _ => [list("manifests", &addon.manifests, item), namespace].concat(),
    };
    let rest = [
        content,
        list("dependsOn", &addon.depends_on, item),
        number("once", &addon.once),
        field("timeout", &addon.timeout),
    ];
    std::iter::once(format!("- name: {}", scalar(&addon.name))).chain(indented(rest.concat())).collect()
}

fn shaped(draft: &Value, shapes: Shapes) -> Vec<String> {
    let lines = |(key, shape): &(&str, Shape)| {
        let text = draft[key].as_str().unwrap_or_default();
        let texts: Vec<String> = serde_json::from_value(draft[key].clone()).unwrap_or_default();
        match shape {
            Shape::Text => field(key, text),
            Shape::Bare => number(key, text),
            Shape::List => list(key, &texts, item),
            Shape::Pairs => pairs(key, &texts),
            Shape::Documents => list(key, &texts, block),
            Shape::Node => section(key, shaped(&draft[key], NODE_SHAPES)),
        }
    };
    shapes.iter().flat_map(lines).collect()
}

fn list(key: &str, texts: &[String], entry: fn(&str) -> Vec<String>) -> Vec<String> {
    section(key, texts.iter().filter(|text| !text.trim().is_empty()).flat_map(|text| entry(text)).collect())
}

fn item(text: &str) -> Vec<String> {
    vec![format!("- {}", scalar(text))]
}

fn block(text: &str) -> Vec<String> {
    let text = text.trim_end();
    match text.starts_with(char::is_whitespace) || text.contains(|c: char| c.is_control() && c != '\n') {
        true => vec![format!("- {}", Value::from(text))],
        false => {
            std::iter::once("- |".into()).chain(indented(text.lines().map(String::from).collect())).collect()
        }
    }
}

fn pairs(key: &str, texts: &[String]) -> Vec<String> {
    let pair = |text: &str| {
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        vec![format!("{}: {}", scalar(name), scalar(value))]
    };
    list(key, texts, pair)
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

fn is_bare(value: &str) -> bool {
    ["true", "false"].contains(&value)
        || (!value.is_empty() && value.chars().all(|c| c.is_ascii_digit() || c == '.'))
}

fn number(key: &str, value: &str) -> Vec<String> {
    match is_bare(value) {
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
    match is_amount || crate::spec::yaml::is_plain_word(text) {
        true => text.into(),
        false => Value::from(text).to_string(),
    }
}
