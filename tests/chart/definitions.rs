//! A spec file means on a hub what it means on Docker, or is refused by field.

use std::collections::BTreeMap;
use std::path::Path;

use kube::ResourceExt;
use serde_json::Value;
use skerry_core::spec::draft::Draft;
use skerry_core::spec::file::{self, SpecSource};
use skerry_crds::cluster::ClusterResource;
use skerry_crds::document;
use skerry_crds::ready_pool::ReadyPoolResource;
use skerry_fake_hub::Hub;

use super::administrator;
use crate::support::{Home, Outcome};

/// Spellings that a file may have, and that a schema could easily lose.
const UNUSUAL: [&str; 9] = [
    "",
    "spec:",
    "spec: {release: 1.34, nodePools: [{name: a, cores: 0.5}, {name: b, cores: 500m}, {name: c, cores: 2}]}",
    "spec: {release: 1.30, ttl: 2 days, nodePools: [{name: a, memory: 2 GB, labels: {v: '1.10'}}]}",
    "spec: {docker: null, timeouts: null, nodePools: null, addons: null, ttl: null}",
    "spec: {docker: {ports: [80, '8080:30080'], registry: 5001, featureGates: {A: yes, B: 'false'}}}",
    "spec: {addons: [{name: a, manifests: 'https://example.com/a'}, {name: b, dependsOn: a, ingress: {}}]}",
    "spec: {addons: [{name: a, helm: {chart: 'oci://a/b', version: '1.10', values: {a: [1, {b: c}]}}}]}",
    "spec: {approval: manual, addons: [{name: a, inline: {apiVersion: v1, kind: Namespace, metadata: {name: a}}}]}",
];

fn resource(kind: &str, name: &str, rest: &str) -> String {
    format!("apiVersion: skerry.dev/v1\nkind: {kind}\nmetadata: {{name: {name}}}\n{rest}\n")
}

fn cluster(rest: &str) -> String {
    resource("Cluster", "shop", rest)
}

/// The manual's specs, of which many show only the part that they are about.
fn specs_in_the_manual() -> Vec<String> {
    let pages = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").read_dir().unwrap();
    let text: String = pages.filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok()).collect();
    let blocks = text.split("```yaml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let complete = |block: &str| match block.split_once(':')?.0 {
        "spec" => Some(cluster(block)),
        "docker" | "addons" | "nodePools" => {
            Some(cluster(&format!("spec:\n  {}", block.replace('\n', "\n  "))))
        }
        _ => [file::KIND, file::POOL_KIND]
            .iter()
            .any(|kind| block.starts_with(&format!("apiVersion: skerry.dev/v1\nkind: {kind}\n")))
            .then(|| block.into()),
    };
    blocks.filter_map(complete).collect()
}

fn specs_of_the_release() -> Vec<String> {
    let printed: BTreeMap<String, Value> =
        serde_json::from_str(include_str!("../fixtures/format-5.json")).unwrap();
    printed.values().filter(|it| it["apiVersion"] == file::API_VERSION).map(Value::to_string).collect()
}

fn specs_of_the_catalogue() -> Vec<String> {
    let write = |entry: skerry_addons::CatalogueEntry| {
        let answers = entry.questions.into_iter().map(|question| (question.name, question.example)).collect();
        let addons = skerry_addons::from_catalogue(&entry.id, &answers).unwrap();
        file::write(&Draft { name: "shop".into(), addons, ..Draft::default() })
    };
    skerry_addons::catalogue().into_iter().map(write).collect()
}

fn try_to_apply(home: &Home, text: &str) -> Outcome {
    home.write("spec.yaml", text);
    Outcome::of(home.command("kubectl").args(["apply", "--dry-run=server", "-o=json", "-f=spec.yaml"]))
}

/// Reads what the API server would store, as the operator does.
fn as_the_operator_reads(stored: &str) -> SpecSource {
    if serde_json::from_str::<Value>(stored).unwrap()["kind"] == file::POOL_KIND {
        let pool: ReadyPoolResource = serde_json::from_str(stored).unwrap();
        return document::ready_pool_source(&pool.name_any(), pool.labels(), &pool.spec.fields).unwrap();
    }
    let cluster: ClusterResource = serde_json::from_str(stored).unwrap();
    document::cluster_source(&cluster.name_any(), cluster.labels(), &cluster.spec.fields).unwrap()
}

#[test]
fn a_spec_that_the_api_server_takes_keeps_its_meaning() {
    let hub = Hub::start();
    let home = administrator(&hub);
    let groups = [
        specs_in_the_manual(),
        specs_of_the_release(),
        specs_of_the_catalogue(),
        UNUSUAL.map(cluster).into(),
    ];
    assert!(groups.iter().all(|group| group.len() >= 3));
    for text in groups.concat() {
        let meaning = |mut source: SpecSource| {
            source.draft.anchor(Path::new("/"), None);
            let (cluster, problems) = source.read();
            assert_eq!(problems, [], "{text}");
            (cluster, source.draft.stock)
        };
        let stored = try_to_apply(&home, &text).ok();
        assert_eq!(meaning(as_the_operator_reads(&stored)), meaning(SpecSource::parse(&text).unwrap()));
    }
}

#[test]
fn what_a_schema_can_catch_is_refused_at_once_by_field() {
    let hub = Hub::start();
    let home = administrator(&hub);
    let refuse = |kind, name: &str, spec: &str, parts: &[&str]| {
        try_to_apply(&home, &resource(kind, name, &format!("spec: {{{spec}}}"))).fails_with(parts);
    };
    for (spec, field) in [
        ("nodePool: []", "spec.nodePool"),
        ("release: 1.34.3", "spec.release"),
        ("ttl: soon", "spec.ttl"),
        ("stopped: 'yes'", "spec.stopped"),
        ("approval: never", "spec.approval"),
        ("docker: {cni: calico}", "spec.docker.cni"),
        ("nodePools: [{count: 1}]", "spec.nodePools[0].name"),
        ("nodePools: [{name: a, count: -1}]", "spec.nodePools[0].count"),
        ("nodePools: [{name: a, cores: many}]", "spec.nodePools[0].cores"),
        ("nodePools: [{name: a, memory: 2048}]", "spec.nodePools[0].memory"),
        ("nodePools: [{name: a, taints: [a=b]}]", "spec.nodePools[0].taints[0]"),
        ("nodePools: [{name: twenty-characters-ab}]", "spec.nodePools[0].name"),
        ("nodePools: [{name: control-plane}]", "spec.nodePools[0].name"),
        ("nodePools: [{name: a}, {name: a}]", "spec.nodePools[1]: Duplicate"),
        ("addons: [{name: a}]", "spec.addons[0]"),
        ("addons: [{name: a, kustomize: x, manifests: x}]", "spec.addons[0]"),
        ("addons: [{name: a, kustomize: x}, {name: a, manifests: x}]", "spec.addons[1]: Duplicate"),
        // kubectl has changed each of these by the time it arrives.
        ("nodePools: [{name: a, labels: {v: 1.10}}]", "spec.nodePools[0].labels.v"),
        ("nodePools: [{name: a, labels: {spot: no}}]", "spec.nodePools[0].labels.spot"),
        ("addons: [{name: a, helm: {chart: x, version: 1.10}}]", "spec.addons[0].helm.version"),
        ("addons: [{name: a, helm: {chart: x, version: 2.0}}]", "spec.addons[0].helm.version"),
    ] {
        refuse("Cluster", "shop", spec, &[field]);
    }
    refuse("ReadyPool", "ci", "size: 21", &["spec.size"]);
    refuse("ReadyPool", "ci", "size: 3, maxSize: 2", &["spec.maxSize"]);
    refuse("ReadyPool", "ci", "cluster: {stopped: true}", &["spec.cluster.stopped"]);
    refuse("ClusterClaim", "job", "", &["spec.pool"]);
    refuse("ClusterClaim", "job", "pool: ci, ttl: '30'", &["spec.ttl"]);

    for (kind, spec, limit) in [("Cluster", "", 40), ("ReadyPool", "", 35), ("ClusterClaim", "pool: ci", 59)]
    {
        try_to_apply(&home, &resource(kind, &"a".repeat(limit), &format!("spec: {{{spec}}}"))).ok();
        for name in ["17-job", "job.17", &"a".repeat(limit + 1)] {
            refuse(kind, name, spec, &["metadata.name", &format!("up to {limit} lower-case")]);
        }
    }

    hub.apply("{kind: ClusterClaim, metadata: {name: job}, spec: {pool: ci}}");
    refuse("ClusterClaim", "job", "pool: other", &["spec.pool", "never changes"]);
    try_to_apply(&home, &resource("ClusterClaim", "job", "spec: {pool: ci, ttl: 2h}")).ok();
}

#[test]
fn kubectl_get_shows_how_a_cluster_is() {
    let hub = Hub::start();
    hub.apply("{kind: Cluster, metadata: {name: shop}, spec: {nodePools: [{name: web}]}}");
    let condition = |kind, status, reason| {
        serde_json::json!({
            "type": kind, "status": status, "reason": reason, "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z",
        })
    };
    let status = serde_json::json!({
        "conditions": [condition("Synced", "False", "AwaitingApproval"), condition("Ready", "True", "Usable")],
        "version": "v1.34.3", "readyNodes": "2/2", "plan": {"id": "abc-1"}, "expiresAt": "2999-01-01T00:00:00Z",
    });
    let stored = hub.patch_status::<ClusterResource>("shop", status);
    assert_eq!(Value::from(stored.spec.fields), serde_json::json!({"nodePools": [{"name": "web"}]}));
    for name in ["skc", "skerry"] {
        let row = hub.kubectl(&format!("get {name} --no-headers")).unwrap();
        let cells: Vec<_> = row.split_whitespace().skip(1).take(7).collect();
        assert_eq!(cells.join(" "), "True Usable v1.34.3 2/2 False abc-1 2999-01-01T00:00:00Z");
    }
}
