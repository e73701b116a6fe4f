//! The CustomResourceDefinitions, generated from the typed spec and the types of the statuses.
//!
//! The chart holds a copy. Run the tests with `UPDATE_GENERATED=1` to write it.

mod specs;
mod structural;
#[cfg(test)]
mod tests;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::Resource;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use skerry_core::spec::values::names::{MAX_CLUSTER_NAME_LENGTH, MAX_READY_POOL_NAME_LENGTH};

use crate::claim::{ClaimStatus, ClusterClaim};
use crate::cluster::{ClusterResource, ClusterStatus};
use crate::conditions::{READY, SYNCED};
use crate::names::api_service;
use crate::ready_pool::{ReadyPoolResource, ReadyPoolStatus};
use crate::review::{ClusterReview, ReviewStatus};

/// The names that a Service can have. Those of clusters and claims begin the names of their Services.
const NAME_PATTERN: &str = "^[a-z]([-a-z0-9]*[a-z0-9])?$";
const MAX_SERVICE_NAME_LENGTH: usize = 63;

/// Returns the definitions of `Cluster`, `ReadyPool`, `ClusterClaim` and `ClusterReview`.
pub fn all() -> Vec<CustomResourceDefinition> {
    vec![cluster(), ready_pool(), claim(), review()]
}

fn cluster() -> CustomResourceDefinition {
    let mut schema = root::<ClusterStatus>("A Kubernetes cluster that the operator runs.", specs::cluster());
    limit_name(&mut schema, MAX_CLUSTER_NAME_LENGTH);
    let columns = [
        condition("Ready", READY, "status"),
        condition("Reason", READY, "reason"),
        column("Version", "string", ".status.version"),
        column("Nodes", "string", ".status.readyNodes"),
        condition("Synced", SYNCED, "status"),
        column("Plan", "string", ".status.plan.id"),
        expiry(),
        age(),
        wide(column("Connection", "string", ".spec.connection")),
        wide(condition("Message", READY, "message")),
    ];
    define::<ClusterResource>(Some("skc"), schema, &columns)
}

fn ready_pool() -> CustomResourceDefinition {
    let mut schema = root::<ReadyPoolStatus>("Clusters that are made in advance.", specs::ready_pool());
    limit_name(&mut schema, MAX_READY_POOL_NAME_LENGTH);
    let columns = [
        condition("Ready", READY, "status"),
        condition("Reason", READY, "reason"),
        column("Size", "integer", ".spec.size"),
        column("Available", "integer", ".status.ready"),
        column("Building", "integer", ".status.building"),
        column("Claimed", "integer", ".status.claimed"),
        column("Waiting", "integer", ".status.waiting"),
        age(),
        wide(condition("Message", READY, "message")),
    ];
    define::<ReadyPoolResource>(Some("skpool"), schema, &columns)
}

fn claim() -> CustomResourceDefinition {
    let mut schema = root::<ClaimStatus>("One cluster out of a ready pool.", specs::claim());
    schema["required"] = json!(["spec"]);
    limit_name(&mut schema, MAX_SERVICE_NAME_LENGTH - api_service("").len());
    let columns = [
        condition("Ready", READY, "status"),
        condition("Reason", READY, "reason"),
        column("Pool", "string", ".spec.pool"),
        column("Cluster", "string", ".status.cluster"),
        expiry(),
        age(),
        wide(condition("Message", READY, "message")),
    ];
    define::<ClusterClaim>(Some("skclaim"), schema, &columns)
}

fn review() -> CustomResourceDefinition {
    let mut schema = root::<ReviewStatus>("A request for a plan, which changes nothing.", specs::review());
    schema["required"] = json!(["spec"]);
    let columns =
        [column("Cluster", "string", ".spec.cluster"), column("Plan", "string", ".status.plan.id"), age()];
    define::<ClusterReview>(None, schema, &columns)
}

/// Defines a resource. One that people work with has a short name, and is listed by `kubectl get skerry`.
fn define<K: Resource<DynamicType = ()>>(
    short_name: Option<&str>,
    schema: Value,
    columns: &[Value],
) -> CustomResourceDefinition {
    let (group, kind, plural) = (K::group(&()), K::kind(&()), K::plural(&()));
    let definition = json!({
        "metadata": {
            "name": format!("{plural}.{group}"),
            // Deleting a definition deletes its resources, which no uninstall may do in passing.
            "annotations": {"helm.sh/resource-policy": "keep"},
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {
                "kind": kind,
                "plural": plural,
                "singular": kind.to_lowercase(),
                "shortNames": short_name.map(|name| [name]),
                "categories": short_name.map(|_| ["skerry"]),
            },
            "versions": [{
                "name": K::version(&()),
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": columns,
                "schema": {"openAPIV3Schema": schema},
            }],
        },
    });
    serde_json::from_value(definition).expect("a test has read this same definition")
}

fn root<Status: JsonSchema>(description: &str, spec: Value) -> Value {
    json!({
        "type": "object",
        "description": description,
        "properties": {"spec": spec, "status": derived::<Status>()},
    })
}

fn derived<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    structural::convert(&schema, &schema)
}

fn limit_name(schema: &mut Value, max_length: usize) {
    schema["properties"]["metadata"] = json!({"type": "object", "properties": {"name": {"type": "string"}}});
    schema["x-kubernetes-validations"] = json!([{
        "rule": format!("size(self.metadata.name) <= {max_length} && self.metadata.name.matches('{NAME_PATTERN}')"),
        "fieldPath": ".metadata.name",
        "message": format!(
            "The name begins a Service's. Use up to {max_length} lower-case letters, digits and inner hyphens, \
             and start with a letter."
        ),
    }]);
}

fn column(name: &str, kind: &str, path: &str) -> Value {
    json!({"name": name, "type": kind, "jsonPath": path})
}

fn condition(name: &str, kind: &str, field: &str) -> Value {
    column(name, "string", &format!(r#".status.conditions[?(@.type=="{kind}")].{field}"#))
}

/// A column of the type `date` shows an age, and so cannot show a time that is still to come.
fn expiry() -> Value {
    column("Expires", "string", ".status.expiresAt")
}

fn age() -> Value {
    column("Age", "date", ".metadata.creationTimestamp")
}

/// Shows a column only with `-o wide`.
fn wide(mut column: Value) -> Value {
    column["priority"] = 1.into();
    column
}
