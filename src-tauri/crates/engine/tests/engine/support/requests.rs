//! Short ways to write requests. `fields` is always the inside of a YAML mapping, such as `ttl: 1h`.

use skerry_core::plan::Plan;
use skerry_core::provider::Change;
use skerry_engine::{Approval, Request, parse_spec};

fn document(kind: &str, name: &str, fields: &str) -> String {
    format!("apiVersion: skerry.dev/v1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {{{fields}}}\n")
}

/// Returns the text of a cluster's spec file.
pub fn spec_file(name: &str, fields: &str) -> String {
    document("Cluster", name, fields)
}

pub fn create(name: &str, fields: &str) -> Request {
    Request::Create(parse_spec(&spec_file(name, fields), None, None).unwrap())
}

pub fn apply(name: &str, fields: &str) -> Request {
    Request::Apply(parse_spec(&spec_file(name, fields), None, None).unwrap())
}

pub fn ready_pool(name: &str, fields: &str) -> Request {
    Request::Apply(parse_spec(&document("ReadyPool", name, fields), None, None).unwrap())
}

/// Returns the request that scales the node pool `web`.
pub fn scale(name: &str, count: u32) -> Request {
    Request::Scale { name: name.into(), pool: "web".into(), count: count.to_string() }
}

pub fn delete(name: &str) -> Request {
    Request::Delete { name: name.into(), forget: false }
}

/// Returns the approval of exactly this plan, which does not allow the loss of data.
pub fn approval_of(plan: &Plan) -> Approval {
    Approval { plan: Some(plan.id.clone()), ..Approval::default() }
}

pub fn changes_of(plan: &Plan) -> Vec<Change> {
    plan.actions.iter().map(|action| action.change.clone()).collect()
}
