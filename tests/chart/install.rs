//! What the chart installs, whom it allows what, and which values it refuses.

use skerry_crds::settings::{HubSettings, PROTOCOL};
use skerry_fake_hub::Hub;

use super::administrator;
use crate::support::hub::CHART;
use crate::support::{Home, Outcome, until};

const OPERATOR: &str = "system:serviceaccount:skerry-system:skerry-operator";

/// Installs the chart into a namespace that admits only pods of the strictest Pod Security Standard.
fn install(hub: &Hub) -> Home {
    let home = administrator(hub);
    let warnings = home.script(
        r#"kubectl create namespace other >&2
           kubectl create namespace skerry-system >&2
           kubectl label namespace skerry-system pod-security.kubernetes.io/warn=restricted >&2
           helm install skerry "$CHART" -n skerry-system --create-namespace --set image=operator:1 \
             --set 'namespaces={default}' --set 'nodeImages={node:v1.34.3}' --set nodes.storage=5Gi 2>&1 >/dev/null
           kubectl wait --for condition=Established crd --all >&2"#,
    );
    assert_eq!(warnings, "");
    home
}

fn kubectl(home: &Home, arguments: &str) -> Outcome {
    Outcome::of(home.command("kubectl").args(arguments.split_whitespace()))
}

/// Checks the answers of `kubectl auth can-i`. The API server learns of a new binding a moment after it is made.
#[track_caller]
fn assert_rights(home: &Home, user: &str, allowed: &[&str], refused: &[&str]) {
    let answer = |request: &str| kubectl(home, &format!("auth can-i --as {user} {request}")).stdout;
    for request in allowed {
        until(&format!("{user} to be allowed to {request}"), || answer(request) == "yes\n");
    }
    for request in refused {
        assert!(answer(request).starts_with("no"), "{user} may {request}");
    }
}

#[test]
fn the_operator_and_its_users_get_only_the_rights_that_they_need() {
    let hub = Hub::without_crds();
    let home = install(&hub);
    assert_rights(
        &home,
        OPERATOR,
        &["create pods", "update leases/skerry-operator -n skerry-system", "list nodes -A"],
        &[
            "watch clusters -n other",
            "create pods -n other",
            "get secrets -n kube-system",
            "get secrets -n skerry-system",
            "update leases/another -n skerry-system",
            "update configmaps",
            "create rolebindings",
            "create serviceaccounts --subresource token",
            "patch nodes -A",
        ],
    );

    for binding in ["--clusterrole skerry-user --user ada", "--clusterrole skerry-claimer --user ci"] {
        kubectl(&home, &format!("create rolebinding {} {binding}", binding.split(' ').nth(1).unwrap())).ok();
    }
    let nobody_may = [
        "create pods",
        "create pods --subresource exec",
        "list secrets",
        "patch clusters --subresource status",
        "create clusterclaims -n other",
        "update configmaps/skerry-hub -n skerry-system",
    ];
    assert_rights(&home, "ada", &["create clusters", "create clusterreviews", "get secrets"], &nobody_may);
    let more = ["create clusters", "patch clusters", "patch readypools", "create configmaps"];
    assert_rights(&home, "ci", &["create clusterclaims", "get secrets"], &[&nobody_may[..], &more].concat());
    let labels = kubectl(&home, "get clusterroles skerry-user skerry-claimer --show-labels").ok();
    assert!(!labels.contains("aggregate-to"), "{labels}");

    let create_as_ada = |name: &str, flags: &str| {
        let metadata = format!("{{name: shop, annotations: {{skerry.dev/created-by: {name}}}}}");
        home.write("spec.yaml", format!("apiVersion: skerry.dev/v1\nkind: Cluster\nmetadata: {metadata}"));
        kubectl(&home, &format!("create --as ada -f spec.yaml {flags}"))
    };
    until("the policy to hold", || create_as_ada("bob", "--dry-run=server").stderr.contains("can only name"));
    create_as_ada("ada", "").ok();
    kubectl(&home, "label cluster shop team=web").ok();
    kubectl(&home, "annotate cluster shop --overwrite skerry.dev/created-by=admin")
        .fails_with(&["never changes"]);
}

#[test]
fn an_upgrade_renews_the_crds_and_the_settings_and_an_uninstall_keeps_the_resources() {
    let hub = Hub::without_crds();
    let home = install(&hub);
    let settings_in = |namespace: &str| {
        let request =
            format!(r"get configmap skerry-hub -n {namespace} -o jsonpath={{.data.settings\.json}}");
        serde_json::from_str::<HubSettings>(&kubectl(&home, &request).ok()).unwrap()
    };
    let mut expected = HubSettings {
        version: env!("CARGO_PKG_VERSION").into(),
        protocol: PROTOCOL,
        operator_namespace: "skerry-system".into(),
        namespaces: vec!["default".into()],
        node_images: vec!["node:v1.34.3".into()],
        ..HubSettings::default()
    };
    expected.nodes.storage = Some("5Gi".into());
    assert_eq!([settings_in("skerry-system"), settings_in("default")], [expected.clone(), expected]);
    hub.apply("{kind: Cluster, metadata: {name: shop}}");

    home.script(
        r#"cp -r "$CHART" newer
           sed -i 's/- skc$/- newer/' newer/definitions/clusters.*
           helm upgrade skerry ./newer -n skerry-system --reuse-values --set 'namespaces={other}'"#,
    );
    assert_eq!(
        kubectl(&home, "get crd clusters.skerry.dev -o jsonpath={.spec.names.shortNames[0]}").ok(),
        "newer"
    );
    assert_eq!(settings_in("other").namespaces, ["other"]);
    kubectl(&home, "get configmap skerry-hub").fails_with(&["NotFound"]);
    kubectl(&home, "get role skerry-operator").fails_with(&["NotFound"]);
    // The generation has grown, so the pod is replaced.
    let generation = "get deployment skerry-operator -n skerry-system -o jsonpath={.metadata.generation}";
    assert_eq!(kubectl(&home, generation).ok(), "2");

    home.script("helm uninstall skerry -n skerry-system");
    kubectl(&home, "get cluster shop").ok();
    home.script(r#"helm install skerry "$CHART" -n skerry-system --set 'namespaces={default}'"#);
}

#[test]
fn values_that_cannot_work_are_refused() {
    let home = Home::new();
    for (values, parts) in [
        ("replicas=1", &["List the namespaces"][..]),
        ("namespaces={skerry-system}", &["cannot serve its own namespace"]),
        ("namespaces={*}", &["namespaces/0"]),
        ("namespaces={a,a}", &["namespaces"]),
        ("namespaces={a},nodeImage=x", &["nodeImage"]),
        ("namespaces={a},nodes.storage=lots", &["nodes/storage"]),
    ] {
        let arguments = ["template", "skerry", CHART, "-n", "skerry-system", "--set", values];
        Outcome::of(home.command("helm").args(arguments)).fails_with(parts);
    }
}
