//! The whole life of a cluster of pods, with the rules that its nodes run under. `scripts/test --full` runs it.

use serde_json::{Value, json};

use super::nodes::{Restrictions, run};
use crate::support::hub::Hub;
use crate::support::{assert_mentions, node_image, older_node_image};

fn object(hub: &Hub, name: &str) -> Value {
    serde_json::from_str(&hub.script(&format!("kubectl get {name} -o json"))).unwrap()
}

/// The server on the pool `web`, whose volume counts its starts.
struct Till<'a> {
    hub: &'a Hub,
    starts: u32,
}

impl Till<'_> {
    /// Fetches the count from the other node. A volume that had lost its data would be back at one.
    #[track_caller]
    fn has_restarted_with_its_data(&mut self) {
        let starts = run(self.hub, "till_after_boot shop-web-1").parse().unwrap();
        assert!(starts > self.starts, "{starts} starts after {}", self.starts);
        self.starts = starts;
    }
}

const WEB: &str = "name: web, labels: {tier: web}";

#[test]
fn a_cluster_of_pods_keeps_its_data_through_its_life_and_leaves_nothing() {
    let hub = Hub::take();
    let _restrictions = Restrictions(&hub);
    hub.load_older_image();
    let spec = |image: &str, pools: &str| format!("docker: {{image: \"{image}\"}}, nodePools: [{pools}]");
    let (older, newer) = (older_node_image(), node_image());
    let small = format!("{{{WEB}, cores: 0.5, memory: 512Mi}}");
    run(&hub, &format!("apart '{}'; load_probe shop; inside shop start_till", spec(&older, &small)));
    let mut till = Till { hub: &hub, starts: 1 };
    check_trust(&hub);
    assert_eq!(run(&hub, "inside shop allocatable shop-web-1"), "500m 512Mi");

    // None of these is planned, so none waits for an approval.
    run(
        &hub,
        r#"kubectl patch cluster shop --type merge -p '{"spec": {"approval": "manual"}}'; approve; settled"#,
    );
    let revision = hub.script("field cluster/shop {.status.revision}");
    hub.script("kubectl delete pod shop-web-1");
    till.has_restarted_with_its_data();
    run(
        &hub,
        "evict shop-control-plane; till_after_boot shop-control-plane; end_container shop-control-plane",
    );
    assert_eq!(run(&hub, "till_after_boot shop-control-plane"), till.starts.to_string());
    assert_eq!(hub.script("field cluster/shop {.status.revision}"), revision);

    let pod = hub.script("field pod/shop-web-1 {.metadata.uid}");
    let pools = format!("{{{WEB}, cores: 0.6, memory: 640Mi}}, {{name: batch, taints: [batch:NoSchedule]}}");
    run(&hub, &format!("change '{}'", spec(&older, &pools)));
    let resized = object(&hub, "pod/shop-web-1");
    let size = json!({"cpu": "600m", "memory": "640Mi"});
    assert_eq!(resized["metadata"]["uid"], pod);
    assert_eq!(resized["spec"]["containers"][0]["resources"], json!({"requests": size, "limits": size}));
    assert_eq!(run(&hub, "inside shop allocatable shop-web-1"), "600m 640Mi");
    assert_eq!(run(&hub, "inside shop field node/shop-batch-1 '{.spec.taints[*].key}'"), "batch");

    // No pod can lose its limits, so this one is replaced.
    let unlimited = format!("{{{WEB}}}");
    let plan = run(&hub, &format!("change '{}'", spec(&older, &unlimited)));
    assert_mentions(&plan, &["The pods on shop-web-1 restart"]);
    assert_eq!(run(&hub, "node_objects pvc"), "shop-control-plane shop-web-1");
    till.has_restarted_with_its_data();

    run(&hub, &format!("change 'stopped: true, {}'", spec(&older, &unlimited)));
    assert_eq!(run(&hub, "node_objects pods; node_objects pvc"), "shop-control-plane shop-web-1");
    run(&hub, &format!("change '{}'", spec(&older, &unlimited)));
    till.has_restarted_with_its_data();

    run(&hub, &format!("change '{}'", spec(&newer, &unlimited)));
    let versions = run(&hub, "inside shop field nodes '{.items[*].status.nodeInfo.kubeletVersion}'");
    assert_eq!(versions, [newer.rsplit(':').next().unwrap(); 2].join(" "));
    till.has_restarted_with_its_data();

    check_nothing_is_left(&hub);
}

fn check_trust(hub: &Hub) {
    let cluster = object(hub, "cluster/shop");
    let owned = object(hub, "pods,pvc,services,secrets,networkpolicies -l skerry.dev/cluster=shop");
    for item in owned["items"].as_array().unwrap() {
        assert_eq!(item["metadata"]["ownerReferences"][0]["uid"], cluster["metadata"]["uid"], "{item}");
    }
    let pod = object(hub, "pod/shop-web-1");
    let volumes = pod["spec"]["volumes"].as_array().unwrap();
    let host_paths: Vec<_> =
        volumes.iter().filter_map(|volume| volume["hostPath"]["path"].as_str()).collect();
    assert_eq!(host_paths, ["/lib/modules"]);
    assert!(volumes.iter().all(|volume| volume["projected"].is_null()), "it has a token: {volumes:?}");
    let variables = hub.script(r"kubectl exec shop-web-1 -- cat /proc/1/environ | tr '\0' '\n'");
    assert!(variables.contains("container=") && !variables.contains("KUBERNETES_"), "{variables}");
    assert_eq!(
        hub.script("field networkpolicy/shop-nodes '{.spec.podSelector}'"),
        r#"{"matchLabels":{"skerry.dev/cluster":"shop"}}"#
    );
}

fn check_nothing_is_left(hub: &Hub) {
    let left = run(
        hub,
        r#"pods=$(kubectl get pods -l skerry.dev/cluster=shop -o 'jsonpath={.items[*].metadata.uid}')
        traces $pods | grep -c . >/dev/null # they can be seen while the pods run
        kubectl delete cluster shop >&2
        node_objects pods,pvc
        has_no_traces() { [[ -z $(traces "$@") ]]; }
        persist has_no_traces $pods || traces $pods
        has_no_volumes() { [[ -z $(kubectl get pv -o name) ]]; }
        persist has_no_volumes"#,
    );
    assert_eq!(left, "");
}
