//! Handles objects that repeat an entry of a list, such as a variable or a port.
//!
//! Kubernetes stores them, but a server-side apply cannot.
//! Dropping an entry could change a `$(VARIABLE)` or lose a port's name, so they are patched instead.

use std::collections::HashSet;

use serde_json::{Map, Value};
use skerry_kubernetes::object::{ObjectKey, items, text};

use super::ownership;

/// The lists in which Kubernetes tolerates a repeat, with the field that tells their entries apart.
const LISTS: [(&str, &str); 6] = [
    ("env", "/name"),
    ("ports", "/containerPort"),
    ("imagePullSecrets", "/name"),
    ("hostAliases", "/ip"),
    ("secrets", "/name"),
    ("finalizers", ""),
];

/// Names each repeated entry, as in `MODE in env`.
pub fn find(object: &Value) -> Vec<String> {
    if !ObjectKey::of(object).is_builtin() {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut unvisited = vec![object];
    while let Some(value) = unvisited.pop() {
        for (list, pointer) in LISTS {
            let mut seen = HashSet::new();
            for entry in items(&value[list], "") {
                let Some(name) = entry.pointer(pointer) else { continue };
                let name = name.as_str().map_or_else(|| name.to_string(), String::from);
                if !seen.insert((name.clone(), entry["protocol"].as_str().unwrap_or("TCP"))) {
                    found.push(format!("{name} in {list}"));
                }
            }
        }
        unvisited.extend(items(value, "").iter().chain(value.as_object().into_iter().flat_map(Map::values)));
    }
    found.sort();
    found.dedup();
    found
}

/// Returns whether Skerry has created or patched the object without a server-side apply. Such an object stays with
/// patches, since a server-side apply would never remove a field that a patch has set.
pub fn was_patched(live: &Value) -> bool {
    let mut entries = items(live, "/metadata/managedFields").iter();
    entries.any(|entry| entry["manager"] == ownership::MANAGER && entry["operation"] == "Update")
}

/// Returns a JSON merge patch that sets what is wanted, and removes what only `manager` has set and no longer wants.
pub fn merge_patch(wanted: &Value, live: &Value, manager: &str) -> Value {
    let mut own = Vec::new();
    let mut others = Vec::new();
    for entry in items(live, "/metadata/managedFields") {
        if text(entry, "/manager") == manager {
            own.push(&entry["fieldsV1"]);
        } else {
            others.push(&entry["fieldsV1"]);
        }
    }
    let mut patch = wanted.clone();
    add_removals(&mut patch, live, &own, &others);
    // A patch replaces whole lists, and a Pod may not lose what admission has added to its own.
    if ObjectKey::of(wanted).is("Pod")
        && covers(&live["spec"], &wanted["spec"])
        && let Some(fields) = patch.as_object_mut()
    {
        fields.remove("spec");
    }
    patch
}

/// Narrows sets of managed fields to what they own within the field `name`.
fn owners_of<'a>(name: &str, owners: &[&'a Value]) -> Vec<&'a Value> {
    owners.iter().filter_map(|fields| fields.get(format!("f:{name}"))).collect()
}

/// Adds a null to the patch for each live field that is only in the sets `own`, and that the patch does not state.
fn add_removals(patch: &mut Value, live: &Value, own: &[&Value], others: &[&Value]) {
    let Some(patch) = patch.as_object_mut() else { return };
    let Some(live) = live.as_object() else { return };
    for (name, value) in live {
        let own = owners_of(name, own);
        let others = owners_of(name, others);
        if own.is_empty() {
            continue;
        }
        if others.is_empty() && !patch.contains_key(name) {
            patch.insert(name.clone(), Value::Null);
        } else if value.is_object() {
            add_removals(patch.entry(name).or_insert_with(|| Map::new().into()), value, &own, &others);
        }
    }
}

/// Returns whether `live` has all that is wanted, with anything more only at the ends of its lists.
fn covers(live: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields.iter().all(|(name, value)| covers(&live[name], value)),
        Value::Array(entries) => entries.iter().enumerate().all(|(index, entry)| covers(&live[index], entry)),
        _ => wanted.is_null() || live == wanted,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn repeats_are_named_and_one_port_may_have_two_protocols() {
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": {
            "hostAliases": [{"ip": "10.0.0.1"}, {"ip": "10.0.0.1"}],
            "containers": [
                {"env": [{"name": "A"}, {"name": "B"}, {"name": "A"}],
                 "ports": [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}]},
                {"env": [{"name": "B"}], "ports": [{"containerPort": 81}, {"containerPort": 81, "protocol": "TCP"}]},
            ],
        }});
        assert_eq!(find(&pod), ["10.0.0.1 in hostAliases", "81 in ports", "A in env"]);
    }

    #[test]
    fn a_patch_removes_only_what_its_manager_alone_has_set() {
        let live = json!({
            "metadata": {"managedFields": [
                {"manager": "us", "fieldsV1": {"f:notes": {"f:ours": {}}, "f:gone": {"f:a": {}}, "f:kept": {}}},
                {"manager": "them", "fieldsV1": {"f:notes": {"f:theirs": {}}, "f:scale": {}}},
            ]},
            "notes": {"ours": 1, "theirs": 2}, "gone": {"a": 1}, "kept": 1, "scale": 3,
        });
        assert_eq!(
            merge_patch(&json!({"kept": 2}), &live, "us"),
            json!({"kept": 2, "gone": null, "notes": {"ours": null}})
        );
    }
}
