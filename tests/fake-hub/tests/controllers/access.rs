//! What the other tests count on: that the bare control plane enforces RBAC, and collects garbage.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use skerry_crds::claim::ClusterClaim;
use skerry_fake_hub::Hub;

#[test]
fn the_control_plane_enforces_rbac_and_collects_garbage() {
    let hub = Hub::start().with_garbage_collector();
    let as_stranger = format!("get clusterclaims --kubeconfig {}", hub.kubeconfig_for("ada").display());
    assert!(hub.kubectl(&as_stranger).unwrap_err().contains(r#"User "ada" cannot list"#));

    hub.apply("{kind: ClusterClaim, metadata: {name: job}, spec: {pool: ci}}");
    let uid = hub.get::<ClusterClaim>("job").unwrap().uid().unwrap();
    let owner = format!("{{apiVersion: skerry.dev/v1, kind: ClusterClaim, name: job, uid: '{uid}'}}");
    hub.apply(&format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, ownerReferences: [{owner}]}}}}"
    ));
    hub.delete::<ClusterClaim>("job");
    hub.wait_until_gone::<ConfigMap>("a");
}
