//! Reads, names and orders Kubernetes objects that are held as JSON.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The kind of the objects that define other kinds.
pub const CRD: &str = "CustomResourceDefinition";

/// The built-in kinds that have no namespace. The list is for when there is no server to ask.
const CLUSTER_WIDE: &str = "APIService CSIDriver CertificateSigningRequest ClusterRole ClusterRoleBinding \
    CustomResourceDefinition DeviceClass FlowSchema IngressClass MutatingAdmissionPolicy MutatingAdmissionPolicyBinding \
    MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass PriorityLevelConfiguration RuntimeClass \
    StorageClass ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration";

/// The built-in groups that end in `.k8s.io`. Others, such as that of the Gateway API, come with CRDs.
const BUILTIN_GROUPS: &str = "admissionregistration apiextensions apiregistration authentication authorization \
    certificates coordination discovery events flowcontrol.apiserver internal.apiserver networking node \
    rbac.authorization resource scheduling storage storagemigration";

/// Identifies an object in a cluster. It is displayed as `Kind namespace/name`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectKey {
    /// The group and version, such as `apps/v1`.
    pub api_version: String,
    /// The kind, such as `Deployment`.
    pub kind: String,
    /// The namespace, if the object states one.
    pub namespace: Option<String>,
    /// The object's `metadata.name`.
    pub name: String,
}

/// The order in which kinds are stored. The objects of one phase can be stored together, once those of earlier
/// phases are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ApplyPhase {
    /// Namespaces and CRDs, without which other objects cannot be stored.
    Definitions,
    /// The built-in kinds that pods may need, such as ConfigMaps, Services and roles.
    Configuration,
    /// The kinds that run pods.
    Workloads,
    /// Webhooks and aggregated APIs, which fail until their pods run.
    Extensions,
    /// The kinds that CRDs and aggregated APIs define.
    CustomResources,
}

/// Returns the string at a JSON pointer, or an empty one if there is none.
pub fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// Returns the array at a JSON pointer, or an empty one if there is none.
pub fn items<'a>(object: &'a Value, pointer: &str) -> &'a [Value] {
    object.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// Sets a label or an annotation. `field` is `labels` or `annotations`, which templates often leave null.
pub fn set_metadata(object: &mut Value, field: &str, key: &str, value: &str) {
    let mut map = object["metadata"][field].as_object().cloned().unwrap_or_default();
    map.insert(key.into(), value.into());
    object["metadata"][field] = map.into();
}

impl ObjectKey {
    /// Returns the key that the object states. Fields that it lacks are empty.
    pub fn of(object: &Value) -> Self {
        Self {
            api_version: text(object, "/apiVersion").into(),
            kind: text(object, "/kind").into(),
            namespace: Some(text(object, "/metadata/namespace").to_owned()).filter(|name| !name.is_empty()),
            name: text(object, "/metadata/name").into(),
        }
    }

    /// Returns the key of an item of a list, in which the server leaves the version and the kind out.
    pub fn of_item(api_version: &str, kind: &str, item: &Value) -> Self {
        Self { api_version: api_version.into(), kind: kind.into(), ..Self::of(item) }
    }

    /// Returns the API group, which is empty for the core kinds.
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// Returns a text that identifies the object, and is the same in every version of its API.
    pub fn identity(&self) -> String {
        format!("{} {self}", self.group())
    }

    /// Returns whether the object is of this built-in kind, and not of a custom one with the same name.
    pub fn is(&self, kind: &str) -> bool {
        self.kind == kind && self.is_builtin()
    }

    /// Returns whether Kubernetes itself defines the kind.
    pub fn is_builtin(&self) -> bool {
        let is_listed = |name: &str| BUILTIN_GROUPS.split_whitespace().any(|group| group == name);
        !self.group().contains('.') || self.group().strip_suffix(".k8s.io").is_some_and(is_listed)
    }

    /// Returns whether the kind is built in and has no namespaces.
    pub fn is_cluster_wide_builtin(&self) -> bool {
        CLUSTER_WIDE.split_whitespace().any(|kind| self.is(kind))
    }

    /// Returns whether the object is a pod, or a built-in controller that keeps pods running.
    pub fn runs_pods(&self) -> bool {
        ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "Pod"]
            .iter()
            .any(|kind| self.is(kind))
    }

    /// Returns the phase in which the object is stored.
    pub fn phase(&self) -> ApplyPhase {
        match self.kind.as_str() {
            _ if self.is("Namespace") || self.is(CRD) => ApplyPhase::Definitions,
            _ if self.runs_pods() => ApplyPhase::Workloads,
            "ValidatingWebhookConfiguration" | "MutatingWebhookConfiguration" | "APIService" => {
                ApplyPhase::Extensions
            }
            _ if self.is_builtin() => ApplyPhase::Configuration,
            _ => ApplyPhase::CustomResources,
        }
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let namespace = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        write!(formatter, "{} {namespace}{}", self.kind, self.name)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn custom_resources_in_a_group_of_kubernetes_come_after_their_controller() {
        let phase = |version, kind| ObjectKey::of(&json!({"apiVersion": version, "kind": kind})).phase();
        let controller = phase("apps/v1", "Deployment");
        assert!(phase("gateway.networking.k8s.io/v1", "GatewayClass") > controller);
        assert!(phase("snapshot.storage.k8s.io/v1", "VolumeSnapshot") > controller);
        assert!(phase("networking.k8s.io/v1", "Ingress") < controller);
        assert!(phase("rbac.authorization.k8s.io/v1", "Role") < controller);
    }
}
