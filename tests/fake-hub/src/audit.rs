//! The operator's requests, as the API server has logged them.

use std::path::Path;

use serde_json::{Value, json};

/// The name by which the API server knows the operator, which is that of the chart's service account.
pub const OPERATOR_USER: &str = "system:serviceaccount:skerry-system:skerry-operator";

/// One request of the operator.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// Such as `get`, `watch` or `patch`.
    pub verb: String,
    /// Such as `secrets` or `clusters/status`.
    pub resource: String,
    /// The name of the object, if the URL has one.
    pub name: String,
}

impl Request {
    /// Returns whether the request would change anything but the Lease.
    pub fn is_write(&self) -> bool {
        !["get", "list", "watch"].contains(&self.verb.as_str()) && self.resource != "leases"
    }
}

/// Logs each request of the operator before it is served, so that the log is never behind its effects.
pub fn policy() -> String {
    let rules = json!([{"level": "Metadata", "users": [OPERATOR_USER]}, {"level": "None"}]);
    let omitted = ["ResponseStarted", "ResponseComplete"];
    json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": omitted, "rules": rules})
        .to_string()
}

pub fn read(log: &Path) -> Vec<Request> {
    let request = |event: Value| {
        let object = &event["objectRef"];
        let parts = [object["resource"].as_str(), object["subresource"].as_str()];
        Request {
            verb: event["verb"].as_str().unwrap_or_default().into(),
            resource: parts.into_iter().flatten().collect::<Vec<_>>().join("/"),
            name: object["name"].as_str().unwrap_or_default().into(),
        }
    };
    // The last line may be half written.
    let text = std::fs::read_to_string(log).unwrap();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).map(request).collect()
}
