//! The system workloads: kube-proxy, CoreDNS, kindnet and storage, as the node image defines them.

use futures::future::try_join_all;
use k8s_openapi::api::apps::v1::Deployment;
use kube::{Api, Client};
use serde_json::{Value, json};
use skerry_core::{Code, Error, Result};

use crate::shell::Shell;
use crate::site::Site;
use crate::{api, kubeadm, layout, readiness};

pub const RENEW_STEP: &str = "Update system pods";

pub const STORAGE_MANIFEST: &str = "/kind/manifests/default-storage.yaml";
pub const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";
/// The group of the script that stands in for a provisioner, and its name as one.
pub const PROVISIONERS: &str = "skerry:provisioners";
const OWN_PROVISIONER: &str = "skerry.dev/local-path";

const CLUSTER_WIDE_KINDS: [&str; 4] = ["StorageClass", "ClusterRole", "ClusterRoleBinding", "Namespace"];

/// The objects of each manifest, in order.
pub struct Manifests(Vec<Vec<Value>>);

/// Needs no API server, so it runs while that starts.
pub async fn render(site: &Site, control_plane: &Shell) -> Result<Manifests> {
    let addon = |name| kubeadm::phase(&format!("addon {name} --print-manifest"));
    let sources = [
        site.setup.has_kube_proxy.then(|| addon("kube-proxy")),
        Some(addon("coredns")),
        site.spec.docker.has_default_cni().then(|| "cat /kind/manifests/default-cni.yaml".into()),
        Some(format!("cat {STORAGE_MANIFEST}")),
    ];
    let texts = try_join_all(
        sources.iter().flatten().map(|script| control_plane.run("render the system manifests", script)),
    );
    Ok(Manifests(texts.await?.iter().map(|text| adapt(site, text)).collect::<Result<_>>()?))
}

fn adapt(site: &Site, text: &str) -> Result<Vec<Value>> {
    let text = text.replace("{{ .PodSubnet }}", &site.setup.pod_range.to_string());
    // kubeadm prints its remarks among the YAML, and leaves out the line break after some separators.
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with('[')).collect();
    let text = lines.join("\n").replace("---apiVersion", "---\napiVersion") + "\n";
    let mut objects: Vec<Value> = serde_saphyr::from_multiple(&text).map_err(|error| {
        Error::new(Code::Provider, format!("A manifest of the node image cannot be read: {error}"))
            .remedy("Choose another image.")
    })?;
    objects.retain(Value::is_object);
    for object in &mut objects {
        // The public image gives its StorageClass a namespace, which kubectl passes over.
        if CLUSTER_WIDE_KINDS.iter().any(|kind| object["kind"] == *kind) {
            object["metadata"].as_object_mut().map(|metadata| metadata.remove("namespace"));
        }
        let named = |kind: &str, name: &str| object["kind"] == kind && object["metadata"]["name"] == name;
        if named("DaemonSet", "kindnet") {
            add_variable(object, "CONTROL_PLANE_ENDPOINT", json!({"value": site.api_endpoint()}));
        } else if named("Deployment", "coredns") {
            adapt_dns(object);
            // A patch may give the one node that it runs on any taint.
            if site.spec.docker.patches_taints() {
                object["spec"]["template"]["spec"]["tolerations"] = json!([{"operator": "Exists"}]);
            }
        } else if object["kind"] == "StorageClass" && object["provisioner"] == NO_PROVISIONER {
            object["provisioner"] = OWN_PROVISIONER.into();
        }
    }
    Ok(objects)
}

fn adapt_dns(deployment: &mut Value) {
    // Through the Service address it would stall for 30 s whenever it starts before kube-proxy.
    add_variable(
        deployment,
        "KUBERNETES_SERVICE_HOST",
        json!({"valueFrom": {"fieldRef": {"fieldPath": "status.hostIP"}}}),
    );
    add_variable(deployment, "KUBERNETES_SERVICE_PORT", json!({"value": layout::API_PORT.to_string()}));
    // One replica on the one node that is never drained.
    deployment["spec"]["replicas"] = 1.into();
    let pod = &mut deployment["spec"]["template"]["spec"];
    pod["nodeSelector"][skerry_core::labels::CONTROL_PLANE_ROLE] = "".into();
    // With no other replica to prefer, a probe would only keep the Service from leading to this one for a while.
    if let Some(Value::Object(container)) = pod.pointer_mut("/containers/0") {
        container.remove("readinessProbe");
    }
}

fn add_variable(workload: &mut Value, name: &str, mut variable: Value) {
    variable["name"] = name.into();
    if let Some(container) = workload.pointer_mut("/spec/template/spec/containers/0") {
        let mut variables = container["env"].as_array().cloned().unwrap_or_default();
        variables.push(variable);
        container["env"] = variables.into();
    }
}

impl Manifests {
    pub async fn install(&self, client: &Client) -> Result<()> {
        let installs = self.0.iter().map(|objects| async move {
            for object in objects {
                api::apply(client, object).await?;
                if object["provisioner"] == OWN_PROVISIONER {
                    enable_provisioner(client).await?;
                }
            }
            Ok::<_, Error>(())
        });
        try_join_all(installs).await.map(drop)
    }
}

/// Brings the system workloads of a cluster in use to the node image's versions.
/// The user's settings stay, and so does their choice to do without kindnet or kube-proxy.
pub async fn renew(client: &Client, site: &Site, control_plane: &Shell) -> Result<()> {
    for objects in render(site, control_plane).await?.0 {
        if let Some(daemon_set) = objects.iter().find(|object| object["kind"] == "DaemonSet")
            && !api::exists(client, daemon_set).await?
        {
            continue;
        }
        for object in &objects {
            let is_setting = object["kind"] == "ConfigMap" || object["kind"] == "StorageClass";
            if !(is_setting && api::exists(client, object).await?) {
                api::apply(client, object).await?;
            }
        }
    }
    control_plane.run("publish kubeadm's configuration", &as_super_admin("upload-config all")).await?;
    if !site.spec.docker.has_default_cni() {
        return Ok(());
    }
    let deployments: Api<Deployment> = Api::namespaced(client.clone(), "kube-system");
    let rolled_out =
        api::await_objects(&deployments, readiness::DNS_PODS, |all| all.iter().all(is_rolled_out));
    control_plane.while_running(rolled_out).await
}

fn is_rolled_out(deployment: &Deployment) -> bool {
    deployment.status.as_ref().is_some_and(|status| {
        status.observed_generation == deployment.metadata.generation
            && status.updated_replicas == status.replicas
            && status.available_replicas.unwrap_or(0) > 0
    })
}

fn as_super_admin(phase: &str) -> String {
    format!("{} --kubeconfig /etc/kubernetes/super-admin.conf", kubeadm::phase(phase))
}

async fn enable_provisioner(client: &Client) -> Result<()> {
    let rules = json!([
        {"apiGroups": [""], "resources": ["persistentvolumeclaims"], "verbs": ["list", "watch"]},
        {"apiGroups": [""], "resources": ["persistentvolumes"], "verbs": ["list", "watch", "create", "delete"]},
    ]);
    api::grant(client, PROVISIONERS, rules).await
}

/// Stores `kubeadm-config`, `kubelet-config` and `cluster-info`, which other tools read.
pub async fn publish_config(control_plane: &Shell) -> Result<()> {
    let phases = ["upload-config all", "bootstrap-token --skip-token-print"].map(as_super_admin);
    try_join_all(phases.iter().map(|script| control_plane.run("publish kubeadm's configuration", script)))
        .await
        .map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cluster_wide_object_loses_its_stray_namespace() {
        let manifest = "kind: StorageClass\nmetadata: {name: standard, namespace: kube-system}";
        let objects = adapt(&crate::site::example(Default::default(), Default::default()), manifest).unwrap();
        assert_eq!(objects[0]["metadata"], json!({"name": "standard"}));
    }

    #[test]
    fn kindnet_is_filled_in_as_the_public_image_spells_it() {
        let manifest = "# comment\n---\nkind: DaemonSet\nmetadata: {name: kindnet}\nspec:\n  template:\n    spec:\n      \
                        containers:\n      - env:\n        - name: POD_SUBNET\n          value: {{ .PodSubnet }}\n---\n";
        let objects = adapt(&crate::site::example(Default::default(), Default::default()), manifest).unwrap();
        assert_eq!(objects.len(), 1);
        assert_eq!(
            objects[0]["spec"]["template"]["spec"]["containers"][0]["env"],
            json!([
                {"name": "POD_SUBNET", "value": "10.244.0.0/16"},
                {"name": "CONTROL_PLANE_ENDPOINT", "value": "demo-control-plane:6443"},
            ])
        );
    }
}
