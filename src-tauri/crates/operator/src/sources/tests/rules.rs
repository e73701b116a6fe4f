use serde_json::{Value, json};

use super::spec;
use crate::sources::{config_maps, problems};

fn refused_fields(fields: Value) -> Vec<String> {
    problems(&spec(fields)).into_iter().map(|problem| problem.field).collect()
}

#[test]
fn a_spec_names_no_folder_file_or_other_namespace() {
    let mounts = json!({"mounts": ["./data:/data"]});
    let fields = refused_fields(json!({
        "connection": "../other/secrets/account",
        "docker": {"mounts": ["/data:/data:ro"], "certificates": ["~/ca.pem"], "controlPlane": mounts},
        "nodePools": [{"name": "a"}, {"name": "b", "docker": mounts}],
    }));
    assert_eq!(
        fields.join(" "),
        "spec.connection spec.docker.mounts spec.docker.controlPlane.mounts spec.nodePools[1].docker.mounts \
         spec.docker.certificates"
    );
}

#[test]
fn an_add_on_is_read_from_a_url_a_repository_or_a_config_map() {
    let repo = "https://charts.test";
    for (field, mut addon) in [
        ("manifests[1]", json!({"manifests": [repo, "./crds"]})),
        ("manifests[0]", json!({"manifests": "~/crds"})),
        ("manifests[0]", json!({"manifests": "file:///crds/a.yaml"})),
        ("kustomize", json!({"kustomize": "/overlay"})),
        ("kustomize", json!({"kustomize": "git::file:///repository"})),
        ("kustomize", json!({"kustomize": "ssh://git@git.test/a"})),
        ("kustomize", json!({"kustomize": "https://git.test/../../overlay"})),
        ("helm.chart", json!({"helm": {"chart": "./chart"}})),
        ("helm.chart", json!({"helm": {"chart": "web"}})),
        ("helm.chart", json!({"helm": {"chart": "stable/web"}})),
        ("helm.chart", json!({"helm": {"chart": "/chart", "repo": repo}})),
        ("helm.chart", json!({"helm": {"chart": "..", "repo": repo}})),
        ("helm.repo", json!({"helm": {"chart": "web", "repo": "file:///charts"}})),
        (
            "helm.valuesFiles[0]",
            json!({"helm": {"chart": "oci://charts.test/web", "valuesFiles": "values.yaml"}}),
        ),
    ] {
        addon["name"] = "a".into();
        assert_eq!(
            refused_fields(json!({"addons": [addon]})),
            [format!("spec.addons[0].{field}")],
            "{addon}"
        );
    }

    let allowed = spec(json!({"connection": "team.account", "addons": [
        {"name": "a", "manifests": [repo, "configmap://one", "configmap://one/a.yaml"]},
        {"name": "b", "kustomize": "https://git.test/a//overlays/dev?ref=v1"},
        {"name": "c", "helm": {"chart": "argo-cd", "repo": repo, "valuesFiles": "configmap://two/values.yaml"}},
        {"name": "d", "helm": {"chart": "oci://charts.test/web"}},
        {"name": "e", "inline": "kind: List"},
    ]}));
    assert_eq!(problems(&allowed), []);
    assert_eq!(Vec::from_iter(config_maps(&allowed)), ["one", "two"]);
}

#[test]
fn a_spec_that_its_status_could_not_hold_is_refused() {
    let with = |kibibytes: usize| {
        let helm = json!({"chart": "oci://charts.test/web", "values": {"a": "a".repeat(kibibytes << 10)}});
        refused_fields(json!({"addons": [{"name": "a", "helm": helm}]}))
    };
    assert_eq!((with(380), with(384)), (vec![], vec!["spec".into()]));
}
