//! The operator's own pod.

use crate::support::assert_mentions;
use crate::support::hub::Hub;

const EXEC: &str = "kubectl -n skerry-system exec deployment/skerry-operator --";

#[test]
fn the_operator_runs_unprivileged_and_serves_only_the_listed_namespaces() {
    let hub = Hub::take();
    let in_pod = |script: &str| hub.attempt(&format!("{EXEC} sh -ec '{script}'"));
    assert_mentions(
        &in_pod("cat /proc/$(pidof skerry)/status").ok(),
        &["Uid:\t65532\t65532", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1"],
    );
    in_pod("touch /usr/bin/new").fails_with(&["Read-only file system"]);
    // For a remote base, kustomize runs git, and git its scripts for submodules. The image lacks the server's side.
    let rendered = in_pod(
        "cd $(mktemp -d); git init -q; echo \"configMapGenerator: [{name: from-git}]\" >kustomization.yaml
         git add .; git -c user.name=a -c user.email=a@example.com commit -qm a
         ln -s /usr/bin/git git-upload-pack; PATH=$PWD:$PATH kustomize build file://$PWD",
    );
    assert_mentions(&rendered.ok(), &["name: from-git"]);

    let statuses = hub.script(
        "kubectl create namespace unlisted --dry-run=client -o yaml | kubectl apply -f - >&2
         for namespace in unlisted default; do
           kubectl apply -n $namespace -f - >&2 <<<'---
             {apiVersion: skerry.dev/v1, kind: ClusterClaim, metadata: {name: early}, spec: {pool: absent}}'
         done
         kubectl wait --for condition=Ready=False --timeout 120s clusterclaim/early >&2
         kubectl get -n unlisted clusterclaim/early -o 'jsonpath={.status}{.metadata.finalizers}'
         kubectl delete -n unlisted clusterclaim/early >&2",
    );
    assert_eq!(statuses, "");

    // After another test has killed the operator, its Service takes a moment to lead to it again.
    let get =
        |path: &str| hub.script(&format!("persist {EXEC} wget -qO- http://skerry-operator:8080/{path}"));
    assert_eq!([get("healthz"), get("readyz")], ["ok", "ok"]);
    assert_mentions(
        &get("metrics"),
        &["skerry_leader 1", r#"skerry_reconciliations_total{kind="ClusterClaim""#],
    );
}
