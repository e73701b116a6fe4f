//! These run the real helm and kustomize, on files and servers of their own.

mod config_maps;
mod confinement;
mod rules;

use std::path::Path;

use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Value, json};
use skerry_addons::PlanDraft;
use skerry_core::spec::Spec;
use skerry_core::spec::values::Labels;
use skerry_core::{Error, Result};
use tempfile::TempDir;

use super::resolve::resolve_from;

const CHART: &str = "{apiVersion: v2, name: web, version: 1.0.0}";

/// Reads a spec as that of a resource is read.
fn spec(fields: Value) -> Spec {
    let fields = fields.as_object().expect("it is a map");
    let source = skerry_crds::document::cluster_source("shop", &Labels::new(), fields).expect("it is a spec");
    let (cluster, problems) = source.read();
    assert_eq!(problems, []);
    cluster.spec
}

fn manifest(name: &str) -> String {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}).to_string()
}

fn config_map(name: &str, data: Value) -> ConfigMap {
    serde_json::from_value(json!({"metadata": {"name": name}, "data": data})).expect("it is a ConfigMap")
}

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let root = tempfile::tempdir().expect("a folder is made");
    for (name, content) in files {
        let path = root.path().join(name);
        std::fs::create_dir_all(path.parent().expect("it has a folder")).expect("the folder is made");
        std::fs::write(path, content).expect("the file is written");
    }
    root
}

/// Plans for a cluster that has yet to be created, with the operator's files in `parent`.
async fn plan(spec: &Spec, config_maps: &[ConfigMap], parent: &Path) -> Result<PlanDraft> {
    resolve_from(spec.clone(), config_maps, parent)?.plan(None, None, None).await
}

fn object_names(draft: &PlanDraft) -> Vec<&str> {
    draft.actions.iter().flat_map(|action| &action.objects).map(|object| object.name.as_str()).collect()
}

/// Returns each problem as `FIELD: MESSAGE REMEDY`.
#[track_caller]
fn refusals(result: Result<PlanDraft>) -> Vec<String> {
    let Error { problems, .. } =
        result.map(|draft| object_names(&draft).join(" ")).expect_err("it is refused");
    problems
        .iter()
        .map(|problem| format!("{}: {} {}", problem.field, problem.message, problem.remedy))
        .collect()
}
