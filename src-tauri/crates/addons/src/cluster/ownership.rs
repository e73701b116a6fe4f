//! Decides who owns an object and its fields. What a person has changed is drift, and what a controller has taken
//! over is left to it.

use serde_json::{Map, Value};
use skerry_core::error::LogError;
use skerry_kubernetes::object::{items, set_metadata, text};

/// The field manager under which Skerry applies the objects of add-ons that are no charts.
pub const MANAGER: &str = "skerry-addons";

/// The prefixes of the field managers that act for a person, or that set a cluster up.
const HUMAN_MANAGERS: [&str; 15] = [
    "kubectl",
    "k9s",
    "helm",
    "skerry",
    "kubeadm",
    "before-first-apply",
    "node-fetch",
    "lens",
    "freelens",
    "headlamp",
    "dashboard",
    "mozilla",
    "curl",
    "openapi-generator",
    "terraform",
];

/// The annotation that holds the add-on's name on each object that it applies.
const ANNOTATION: &str = "skerry.dev/addon";

/// Annotates the object with the name of its add-on.
pub fn mark(object: &mut Value, addon: &str) {
    set_metadata(object, "annotations", ANNOTATION, addon);
}

/// Returns whether an add-on applied the object. That is not so if it was deleted, and someone else created it again.
pub fn is_marked(live: &Value) -> bool {
    live["metadata"]["annotations"][ANNOTATION].is_string()
}

/// Returns whether the manager is a person's tool. A controller may be named after one, as Flux's `helm-controller` is.
fn acts_for_person(manager: &str) -> bool {
    let manager = manager.to_lowercase();
    HUMAN_MANAGERS.iter().any(|prefix| manager.starts_with(prefix))
        && !["controller", "operator"].iter().any(|word| manager.contains(word))
}

/// Sets the fields that controllers own to their live values, and returns a phrase for each that this changed.
pub fn yield_fields(wanted: &mut Value, live: &Value) -> Vec<String> {
    let mut yielded = Vec::new();
    for entry in items(live, "/metadata/managedFields") {
        let manager = text(entry, "/manager");
        if entry["subresource"] != "status" && !acts_for_person(manager) {
            copy_owned(wanted, live, &entry["fieldsV1"], "", &mut |path| {
                yielded.push(format!("{path} to {manager}"))
            });
        }
    }
    yielded
}

/// Copies from `live` to `wanted` the values that `fields`, a set in the `fieldsV1` format, names below `path`.
fn copy_owned(wanted: &mut Value, live: &Value, fields: &Value, path: &str, report: &mut dyn FnMut(&str)) {
    for (step, inner) in fields.as_object().into_iter().flatten() {
        let (pair, path) = match step.split_once(':') {
            Some(("f", name)) => (wanted.get_mut(name).zip(live.get(name)), format!("{path}.{name}")),
            Some(("k", keys)) => {
                let keys: Map<String, Value> = serde_json::from_str(keys)
                    .or_debug("parsing a key of managed fields")
                    .unwrap_or_default();
                // A key such as a port's protocol may be left to its default.
                let has_keys = |item: &Value| {
                    keys.iter().all(|(key, value)| item.get(key).is_none_or(|stated| stated == value))
                };
                let wanted_item =
                    wanted.as_array_mut().and_then(|list| list.iter_mut().find(|item| has_keys(item)));
                let live_item = items(live, "").iter().find(|item| has_keys(item));
                (wanted_item.zip(live_item), format!("{path}[]"))
            }
            _ => continue,
        };
        let Some((wanted, live)) = pair else { continue };
        if inner.as_object().is_some_and(Map::is_empty) && wanted != live {
            *wanted = live.clone();
            report(&path[1..]);
        } else {
            copy_owned(wanted, live, inner, &path, report);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_controller_that_is_named_after_a_tool_is_no_person() {
        assert!(["helm", "helm.exe", "kubectl-edit", "Terraform"].into_iter().all(acts_for_person));
        assert!(
            !["helm-controller", "helm-operator", "terraform-controller"].into_iter().any(acts_for_person)
        );
    }

    #[test]
    fn a_controller_keeps_its_fields_and_a_person_does_not() {
        let live = json!({
            "metadata": {"managedFields": [
                {"manager": "injector", "fieldsV1": {"f:hooks": {r#"k:{"name":"b"}"#: {"f:bundle": {}}}}},
                {"manager": "kubectl-edit", "fieldsV1": {"f:replicas": {}}},
            ]},
            "replicas": 5,
            "hooks": [{"name": "a", "bundle": "x"}, {"name": "b", "bundle": "x"}],
        });
        let mut wanted =
            json!({"replicas": 1, "hooks": [{"name": "a", "bundle": ""}, {"name": "b", "bundle": ""}]});
        assert_eq!(yield_fields(&mut wanted, &live), ["hooks[].bundle to injector"]);
        assert_eq!(
            wanted,
            json!({"replicas": 1, "hooks": [{"name": "a", "bundle": ""}, {"name": "b", "bundle": "x"}]})
        );
    }
}
