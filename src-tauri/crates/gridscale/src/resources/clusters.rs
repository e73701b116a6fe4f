//! Reads gridscale's description of a cluster, in which every field is optional.

use serde_json::{Value, json};
use skerry_cloud::{ID_LABEL, RemoteCluster};
use skerry_core::provider::{Kubeconfig, ManagedStatus};
use skerry_core::spec::values::{Labels, label_texts};

use super::parameters;
use super::state::ClusterState;
use super::templates::ServiceTemplates;

/// Reads a platform service. It returns `None` for one that is no cluster, such as a database, and for one that is
/// deleted.
pub fn read(id: String, service: Value, templates: &ServiceTemplates) -> Option<RemoteCluster> {
    let template_id = service["service_template_uuid"].as_str().unwrap_or_default();
    let template = templates.get(template_id);
    let status = service["status"].as_str().unwrap_or_default();
    let state = ClusterState::classify(status);
    let labels: Labels = raw_labels(&service)
        .filter_map(|label| label.split_once('='))
        .map(|(key, value)| (key.into(), value.into()))
        .collect();
    // A cluster whose template is no longer listed must not pass for gone.
    let is_orphan = !templates.knows(template_id)
        && (service["parameters"].get("pools").is_some() || labels.contains_key(ID_LABEL));
    if state == ClusterState::Deleted || (template.is_none() && !is_orphan) {
        return None;
    }
    let mut spec = parameters::spec(&service["parameters"]);
    spec.release = template.map(|template| template.release);
    let blocker = match template {
        None => Some("gridscale no longer lists its release".into()),
        Some(template) => {
            (!template.has_pools()).then(|| format!("release {} has no node pools", template.release))
        }
    };
    let parameters =
        Some(&service["parameters"]).filter(|value| value.is_object()).cloned().unwrap_or(json!({}));
    let native = json!({"template": template_id, "parameters": parameters});
    Some(RemoteCluster {
        handle: id,
        name: service["name"].as_str().unwrap_or_default().into(),
        version: template
            .map(|template| format!("v{}", template.version.trim_start_matches('v')))
            .filter(|version| version.len() > 1),
        standing: ManagedStatus {
            state: state.service_state(status),
            activity: state.activity(),
            spec,
            labels,
            native,
            ..ManagedStatus::default()
        },
        obstacle: blocker,
        raw: service,
    })
}

/// Returns the id of the template that the cluster runs.
pub fn template_id(status: &ManagedStatus) -> &str {
    status.native["template"].as_str().unwrap_or_default()
}

/// Returns the cluster's parameters, as gridscale has them.
pub fn parameters(status: &ManagedStatus) -> &Value {
    &status.native["parameters"]
}

/// Returns the cluster's labels as gridscale has them: as plain strings, which need not have a `=`.
pub fn raw_labels(service: &Value) -> impl Iterator<Item = &str> {
    service["labels"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Returns the whole new list of labels, if it differs from the present one. Labels with other keys stay.
pub fn updated_labels(service: &Value, set: &Labels, dropped: &[String]) -> Option<Vec<String>> {
    let is_ours = |key: &str| set.contains_key(key) || dropped.iter().any(|other| other == key);
    let (mut ours, others): (Vec<_>, Vec<_>) = raw_labels(service)
        .map(String::from)
        .partition(|label| label.split_once('=').is_some_and(|(key, _)| is_ours(key)));
    let mut wanted = label_texts(set);
    ours.sort();
    wanted.sort();
    (ours != wanted).then(|| [others, wanted].concat())
}

/// Returns the kubeconfig that expires last, if gridscale has issued any.
pub fn kubeconfig(service: &Value) -> Option<Kubeconfig> {
    /// The lifetime that gscloud assumes where gridscale states none.
    const DEFAULT_LIFETIME_SECONDS: i64 = 3600;
    let issued = service["credentials"].as_array()?.iter().filter_map(|credential| {
        let text = credential["kubeconfig"].as_str().filter(|text| !text.is_empty())?.into();
        let stated =
            credential["expiration_time"].as_str().and_then(|time| time.parse::<jiff::Timestamp>().ok());
        let expires = stated
            .map_or(jiff::Timestamp::now().as_second() + DEFAULT_LIFETIME_SECONDS, |time| time.as_second());
        Some(Kubeconfig { text, expires: Some(expires) })
    });
    issued.max_by_key(|kubeconfig| kubeconfig.expires)
}
