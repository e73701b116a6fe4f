//! Inline manifests, and the other fields by which one file serves Skerry and kubectl.

use serde_json::{Value, json};

use super::{SpecSource, write};
use crate::error::Problem;
use crate::spec::Cluster;
use crate::spec::addon::{Content, MAX_INLINE_BYTES};
use crate::spec::draft::Draft;

fn read(spec: &str) -> (Cluster, Vec<Problem>) {
    let metadata = "{name: a, namespace: team, annotations: {argocd.argoproj.io/sync-wave: 1}}";
    let text = format!("apiVersion: skerry.dev/v1\nkind: Cluster\nmetadata: {metadata}\nspec: {spec}");
    SpecSource::parse(&text).unwrap().read()
}

fn fields(spec: Value) -> Vec<String> {
    read(&spec.to_string()).1.into_iter().map(|problem| problem.field).collect()
}

/// Returns the text of an inline add-on, having checked that it survives the writer and JSON.
fn inline(written: &str) -> String {
    let (cluster, problems) =
        read(&format!("{{approval: manual, addons: [{{name: a, inline: {written}}}]}}"));
    assert_eq!(problems, []);
    assert!(cluster.spec.has_manual_approval());
    let file = write(&Draft::from(&cluster));
    let json = serde_saphyr::from_str::<Value>(&file).unwrap().to_string();
    for text in [file, json] {
        assert_eq!(SpecSource::parse(&text).unwrap().read(), (cluster.clone(), vec![]), "{text}");
    }
    assert_eq!(serde_json::from_value::<Cluster>(json!(cluster)).unwrap(), cluster);
    let Content::Inline(text) = &cluster.spec.addons[0].content else { panic!("it is inline") };
    text.clone()
}

#[test]
fn an_inline_text_stays_as_it_is() {
    for text in
        ["a: 1\n---\n# b\nb: |\n  \tc\n\n  d\n", "  a: 1\n", "a: |+\n  b\n\n", "a: b \n", "\na: é\u{1b}🦀\n"]
    {
        assert_eq!(inline(&json!(text).to_string()), text);
    }
    assert_eq!(inline(r#""\ufeffa: 1\r\nb: 2""#), "a: 1\nb: 2\n");
}

#[test]
fn inline_objects_mean_the_same_from_a_file_and_through_kubectl() {
    let from_file = inline("[{mode: 0644, b: yes, c: &c '1', d: *c, e: 1Gi}, 'kind: B', {kind: C}]");
    let sent = json!([{"b": true, "c": "1", "d": "1", "e": "1Gi", "mode": 420}, "kind: B", {"kind": "C"}]);
    assert_eq!(from_file, inline(&sent.to_string()));
    let documents: Vec<Value> = serde_saphyr::from_multiple(&from_file).unwrap();
    assert_eq!(documents, [sent[0].clone(), json!({"kind": "B"}), sent[2].clone()]);
}

#[test]
fn inline_manifests_are_limited_in_all() {
    let half = "#".repeat(MAX_INLINE_BYTES / 2 - 1);
    let with = |more: &str| json!({"addons": [{"name": "a", "inline": half}, {"name": "b", "inline": half.clone() + more}]});
    assert_eq!(fields(with("")), [""; 0]);
    assert_eq!(fields(with("#")), ["spec.addons[1].inline"]);
}

#[test]
fn the_new_fields_are_refused_by_name() {
    let spec = json!({"approval": "always", "addons": [
        {"name": "a", "inline": []},
        {"name": "b", "manifests": ["configmap://b", "configmap://b/../c"]},
        {"name": "c", "helm": {"chart": "c", "repo": "configmap://c"}},
    ]});
    assert_eq!(
        fields(spec),
        ["spec.approval", "spec.addons[0]", "spec.addons[1].manifests[1]", "spec.addons[2].helm.repo"]
    );
}
