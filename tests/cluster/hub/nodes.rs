//! What is reported when the hub has no room for a cluster's nodes.

use crate::support::assert_mentions;
use crate::support::hub::Hub;

/// Runs a script on the hub, with the functions of `nodes.sh` too.
#[track_caller]
pub fn run(hub: &Hub, script: &str) -> String {
    hub.script(&[include_str!("nodes.sh"), script].join("\n"))
}

#[test]
fn what_keeps_nodes_from_running_is_reported_as_that() {
    let hub = Hub::take();
    let report = |spec: &str, wanted: &str| {
        run(&hub, &format!("resource Cluster shop '{spec}'; persist reports '{wanted}'; clear_hub"))
    };
    let refused =
        report(r#"docker: {image: "other/node:v1.34.3", podSubnet: 10.244.0.0/16}"#, "does not allow");
    assert_mentions(&refused, &["spec.docker.image", "spec.docker.podSubnet", "the hub's pods use"]);

    let _restrictions = Restrictions(&hub);
    hub.script("kubectl create quota small --hard pods=1; kubectl wait quota/small --for jsonpath={.status.used.pods}=0");
    assert_mentions(&report("nodePools: [{name: web}]", "The quota small has no room"), &["raise the quota"]);
    hub.script("kubectl delete quota small; kubectl label namespace default pod-security.kubernetes.io/enforce=baseline");
    assert_mentions(&report("", "Pod Security does not let"), &["enforce=privileged"]);
    hub.script("kubectl label namespace default pod-security.kubernetes.io/enforce-");

    hub.script("kubectl annotate storageclass standard storageclass.kubernetes.io/is-default-class-");
    assert_mentions(&report("", "The volume claim shop-control-plane is not bound"), &["StorageClass"]);
    drop(Restrictions(&hub));

    hub.script("kubectl cordon hub-control-plane hub-work-1");
    assert_mentions(&report("", "The pod shop-control-plane is unschedulable"), &["more room"]);
}

/// Lifts whatever a test has restricted on the hub.
pub struct Restrictions<'a>(pub &'a Hub);

impl Drop for Restrictions<'_> {
    fn drop(&mut self) {
        self.0.attempt(
            "kubectl delete quota --all; kubectl uncordon hub-control-plane hub-work-1
            kubectl annotate --overwrite storageclass standard storageclass.kubernetes.io/is-default-class=true
            kubectl label namespace default pod-security.kubernetes.io/enforce-",
        );
    }
}
