//! Node pools of a running cluster, checked with kubectl.

use crate::support::{Home, Outcome, assert_mentions, shell};

#[test]
fn sizes_are_enforced_and_change_without_replacing_the_node() {
    let home = Home::new();
    let sized = |size: &str| home.apply("sizes", &format!("nodePools: [{{name: web, {size}}}]"));
    let limits =
        || shell("docker inspect sizes-web-1 --format '{{.HostConfig.NanoCpus}} {{.HostConfig.Memory}}'");
    let allocatable = || {
        home.in_cluster(
            "sizes",
            "field node/sizes-web-1 '{.status.allocatable.cpu} {.status.allocatable.memory}'",
        )
    };
    let identity = || shell("docker inspect sizes-web-1 --format '{{.Id}} {{.State.StartedAt}}'");
    sized("");
    home.load_probe("sizes");
    home.in_cluster(
        "sizes",
        "pod steady '' 'resources: {requests: {cpu: 100m}, limits: {cpu: 2}}'; ready steady",
    );
    let before = identity();

    assert_eq!(sized("cores: 0.5, memory: 1 GB"), ["Resize web (in-place)"]);
    assert_eq!(home.status("sizes"), "ready");
    assert_eq!([limits(), allocatable()], ["500000000 1073741824", "500m 1Gi"]);
    let verdict = home.in_cluster(
        "sizes",
        "pod big '' 'resources: {requests: {memory: 1500Mi}}'
        kubectl wait --for condition=PodScheduled=false pod/big >&2
        field pod/big '{.status.phase} {.status.conditions[0].message}'",
    );
    assert_mentions(&verdict, &["Pending", "Insufficient memory"]);

    sized("cores: 1, memory: 2Gi");
    assert_eq!([limits(), allocatable()], ["1000000000 2147483648", "1 2Gi"]);
    home.in_cluster("sizes", "ready big");
    let usage = home.json("top sizes")[1].take();
    assert_eq!((usage["pods"].as_u64(), usage["millicoresLimit"].as_u64()), (Some(4), Some(1000)));
    assert!(usage["memoryBytes"].as_u64().unwrap() > 10 << 20);

    home.write_spec("sizes", "nodePools: [{name: web, cores: 1, memory: 1Gi}]");
    assert_eq!(home.planned(), ["Resize web (disruptive)"]);
    home.write_spec("sizes", "nodePools: [{name: web, memory: 900Ti}]");
    home.run("plan -f spec.yaml").fails_with(&["A node here cannot have", "spec.yaml:4"]);

    sized("");
    assert_eq!(
        allocatable(),
        home.in_cluster("sizes", "field node/sizes-web-1 '{.status.capacity.cpu} {.status.capacity.memory}'")
    );
    assert_eq!(identity(), before);
    assert_eq!(
        home.in_cluster(
            "sizes",
            "field pod/steady '{.status.phase} {.status.containerStatuses[0].restartCount}'"
        ),
        "Running 0"
    );
}

#[test]
fn pods_always_have_a_node_others_labels_stay_and_a_scale_can_be_cancelled() {
    let home = Home::new();
    let kubectl = |script: &str| home.in_cluster("marks", script);
    let lands_on = |name: &str| kubectl(&format!("pod {name}; ready {name}; nodes_of {name}"));
    let marks = || {
        kubectl(
            "field node/marks-web-1 '{.metadata.labels.tier}|{.metadata.labels.theirs}|{.spec.taints[*].key}'",
        )
    };
    home.apply("marks", "");

    let first_pool = home.apply("marks", "nodePools: [{name: web, labels: {tier: web}}]");
    assert_eq!(
        first_pool,
        ["Add pool web with 1 node (in-place)", "Keep new workloads off the control plane (in-place)"]
    );
    home.load_probe("marks");
    assert_eq!(lands_on("first"), "marks-web-1");
    kubectl(
        "kubectl label node marks-web-1 theirs=kept; kubectl taint node marks-web-1 theirs:PreferNoSchedule; deployment shop 2",
    );
    assert_eq!(home.planned(), [""; 0]);

    home.apply(
        "marks",
        "nodePools: [{name: web, labels: {tier: front}, taints: ['dedicated=web:NoSchedule']}]",
    );
    assert_eq!(marks(), "front|kept|theirs dedicated");
    assert_eq!(lands_on("second"), "marks-control-plane");
    kubectl("kubectl label node marks-web-1 tier-");
    assert_eq!(home.planned(), ["Change the labels of web (in-place)"]);

    home.apply("marks", "nodePools: [{name: web}]");
    assert_eq!(marks(), "|kept|theirs");
    assert_eq!(kubectl("nodes_of first"), "marks-web-1");

    home.write_spec("marks", "");
    assert_mentions(
        &home.run("plan -f spec.yaml").ok(),
        &["- Remove pool web", "Nothing will start the pod default/first again"],
    );
    home.apply("marks", "");
    assert_eq!(
        kubectl("rolled_out shop; nodes_of shop; kubectl get nodes -o name"),
        "marks-control-plane\nnode/marks-control-plane"
    );
    assert_eq!(home.resources().len(), 3, "one container, one volume and the network");
    check_cancelled_scale(&home);
}

#[test]
fn removal_honours_budgets_and_guards_data() {
    let home = Home::new();
    let kubectl = |script: &str| home.in_cluster("drain", script);
    home.apply("drain", "timeouts: {drain: 3s}, nodePools: [{name: web, count: 2}]");
    home.load_probe("drain");
    kubectl(
        "local_volume db drain-web-2 /var/db; kubectl cordon drain-web-2; deployment shop 1; kubectl uncordon drain-web-2",
    );
    kubectl(
        "kubectl create poddisruptionbudget guard --selector app=shop --min-available 1
        kubectl wait --for jsonpath={.status.currentHealthy}=1 poddisruptionbudget/guard",
    );

    home.run("scale drain web 1 --yes").fails_with(&[
        "drains drain-web-1",
        "The disruption budget guard does not let the pod default/shop-",
        "has blocked the removal of drain-web-1 for 3s",
    ]);
    assert_eq!(kubectl("nodes_of shop; field node/drain-web-1 '{.spec.unschedulable}'"), "drain-web-1");
    assert_eq!((home.status("drain").as_str(), home.planned()), ("ready", vec![]));

    kubectl("kubectl delete poddisruptionbudget guard");
    kubectl(
        "echo '{apiVersion: v1, kind: PersistentVolume, metadata: {name: loose}, spec: {capacity: {storage: 1Gi},
          accessModes: [ReadWriteOnce], hostPath: {path: /loose}}}' | sed '1i---' | kubectl create -f -
        docker exec drain-web-1 sh -c 'mkdir /loose; touch /loose/data'",
    );
    home.run("scale drain web 1 --yes").fails_with(&["the claim default/db", "--allow-data-loss"]);
    home.run("scale drain web 0 --yes").fails_with(&["drain-web-1 holds the data of the volume loose"]);
    kubectl("kubectl delete persistentvolume loose");
    home.run("scale drain web 1 --yes").ok();
    assert_eq!(kubectl("rolled_out shop; nodes_of shop"), "drain-web-2");

    home.run("scale drain web 0 --yes").fails_with(&[
        "holds the data of the claim default/db",
        "destructive",
        "--allow-data-loss",
    ]);
    assert_eq!(kubectl("nodes_of db"), "drain-web-2");
    home.run("scale drain web 0 --yes --allow-data-loss").ok();
    assert_eq!(kubectl("rolled_out shop; nodes_of shop"), "drain-control-plane");
}

/// Others find the cluster busy meanwhile, and the new nodes go away again.
fn check_cancelled_scale(home: &Home) {
    home.apply("marks", "nodePools: [{name: web, count: 0}]");
    let before = home.resources();
    let scale = home.spawn("scale marks web 4 --yes");
    home.await_step("Start 4 workers");
    home.run("scale marks web 1 --yes").fails_with(&["marks is busy: another update is under way"]);
    home.run("cancel marks").ok();
    Outcome::from(scale.wait_with_output().unwrap()).fails_with(&["Cancelled"]);
    assert_eq!((home.resources(), home.status("marks").as_str(), home.planned()), (before, "ready", vec![]));
}
