//! What applying one object would do, by the API server's own dry run.

use serde_json::Value;
use skerry_core::plan::{Effect, Impact, ObjectDiff};
use skerry_core::provider::MASK;
use skerry_core::text::printable;
use skerry_core::yaml;

use crate::api::{Answer, Api, Refusal};
use crate::object::{CRD, Key, items, text};
use crate::{health, ownership};

const NEW_MASK: &str = "[masked, another value]";

pub enum Verdict {
    Same,
    Differs(Box<Difference>),
    /// The server would not take it.
    Refused(String),
}

pub struct Difference {
    pub diff: ObjectDiff,
    pub impact: Impact,
    /// Stands for the object as it is now.
    pub basis: String,
    /// A Job cannot change, so it is deleted and made again.
    pub replaces: bool,
}

pub struct Trial<'a> {
    pub api: Option<&'a Api>,
    pub manager: &'a str,
    /// Whether fields that controllers have taken over are left to them.
    pub cedes: bool,
    /// Whether an earlier part of the plan may make good what the server refuses now.
    pub is_tentative: bool,
    /// One may be an operator that defines its kinds when it runs.
    pub has_dependencies: bool,
}

/// Without what changes by itself.
fn essence(object: &Value) -> Value {
    let mut object = object.clone();
    object.as_object_mut().map(|fields| fields.remove("status"));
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

fn mask(before: &mut Value, after: &mut Value) {
    for place in ["data", "stringData"] {
        let old = before.get(place).cloned().unwrap_or_default();
        for (side, is_new) in [(&mut *before, false), (&mut *after, true)] {
            match side.get_mut(place) {
                Some(Value::Object(values)) => values.iter_mut().for_each(|(key, value)| {
                    *value =
                        if is_new && old.get(key).is_some_and(|was| was != value) { NEW_MASK } else { MASK }
                            .into();
                }),
                Some(other) => *other = MASK.into(),
                None => {}
            }
        }
    }
}

pub fn unified(before: &str, after: &str) -> String {
    let mut config = similar::TextDiff::configure();
    let diff = config.timeout(std::time::Duration::from_secs(2)).diff_lines(before, after);
    diff.unified_diff().missing_newline_hint(false).to_string()
}

pub fn difference(before: Option<&Value>, after: Option<&Value>, unchecked: Option<String>) -> Difference {
    let key = Key::of(after.or(before).unwrap_or(&Value::Null));
    let [mut old, mut new] = [before, after].map(|side| side.map(essence).unwrap_or_default());
    let differs = |pointer| old.pointer(pointer) != new.pointer(pointer);
    let effect = match (before, after) {
        (None, _) => Effect::Add,
        (_, None) => Effect::Remove,
        _ => Effect::Change,
    };
    let holds_data =
        ["Namespace", CRD, "PersistentVolumeClaim", "PersistentVolume"].iter().any(|kind| key.is(kind))
            || text(&old, "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted") == "Delete";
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
    let basis = crate::digest(old.to_string());
    if key.is("Secret") {
        mask(&mut old, &mut new);
    }
    let [old, new] = [old, new].map(|side| if side.is_null() { String::new() } else { yaml::write(&side) });
    let Key { kind, namespace, name, .. } = key;
    let diff =
        ObjectDiff { kind, namespace, name, effect, unchecked, diff: unified(&old, &new), may_be_billed };
    Difference { diff, impact, basis, replaces: false }
}

impl Trial<'_> {
    /// Also returns the fields that were left to controllers.
    pub async fn compare(&self, object: &Value) -> Answer<(Verdict, Vec<String>)> {
        let differs = |difference| Verdict::Differs(Box::new(difference));
        let Some(api) = self.api else {
            return Ok((
                differs(difference(None, Some(object), Some("the cluster is not running yet".into()))),
                Vec::new(),
            ));
        };
        let (key, mut object) = (Key::of(object), object.clone());
        let may_come = key.group().contains('.') && (self.is_tentative || self.has_dependencies);
        if !may_come && api.has_namespaces(&key).await?.is_none() {
            let reason = format!(
                "it knows no such kind in {}, and no add-on before this one brings it",
                key.api_version
            );
            return Ok((Verdict::Refused(printable(&reason)), Vec::new()));
        }
        let live = api.get(&key).await?;
        let ceded =
            live.iter().filter(|_| self.cedes).flat_map(|live| ownership::cede(&mut object, live)).collect();
        let rerun = |live, reason: &str| {
            let difference = difference(Some(&narrowed(live, &object)), Some(&object), Some(reason.into()));
            differs(Difference { replaces: true, impact: Impact::Disruptive, ..difference })
        };
        let verdict = match (api.apply(&object, self.manager, true).await, &live) {
            (Ok(_), Some(live)) if key.is("Job") && health::holds(live, "Failed") => {
                rerun(live, "it has failed, so it is deleted and run again")
            }
            (Ok(result), Some(live)) if essence(&result) == essence(live) => Verdict::Same,
            (Ok(result), Some(live)) => differs(difference(Some(live), Some(&result), None)),
            // The server's defaults would bury what was written.
            (Ok(_), None) => differs(difference(None, Some(&object), None)),
            (Err(refusal @ Refusal { status: None | Some(401), .. }), _) => return Err(refusal),
            (Err(Refusal { status: Some(422), message }), Some(live))
                if key.is("Job") && message.contains("immutable") =>
            {
                rerun(live, "a Job cannot change, so it is deleted and run again")
            }
            // A webhook that is down is no drift.
            (Err(Refusal { status: Some(403 | 500..), .. }), Some(live))
                if narrowed(live, &object) == object =>
            {
                Verdict::Same
            }
            (Err(Refusal { status, message }), _) => {
                let is_invalid = matches!(status, Some(400 | 422)) || message.contains("typed patch");
                if is_invalid && (key.is_builtin() || !self.is_tentative) {
                    Verdict::Refused(message)
                } else {
                    differs(difference(
                        live.map(|live| narrowed(&live, &object)).as_ref(),
                        Some(&object),
                        Some(message),
                    ))
                }
            }
        };
        Ok((verdict, ceded))
    }
}

/// The live object without the fields that `wanted` does not state, for a diff that no server has made.
fn narrowed(live: &Value, wanted: &Value) -> Value {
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
        assert!(diff.lines().any(|line| line.starts_with("+  word") && line.contains(NEW_MASK)), "{diff}");
        assert!(["b2xk", "bmV3", "c2FtZQ", "+  same"].iter().all(|text| !diff.contains(text)), "{diff}");
    }
}
