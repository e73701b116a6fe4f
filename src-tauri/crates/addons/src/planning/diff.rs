//! Describes the change to one object: its diff, its impact, and whether it may cost money.

use std::time::Duration;

use serde_json::Value;
use skerry_core::plan::{Effect, Impact, ObjectDiff};
use skerry_core::provider::MASK;
use skerry_core::spec::yaml;
use skerry_kubernetes::object::{CRD, ObjectKey, items, text};

use crate::digest::digest;

/// The reason why no server has checked a change, while there is none to ask.
pub const NOT_RUNNING: &str = "the cluster is not running yet";
const CHANGED_MASK: &str = "[masked, another value]";

/// The planned change to one object.
pub struct Difference {
    pub diff: ObjectDiff,
    pub impact: Impact,
    /// The digest of the object as it is now.
    pub basis: String,
    /// Whether the object is deleted and created again.
    pub is_replacement: bool,
    /// The claim or the volume that a replaced object is bound to.
    pub bound_to: Option<ObjectKey>,
    /// Whether the object is a StatefulSet that is deleted without its claims.
    pub leaves_claims: bool,
}

/// Returns the object without the fields that change by themselves.
pub fn without_volatile_fields(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(fields) = object.as_object_mut() {
        fields.remove("status");
    }
    if let Some(metadata) = object["metadata"].as_object_mut() {
        for field in ["managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"] {
            metadata.remove(field);
        }
    }
    if let Some(annotations) = object.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut) {
        annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
    }
    object
}

/// Hides the values of a Secret on both sides of a diff, which still shows which of them change.
fn mask_secret(before: &mut Value, after: &mut Value) {
    for field in ["data", "stringData"] {
        let old_values = before.get(field).cloned().unwrap_or_default();
        mask_values(before.get_mut(field), &Value::Null);
        mask_values(after.get_mut(field), &old_values);
    }
}

/// Replaces each value by a mask, and by another mask where it differs from the one in `old_values`.
fn mask_values(values: Option<&mut Value>, old_values: &Value) {
    match values {
        Some(Value::Object(values)) => {
            for (key, value) in values {
                let has_changed = old_values.get(key).is_some_and(|old| old != value);
                *value = if has_changed { CHANGED_MASK.into() } else { MASK.into() };
            }
        }
        Some(other) => *other = MASK.into(),
        None => {}
    }
}

/// Returns a unified diff of two texts.
pub fn unified(before: &str, after: &str) -> String {
    let mut config = similar::TextDiff::configure();
    let diff = config.timeout(Duration::from_secs(2)).diff_lines(before, after);
    diff.unified_diff().missing_newline_hint(false).to_string()
}

/// Returns whether data is lost when the object is deleted.
pub fn holds_data(object: &Value) -> bool {
    let key = ObjectKey::of(object);
    ["Namespace", CRD, "PersistentVolumeClaim", "PersistentVolume"].iter().any(|kind| key.is(kind))
        || text(object, "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted") == "Delete"
}

/// Describes the change from one object to another. Without `before` it is an addition, and without `after` a removal.
/// `unchecked` is the reason why the server has not confirmed it.
pub fn difference(before: Option<&Value>, after: Option<&Value>, unchecked: Option<String>) -> Difference {
    let key = ObjectKey::of(after.or(before).unwrap_or(&Value::Null));
    let mut old = before.map(without_volatile_fields).unwrap_or_default();
    let mut new = after.map(without_volatile_fields).unwrap_or_default();
    let differs = |pointer| old.pointer(pointer) != new.pointer(pointer);
    let effect = match (before, after) {
        (None, _) => Effect::Add,
        (_, None) => Effect::Remove,
        _ => Effect::Change,
    };
    let holds_data = holds_data(&old);
    let leaves_claims =
        effect == Effect::Remove && !holds_data && !items(&old, "/spec/volumeClaimTemplates").is_empty();
    let replicas = |object: &Value| object["spec"]["replicas"].as_u64().unwrap_or(1);
    let sheds_claims = text(&new, "/spec/persistentVolumeClaimRetentionPolicy/whenScaled") == "Delete"
        && replicas(&new) < replicas(&old);
    let impact = match effect {
        Effect::Change if sheds_claims => Impact::Destructive,
        Effect::Remove if holds_data => Impact::Destructive,
        Effect::Remove if key.runs_pods() => Impact::Disruptive,
        Effect::Change if key.runs_pods() && (differs("/spec/template") || differs("/spec/containers")) => {
            Impact::Disruptive
        }
        _ => Impact::InPlace,
    };
    let is_balancer = |object: &Value| text(object, "/spec/type") == "LoadBalancer";
    let has_disks = key.is("PersistentVolumeClaim") || !items(&new, "/spec/volumeClaimTemplates").is_empty();
    let may_be_billed = (is_balancer(&new) && !is_balancer(&old))
        || (has_disks && (effect == Effect::Add || differs("/spec/replicas") || differs("/spec/resources")));
    let basis = digest(old.to_string());
    if key.is("Secret") {
        mask_secret(&mut old, &mut new);
    }
    let as_yaml = |side: &Value| if side.is_null() { String::new() } else { yaml::write(side) };
    let text = unified(&as_yaml(&old), &as_yaml(&new));
    let ObjectKey { kind, namespace, name, .. } = key;
    let diff = ObjectDiff { kind, namespace, name, effect, unchecked, diff: text, may_be_billed };
    Difference { diff, impact, basis, is_replacement: false, bound_to: None, leaves_claims }
}

/// Returns the live object without the fields that `wanted` does not state, for a diff that no server has made.
pub fn narrowed(live: &Value, wanted: &Value) -> Value {
    match (live, wanted) {
        (Value::Object(live), Value::Object(wanted)) => live
            .iter()
            .filter_map(|(key, value)| Some((key.clone(), narrowed(value, wanted.get(key)?))))
            .collect(),
        (Value::Array(live), Value::Array(wanted)) => live
            .iter()
            .enumerate()
            .map(|(index, item)| narrowed(item, wanted.get(index).unwrap_or(item)))
            .collect(),
        _ => live.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secrets_diff_says_which_key_changes_and_no_more() {
        let secret = |word| {
            let copy = json!({"kubectl.kubernetes.io/last-applied-configuration": word});
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a", "annotations": copy}, "data": {"same": "c2FtZQ", "word": word}})
        };
        let diff = difference(Some(&secret("b2xk")), Some(&secret("bmV3")), None).diff.diff;
        assert!(
            diff.lines().any(|line| line.starts_with("+  word") && line.contains(CHANGED_MASK)),
            "{diff}"
        );
        assert!(["b2xk", "bmV3", "c2FtZQ", "+  same"].iter().all(|text| !diff.contains(text)), "{diff}");
    }
}
