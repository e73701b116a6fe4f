//! Add-ons on a hub. The kubeconfig of a fake cluster leads to the hub's own API server, which so gets their objects.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use serde_json::{Value, json};
use skerry_core::spec::draft::Draft;
use skerry_core::spec::file::SpecSource;
use skerry_crds::cluster::ClusterStatus;
use skerry_crds::conditions::{READY, SYNCED};
use skerry_crds::names::{APPROVE_ANNOTATION, RECONCILE_ANNOTATION};
use skerry_fake_hub::{Hub, eventually, until};

use crate::steps::{Shop, message, reasons};

const SETTLED: [&str; 2] = ["Usable", "UpToDate"];
const FROM_FILES: &str = "addons: [{name: app, manifests: 'configmap://files'}]";

/// Returns the manifest of a ConfigMap with one value.
fn setting(name: &str, value: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"value": value}})
}

fn value_of(hub: &Hub, name: &str) -> Option<String> {
    hub.get::<ConfigMap>(name)?.data?.remove("value")
}

/// Writes the ConfigMap `files`, with a key for each manifest.
fn write_files(hub: &Hub, manifests: &[Value]) {
    let keys =
        manifests.iter().enumerate().map(|(index, manifest)| (format!("{index}.yaml"), manifest.to_string()));
    let data = Value::from_iter(keys);
    hub.apply(
        &json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "files"}, "data": data})
            .to_string(),
    );
}

fn shows(status: &ClusterStatus, text: &str) -> bool {
    status.plan.as_ref().is_some_and(|plan| json!(plan.actions).to_string().contains(text))
}

#[test]
fn add_ons_come_in_order_from_a_config_map_a_bundle_and_the_spec() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    let project = tempfile::tempdir().unwrap();
    // The chart finds this value only if the add-on before it is in the cluster.
    let looked_up = r#"{{ dig "data" "value" "absent" (lookup "v1" "ConfigMap" "default" "dev-second") }}"#;
    for (name, content) in [
        ("base/kustomization.yaml", "resources: [a.yaml]".into()),
        ("base/a.yaml", setting("second", "built").to_string()),
        ("dev/kustomization.yaml", "{resources: [../base], namePrefix: dev-}".into()),
        ("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}".into()),
        ("chart/templates/a.yaml", setting("third", "VALUE").to_string().replace("VALUE", looked_up)),
    ] {
        let path = project.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    let addons = json!([
        {"name": "d", "inline": [setting("fourth", "inline")], "dependsOn": "c"},
        {"name": "c", "helm": {"chart": "./chart"}, "dependsOn": "b"},
        {"name": "b", "kustomize": "./dev", "dependsOn": "a"},
        {"name": "a", "manifests": "configmap://files"},
    ]);
    let file = json!({"apiVersion": "skerry.dev/v1", "kind": "Cluster", "metadata": {"name": "shop"}, "spec": {"addons": addons}});
    let refused = hub.give(&format!("addons: {addons}"));
    assert!(
        message(&refused, READY)
            .contains("spec.addons[2].kustomize: A hub cannot read the files of your computer.")
    );

    let mut source = SpecSource::parse(&file.to_string()).unwrap();
    source.draft.anchor(project.path(), None);
    let mut cluster = source.read().0;
    let bundle = skerry_addons::bundle("shop", &mut cluster.spec).unwrap().unwrap();
    hub.apply(&json!(bundle.config_map()).to_string());
    let fields = skerry_crds::document::fields(&Draft::from(&cluster)).unwrap();
    let waiting = hub.give(&format!("addons: {}", fields["addons"]));
    assert!(message(&waiting, READY).contains("spec.addons[3].manifests[0]: There is no ConfigMap files"));

    write_files(&hub, &[setting("first", "plain")]);
    hub.until(|status| reasons(status) == SETTLED);
    let names = ["first", "dev-second", "third", "fourth"];
    assert_eq!(names.map(|name| value_of(&hub, name).unwrap()), ["plain", "built", "built", "inline"]);
    let written_at =
        |name| hub.get::<ConfigMap>(name).unwrap().resource_version().unwrap().parse::<u64>().unwrap();
    assert!(names.map(written_at).is_sorted());

    let removing = hub.give("");
    assert_eq!(removing.plan.as_ref().unwrap().reason.as_deref(), Some("it removes something"));
    assert_eq!(reasons(&hub.approve(&removing)), SETTLED);
    assert_eq!(names.map(|name| value_of(&hub, name)), [const { None }; 4]);
}

#[test]
fn inline_objects_reach_the_cluster_as_kubectl_reads_them() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "
apiVersion: skerry.dev/v1
kind: Cluster
metadata: {name: shop, namespace: default, annotations: {owner: ada}}
spec:
  addons:
    - name: list
      inline:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: object}, data: {value: '0644'}}
        - '{apiVersion: v1, kind: ConfigMap, metadata: {name: entry}, data: {value: <é>}}'
    - name: text
      inline: |
        {apiVersion: v1, kind: Secret, metadata: {name: word}, stringData: {value: sesame}}
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: block}
        data:
          value: |
            line
";
    std::fs::write(&file, text).unwrap();
    hub.kubectl(&format!("apply -f {}", file.path().display())).unwrap();
    let status = hub.until(|status| reasons(status) == SETTLED);
    assert_eq!(
        ["object", "entry", "block"].map(|name| value_of(&hub, name).unwrap()),
        ["0644", "<é>", "line\n"]
    );
    assert_eq!(hub.secret("word", "value").unwrap(), "sesame");
    let applied = SpecSource::parse(&status.applied_spec.unwrap()).unwrap().read().0;
    assert_eq!(applied.spec.addons, SpecSource::parse(text).unwrap().read().0.spec.addons);
}

#[test]
fn generated_values_outlive_an_operator_that_dies_in_mid_installation() {
    let hub = Hub::start();
    let operator = hub.start_operator();
    // No controller runs here, so the Job does not end.
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]});
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "slow"}, "spec": {"template": {"spec": pod}}});
    hub.ask(&format!(
        "addons: [{{name: keys, secret: {{generate: {{admin: password}}}}}}, {{name: slow, inline: [{job}]}}]"
    ));
    let password = eventually("the Secret", || hub.secret("keys", "admin"));
    drop(operator);
    hub.kubectl("delete secret keys").unwrap();

    let _operator = hub.start_operator();
    assert_eq!(eventually("the Secret to be back", || hub.secret("keys", "admin")), password);
    let shown = json!([hub.until(|_| true), hub.events("shop")]).to_string();
    assert!(!shown.contains(&password), "{shown}");
}

#[test]
fn a_changed_config_map_makes_a_new_plan_and_kills_the_old_id() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    write_files(&hub, &[setting("kept", "first"), setting("dropped", "first")]);
    assert_eq!(reasons(&hub.give(FROM_FILES)), SETTLED);
    write_files(&hub, &[setting("kept", "second"), setting("dropped", "first")]);
    until("the harmless change", || value_of(&hub, "kept").unwrap() == "second");

    write_files(&hub, &[setting("kept", "third")]);
    let old = hub.until(|status| shows(status, "value: third")).plan.unwrap();
    write_files(&hub, &[setting("kept", "fourth")]);
    hub.until(|status| shows(status, "value: fourth"));
    write_files(&hub, &[setting("kept", "third")]);
    hub.until(|status| shows(status, "value: third"));
    hub.annotate(APPROVE_ANNOTATION, &old.id);
    let waiting = hub.until(|status| message(status, SYNCED).contains("is for another plan"));
    assert_eq!(waiting.plan.as_ref().unwrap().digest, old.digest);
    assert_eq!(value_of(&hub, "kept").unwrap(), "second");

    hub.approve(&waiting);
    assert_eq!((value_of(&hub, "kept").unwrap().as_str(), value_of(&hub, "dropped")), ("third", None));
}

#[test]
fn an_add_ons_drift_is_repaired_at_once_unless_approval_is_manual() {
    let hub = Hub::start();
    let _operator = hub.start_operator();
    write_files(&hub, &[setting("mode", "wanted")]);
    let tamper = |round: &str| {
        hub.kubectl(r#"patch configmap mode -p {"data":{"value":"edited"}}"#).unwrap();
        hub.annotate(RECONCILE_ANNOTATION, round);
    };
    hub.give(FROM_FILES);
    tamper("1");
    until("the repair", || value_of(&hub, "mode").unwrap() == "wanted");
    assert!(
        hub.events("shop")
            .iter()
            .any(|event| event.starts_with("Drifted") && event.contains("Restore the add-on app"))
    );

    hub.approve(&hub.give(&format!("approval: manual, {FROM_FILES}")));
    tamper("2");
    let waiting = hub.until(|status| shows(status, "value: edited"));
    assert_eq!(waiting.drift, ["Restore the add-on app"]);
    assert_eq!(value_of(&hub, "mode").unwrap(), "edited");
    assert!(hub.approve(&waiting).drift.is_empty());
    assert_eq!(value_of(&hub, "mode").unwrap(), "wanted");
}
