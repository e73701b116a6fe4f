//! Writes a cluster as a `gridscale_k8s` resource, laid out as `terraform fmt` does.

use serde_json::{Value, json};
use skerry_cloud::RemoteCluster;
use skerry_core::spec::values::names::slug;

use crate::resources::clusters;
use crate::resources::parameters::{SURGE_NODES, items};

/// Each key of a pool's parameters, with the name of its attribute in Terraform.
const POOL_ATTRIBUTES: [(&str, &str); 7] = [
    ("name", "name"),
    ("count", "node_count"),
    ("cores", "cores"),
    ("ram", "memory"),
    ("storage", "storage"),
    ("storage_type", "storage_type"),
    ("rocket_storage", "rocket_storage"),
];
/// The prefixes of the parameters whose attribute is their name without `k8s_`.
const PLAIN_PARAMETERS: [&str; 6] = [
    "cluster_cidr",
    "cluster_traffic_encryption",
    "oidc_",
    "kube_apiserver_log_enabled",
    "audit_log_",
    "log_delivery",
];
const HEADER: &str = r#"terraform {
  required_providers {
    gridscale = {
      source  = "gridscale/gridscale"
      version = "~> 2.2"
    }
  }
}
"#;

/// The warning for what no attribute holds. An import does not read the release, so the first apply is an update, which
/// sends whole pools.
const LOSS_WARNING: &str =
    "# The first apply updates the cluster without these, so expect it to remove them.\n";

/// An attribute's name, and its value as an expression.
type Attribute = (String, String);

/// Returns a configuration that imports the cluster as it is now. Secrets become variables.
pub fn configuration(remote: &RemoteCluster) -> String {
    let spec = &remote.standing.spec;
    let parameters = clusters::parameters(&remote.standing);
    let labels: Vec<_> =
        clusters::raw_labels(&remote.raw).filter(|label| !label.starts_with("skerry-")).collect();
    let mut attributes =
        vec![attribute("name", &json!(remote.name)), attribute("release", &json!(spec.release))];
    if !labels.is_empty() {
        attributes.push(attribute("labels", &json!(labels)));
    }
    // The surge node is always stated, since the Terraform provider's own default would turn it on.
    attributes.push(attribute("surge_node", &json!(spec.gridscale.surge_node == Some(true))));
    let mut blocks = vec![HEADER.to_owned()];
    let mut left_out = Vec::new();
    for (key, value) in parameters.as_object().into_iter().flatten() {
        let bare = key.strip_prefix("k8s_").unwrap_or_default();
        let is_plain = PLAIN_PARAMETERS.iter().any(|start| bare.starts_with(start))
            && bare.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        match bare {
            _ if key == "pools" || key == SURGE_NODES || value.is_null() || *value == "" => {}
            "hubble" => attributes.push(attribute(key, value)),
            "log_delivery_access_key" | "log_delivery_secret_key" => {
                blocks
                    .push(format!("variable \"{bare}\" {{\n  type      = string\n  sensitive = true\n}}\n"));
                attributes.push((bare.into(), format!("var.{bare}")));
            }
            _ if is_plain => attributes.push(attribute(bare, value)),
            _ => left_out.push(key.clone()),
        }
    }
    let mut body = aligned(&attributes, "  ");
    for pool in items(&parameters["pools"]) {
        let stated = POOL_ATTRIBUTES.iter().filter_map(|(key, name)| Some(attribute(name, pool.get(key)?)));
        body += &format!("\n  node_pool {{\n{}  }}\n", aligned(&stated.collect::<Vec<_>>(), "    "));
        let metadata = ["labels", "taints"].into_iter().filter(|key| items(&pool[key]).next().is_some());
        left_out.extend(
            metadata.map(|key| format!("{key} of the pool {}", pool["name"].as_str().unwrap_or_default())),
        );
    }
    let autoscaled = spec.node_pools.iter().enumerate().filter(|(_, pool)| pool.is_autoscaled());
    let counts: Vec<_> = autoscaled.map(|(index, _)| format!("node_pool[{index}].node_count")).collect();
    if !counts.is_empty() {
        body += &format!("\n  lifecycle {{\n    ignore_changes = [{}]\n  }}\n", counts.join(", "));
    }
    let name = format!("cluster_{}", slug(&remote.name, 64).replace('-', "_"));
    let mut notes: String =
        left_out.iter().map(|what| format!("# No attribute holds: {}\n", expression(&json!(what)))).collect();
    if !notes.is_empty() {
        notes += LOSS_WARNING;
    }
    blocks.push(format!(
        "import {{\n  to = gridscale_k8s.{name}\n  id = {}\n}}\n",
        expression(&json!(remote.handle))
    ));
    blocks.push(format!("{notes}resource \"gridscale_k8s\" \"{name}\" {{\n{body}}}\n"));
    blocks.join("\n")
}

fn attribute(name: &str, value: &Value) -> Attribute {
    (name.into(), expression(value))
}

/// Returns the attributes, one to a line, with their equals signs in one column.
fn aligned(attributes: &[Attribute], indentation: &str) -> String {
    let width = attributes.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    attributes.iter().map(|(name, value)| format!("{indentation}{name:width$} = {value}\n")).collect()
}

/// Returns the value in Terraform's syntax, with nothing in it that Terraform would interpolate.
fn expression(value: &Value) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".into(),
        _ if character.is_control() => format!("\\u{:04x}", u32::from(character)),
        _ => character.into(),
    };
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(expression).collect::<Vec<_>>().join(", ")),
        Value::Object(_) => expression(&value.to_string().into()),
        Value::String(text) => {
            format!(
                "\"{}\"",
                text.chars().map(escape).collect::<String>().replace("${", "$${").replace("%{", "%%{")
            )
        }
        _ => value.to_string(),
    }
}
