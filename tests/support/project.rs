//! A project with a chart, an overlay and manifests of its own.

use super::shared::SHARED;
use super::{Home, provided};
use crate::simulators::Simulator;
use crate::simulators::gridscale::Gridscale;

const CRD: &str = "---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: tills.shop.test}, spec: {group: shop.test,
  scope: Namespaced, names: {plural: tills, kind: Till}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}";

const TEMPLATES: &str = "apiVersion: v1
kind: ConfigMap
metadata: {name: '{{ .Release.Name }}', annotations: {roll: '{{ randAlphaNum 8 }}'}}
data: {greeting: '{{ .Values.greeting }}', colour: '{{ .Values.colour }}'}
---
apiVersion: v1
kind: Secret
metadata: {name: '{{ .Release.Name }}'}
stringData: {word: 'random-{{ randAlphaNum 8 }}'}";

pub fn config_map(name: &str, value: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{value: '{value}'}}\n")
}

/// `kind` is `Deployment` or `Job`.
pub fn workload(kind: &str, name: &str, script: &str) -> String {
    let (group, own, policy) = match kind {
        "Job" => ("batch", "backoffLimit: 0".into(), "Never"),
        _ => ("apps", format!("replicas: 1, selector: {{matchLabels: {{app: {name}}}}}"), "Always"),
    };
    format!(
        "---\n{{apiVersion: {group}/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{{own}, template: {{metadata: {{labels: {{app: {name}}}}},
          spec: {{terminationGracePeriodSeconds: 0, restartPolicy: {policy}, containers: [{{name: main, image: '{}', command: [sh, -c, '{script}']}}]}}}}}}}}\n",
        provided("PROBE_IMAGE")
    )
}

/// A Deployment that prints its last words and exits with 3. Without a probe, it would be ready for a moment first.
pub fn crashing(name: &str, last_words: &str) -> String {
    workload("Deployment", name, &format!("echo {last_words}; exit 3"))
        .replace("name: main,", "name: main, readinessProbe: {tcpSocket: {port: 1}},")
}

/// Writes `crds`, `base`, `overlay` and `chart`.
pub fn write(home: &Home) {
    home.write("crds/tills.yaml", CRD);
    home.write(
        "base/app.yaml",
        workload("Deployment", "app", "sleep 9999")
            + "---\n{apiVersion: shop.test/v1, kind: Till, metadata: {name: one}}",
    );
    home.write("base/kustomization.yaml", "resources: [app.yaml]");
    home.write("overlay/kustomization.yaml", "namespace: shop\nresources: [../base]");
    home.write("chart/Chart.yaml", "apiVersion: v2\nname: greeter\nversion: 1.0.0");
    home.write("chart/values.yaml", "greeting: hello\ncolour: grey");
    home.write("chart/templates/all.yaml", TEMPLATES);
}

/// A user whose clusters on the simulated service are really the shared one, which spares a test the wait for its own.
pub fn on_service() -> (Simulator<Gridscale>, Home) {
    let service = Simulator::<Gridscale>::start();
    SHARED.load_probe("trio");
    service.state().world.kubeconfig = Some(SHARED.run("kubeconfig trio").ok());
    let home = service.regular();
    (service, home)
}
