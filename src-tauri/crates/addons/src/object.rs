//! Kubernetes objects as data: reading them, naming them and ordering them.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;
use skerry_core::error::Fault;
use skerry_core::text::printable;

pub const CRD: &str = "CustomResourceDefinition";
pub const MOST_OBJECTS: usize = 5000;

/// Kubernetes' own kinds without a namespace, for when there is no server to ask.
const CLUSTER_WIDE: &str = "APIService CSIDriver CertificateSigningRequest ClusterRole ClusterRoleBinding \
    CustomResourceDefinition DeviceClass FlowSchema IngressClass MutatingAdmissionPolicy MutatingAdmissionPolicyBinding \
    MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass PriorityLevelConfiguration RuntimeClass \
    StorageClass ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Key {
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

pub fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

pub fn items<'a>(object: &'a Value, pointer: &str) -> &'a [Value] {
    object.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// `place` is `labels` or `annotations`, which templates often leave null.
pub fn set_metadata(object: &mut Value, place: &str, key: &str, value: &str) {
    let mut map = object["metadata"][place].as_object().cloned().unwrap_or_default();
    map.insert(key.into(), value.into());
    object["metadata"][place] = map.into();
}

impl Key {
    pub fn of(object: &Value) -> Self {
        Self {
            api_version: text(object, "/apiVersion").into(),
            kind: text(object, "/kind").into(),
            namespace: Some(text(object, "/metadata/namespace").to_owned()).filter(|it| !it.is_empty()),
            name: text(object, "/metadata/name").into(),
        }
    }

    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// The same in every version of its API.
    pub fn identity(&self) -> String {
        format!("{} {self}", self.group())
    }

    pub fn is(&self, kind: &str) -> bool {
        self.kind == kind && self.is_builtin()
    }

    pub fn is_builtin(&self) -> bool {
        !self.group().contains('.') || self.group().ends_with(".k8s.io")
    }

    pub fn is_cluster_wide_builtin(&self) -> bool {
        CLUSTER_WIDE.split_whitespace().any(|kind| self.is(kind))
    }

    pub fn runs_pods(&self) -> bool {
        ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "Pod"]
            .iter()
            .any(|kind| self.is(kind))
    }

    /// Objects of one phase can be stored together, once those of earlier phases are.
    pub fn phase(&self) -> u8 {
        match self.kind.as_str() {
            _ if self.is("Namespace") || self.is(CRD) => 0,
            _ if self.runs_pods() => 2,
            "ValidatingWebhookConfiguration" | "MutatingWebhookConfiguration" | "APIService" => 3,
            _ if self.is_builtin() => 1,
            _ => 4,
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let namespace = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        write!(formatter, "{} {namespace}{}", self.kind, self.name)
    }
}

/// The documents of a text, with the types that kubectl would give their values.
pub fn documents(text: &str, origin: &str) -> Result<Vec<Value>, Fault> {
    let budget = serde_saphyr::budget! { max_events: 8_000_000, max_nodes: 4_000_000, max_documents: 2 * MOST_OBJECTS };
    // A snippet could quote a Secret.
    let options = serde_saphyr::options! { budget: budget, legacy_octal_numbers: true, with_snippet: false, duplicate_keys: DuplicateKeyPolicy::LastWins };
    let documents: Vec<Value> = serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let cause = error.to_string();
        let message = format!("{origin} is not valid YAML: {}.", cause.lines().next().unwrap_or_default());
        Fault::new(printable(&message), "Check the indentation, colons and quotes there.")
    })?;
    Ok(documents.into_iter().filter(|document| !document.is_null()).collect())
}

/// With each List replaced by its items.
pub fn objects(documents: Vec<Value>, origin: &str) -> Result<Vec<Value>, Fault> {
    let unpack =
        |document: Value| match text(&document, "/kind").ends_with("List") && document["items"].is_array() {
            true => items(&document, "/items").to_vec(),
            false => vec![document],
        };
    let objects: Vec<_> = documents.into_iter().flat_map(unpack).collect();
    for (index, object) in objects.iter().enumerate() {
        if let Some(field) =
            ["/apiVersion", "/kind", "/metadata/name"].iter().find(|field| text(object, field).is_empty())
        {
            let message =
                format!("Object {} in {origin} has no {}.", index + 1, field[1..].replace('/', "."));
            return Err(Fault::new(printable(&message), "Complete it, or keep that file out of the add-on."));
        }
    }
    Ok(objects)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_have_the_types_that_kubectl_gives_them() {
        let read =
            documents("# none\n---\n{mode: 1, mode: 0644, a: yes, b: 'yes', c: 1.5, d: '0644', y: 1}", "a")
                .unwrap();
        assert_eq!(read, [json!({"mode": 420, "a": true, "b": "yes", "c": 1.5, "d": "0644", "y": 1})]);
    }

    #[test]
    fn what_is_written_reads_back() {
        let texts = [
            "yes",
            "n",
            "0644",
            "1e3",
            "1.30",
            "",
            " a",
            "a: b",
            "~",
            "a\n\n",
            " a\nb",
            "#",
            "2024-01-01",
            "1_000",
            "0x1F",
            "a\r\nb",
            "\u{1b}",
        ];
        let value = json!({"texts": texts, "on": [null, 1, 1.5, true, {}, []]});
        assert_eq!(documents(&skerry_core::yaml::write(&value), "a").unwrap(), [value]);
    }
}
