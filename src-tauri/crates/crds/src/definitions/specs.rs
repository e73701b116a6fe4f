//! The schemas of the resources' `spec`: that of a spec file, with what differs on a hub.

use serde_json::{Value, json};
use skerry_core::spec::file::SCHEMA;

use super::{derived, structural};
use crate::claim::ClaimSpec;
use crate::review::ReviewSpec;

/// Returns the schema of a `Cluster`'s spec.
pub fn cluster() -> Value {
    let mut spec = members();
    spec["properties"]["stopped"] = stopped();
    optional(spec)
}

/// Returns the schema of a `ReadyPool`'s spec.
pub fn ready_pool() -> Value {
    let mut spec = section("readyPool");
    spec["description"] = "How many clusters of which spec are kept ready.".into();
    spec["properties"]["cluster"] = members();
    spec["x-kubernetes-validations"] = json!([{
        "rule": "!has(self.size) || !has(self.maxSize) || self.size <= self.maxSize",
        "fieldPath": ".maxSize",
        "message": "maxSize cannot be below size.",
    }]);
    optional(spec)
}

/// Returns the schema of a `ClusterClaim`'s spec.
pub fn claim() -> Value {
    let mut spec = derived::<ClaimSpec>();
    spec["properties"]["ttl"]["pattern"] = section("spec")["properties"]["ttl"]["pattern"].take();
    let pool = &mut spec["properties"]["pool"];
    pool["pattern"] = super::NAME_PATTERN.into();
    pool["maxLength"] = super::MAX_READY_POOL_NAME_LENGTH.into();
    pool["x-kubernetes-validations"] =
        json!([{"rule": "self == oldSelf", "message": "A claim's pool never changes. Make another claim."}]);
    spec
}

/// Returns the schema of a `ClusterReview`'s spec. It takes any mistake, so that the operator can name them all.
pub fn review() -> Value {
    let mut spec = derived::<ReviewSpec>();
    spec["properties"]["spec"]["type"] = "object".into();
    spec["properties"]["spec"]["properties"] = json!({"stopped": stopped()});
    spec
}

/// Returns the schema of the fields that a cluster and the members of a ready pool have in common.
fn members() -> Value {
    let mut spec = section("spec");
    let fields = &mut spec["properties"];
    fields["connection"]["description"] =
        "The Secret, in this namespace, with an account of gridscale or AKS. Absent, or docker: the nodes are pods."
            .into();
    // Any release that kubectl has made a number can be told from it.
    retype(&mut fields["release"], "x-kubernetes-preserve-unknown-fields");
    for list in ["nodePools", "addons"] {
        fields[list]["x-kubernetes-list-type"] = "map".into();
        fields[list]["x-kubernetes-list-map-keys"] = json!(["name"]);
    }
    fields["addons"]["items"]["properties"]["name"]["pattern"] = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$".into();

    let pool = &mut fields["nodePools"]["items"];
    pool["properties"]["cores"]["pattern"] = "^[0-9.]+ *(m|cores?)?$".into();
    pool["properties"]["cores"]["minimum"] = 0.into();
    pool["x-kubernetes-validations"] = json!([{
        "rule": "self.name != 'control-plane'",
        "fieldPath": ".name",
        "message": "A pool cannot be called control-plane. Choose another name, such as workers.",
    }]);
    retype(&mut pool["properties"]["docker"]["properties"]["ports"]["items"], "x-kubernetes-int-or-string");

    let docker = &mut fields["docker"]["properties"];
    docker["image"]["description"] =
        "One of the node images that the hub allows. Absent: the first that fits the release.".into();
    retype(&mut docker["ports"]["items"], "x-kubernetes-int-or-string");
    retype(&mut docker["controlPlane"]["properties"]["ports"]["items"], "x-kubernetes-int-or-string");
    spec
}

fn stopped() -> Value {
    json!({"type": "boolean", "description": "Whether the cluster is to be stopped, with its data kept."})
}

/// Returns one of the definitions in the schema of spec files.
fn section(name: &str) -> Value {
    let root: Value = serde_json::from_str(SCHEMA).expect("the generated schema is JSON");
    structural::convert(&root["definitions"][name], &root)
}

/// Replaces a schema's type with one of Kubernetes' keywords for several types.
fn retype(schema: &mut Value, keyword: &str) {
    remove(schema, "type");
    schema[keyword] = true.into();
}

/// Has the API server put an empty spec in the place of one that is absent or null, so that every reader finds one.
fn optional(mut spec: Value) -> Value {
    remove(&mut spec, "nullable");
    spec["default"] = json!({});
    spec
}

fn remove(schema: &mut Value, keyword: &str) {
    if let Some(keywords) = schema.as_object_mut() {
        keywords.remove(keyword);
    }
}
