//! Reads gridscale's description of a cluster, in which every field is optional.

use serde_json::{Value, json};
use skerry_cloud::Remote;
use skerry_core::labels::{Labels, label_texts};
use skerry_core::observed::{ServiceState, Standing};
use skerry_core::provider::Kubeconfig;

use crate::parameters;
use crate::templates::Templates;

/// Absent for a database, and for what is deleted.
pub fn read(id: String, service: Value, templates: &Templates) -> Option<Remote> {
    let template_id = service["service_template_uuid"].as_str().unwrap_or_default();
    let template = templates.get(template_id);
    let status = service["status"].as_str().unwrap_or_default();
    let labels: Labels = texts(&service)
        .filter_map(|label| label.split_once('='))
        .map(|(key, value)| (key.into(), value.into()))
        .collect();
    // A cluster whose template is no longer listed must not pass for gone.
    let is_orphan = !templates.knows(template_id)
        && (service["parameters"].get("pools").is_some() || labels.contains_key("skerry-id"));
    if status == "deleted" || (template.is_none() && !is_orphan) {
        return None;
    }
    let mut spec = parameters::spec(&service["parameters"]);
    spec.release = template.map(|template| template.release);
    let obstacle = match template {
        None => Some("gridscale no longer lists its release".into()),
        Some(template) => {
            (!template.has_pools()).then(|| format!("release {} has no node pools", template.release))
        }
    };
    let parameters = Some(&service["parameters"]).filter(|it| it.is_object()).cloned().unwrap_or(json!({}));
    let native = json!({"template": template_id, "parameters": parameters});
    Some(Remote {
        handle: id,
        name: service["name"].as_str().unwrap_or_default().into(),
        version: template
            .map(|it| format!("v{}", it.version.trim_start_matches('v')))
            .filter(|it| it.len() > 1),
        standing: Standing { state: state(status), spec, labels, native, ..Standing::default() },
        obstacle,
        raw: service,
    })
}

pub fn template_id(standing: &Standing) -> &str {
    standing.native["template"].as_str().unwrap_or_default()
}

pub fn parameters(standing: &Standing) -> &Value {
    &standing.native["parameters"]
}

/// gridscale documents only `in-provisioning` and `active`, so any other word is judged by its form.
fn state(status: &str) -> ServiceState {
    let word = status.to_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| word.contains(part));
    if has(&["fail", "error"]) {
        ServiceState::Failed(status.into())
    } else if word.starts_with("in-")
        || has(&["delet", "progress"])
        || (word.ends_with("ing") && word != "running")
    {
        ServiceState::Working(status.into())
    } else {
        ServiceState::Ready
    }
}

pub fn texts(service: &Value) -> impl Iterator<Item = &str> {
    service["labels"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The whole new list, if it differs. Labels are plain strings, and those of others stay.
pub fn relabelled(service: &Value, set: &Labels, dropped: &[String]) -> Option<Vec<String>> {
    let is_ours = |key: &str| set.contains_key(key) || dropped.iter().any(|other| other == key);
    let (mut ours, others): (Vec<_>, Vec<_>) = texts(service)
        .map(String::from)
        .partition(|label| label.split_once('=').is_some_and(|(key, _)| is_ours(key)));
    let mut wanted = label_texts(set);
    ours.sort();
    wanted.sort();
    (ours != wanted).then(|| [others, wanted].concat())
}

pub fn kubeconfig(service: &Value) -> Option<Kubeconfig> {
    /// What gscloud assumes.
    const UNSTATED_LIFETIME: i64 = 3600;
    let issued = service["credentials"].as_array()?.iter().filter_map(|credential| {
        let text = credential["kubeconfig"].as_str().filter(|text| !text.is_empty())?.into();
        let stated =
            credential["expiration_time"].as_str().and_then(|time| time.parse::<jiff::Timestamp>().ok());
        let expires =
            stated.map_or(jiff::Timestamp::now().as_second() + UNSTATED_LIFETIME, |it| it.as_second());
        Some(Kubeconfig { text, expires: Some(expires) })
    });
    issued.max_by_key(|kubeconfig| kubeconfig.expires)
}
