//! Published ports, mounts and registries, on a cluster that is changed while it runs.

use std::net::TcpListener;

use super::pull_through::{self, Upstream};
use crate::support::{Background, Home, assert_mentions, free_port, provided, shell, until};

fn link(home: &Home, target: &str) -> Option<String> {
    let links = home.json("show daily")["links"].as_array()?.clone();
    Some(links.iter().find(|link| link["target"].as_str().unwrap().contains(target))?["url"].as_str()?.into())
}

#[test]
fn ports_mounts_images_and_registries_follow_the_spec() {
    let home = Home::new();
    let [node_port, host_port, datagrams, local, registry, mirror] = [(); 6].map(|()| free_port());
    let probe = provided("PROBE_IMAGE");
    let registry_image = provided("REGISTRY_IMAGE");
    home.write("data/greeting", "from the folder\n");
    home.write("single", "from the file\n");
    let spec = |workers: u32, more: &str| {
        format!(
            "nodePools: [{{name: web, count: {workers}, docker: {{ports: ['{host_port}:8080'], mounts: ['./single:/single:ro']}}}}],
             docker: {{images: [{probe}], mounts: ['./data:/data', './new/a.test:5000:/certs/a.test:5000'], registry: {registry}, registryImage: {registry_image}, {more}}}"
        )
    };
    home.apply("daily", &spec(0, &format!("ports: ['{node_port}:30080']")));
    let pages = home.in_cluster(
        "daily",
        &format!(
            r#"docker tag $PROBE_IMAGE localhost:{registry}/shop:1; docker push -q localhost:{registry}/shop:1 >&2
            docker rmi localhost:{registry}/shop:1 >&2
            PROBE_IMAGE=localhost:{registry}/shop:1 server shop
            kubectl create service nodeport shop --tcp 80 --node-port 30080 >&2
            fetch http://127.0.0.1:{node_port}
            kubectl -n kube-public get configmap local-registry-hosting -o jsonpath='{{.data.*}}' | head -n 1
            docker exec daily-control-plane sh -c 'cat /data/greeting; echo back | tee /certs/a.test:5000/answer >/data/answer; test ! -e /single'"#
        ),
    );
    assert_eq!(pages, format!("shop\nhost: \"localhost:{registry}\"\nfrom the folder"));
    assert_eq!([home.read("data/answer"), home.read("new/a.test:5000/answer")], ["back\n"; 2]);
    assert_eq!(link(&home, "port 30080"), Some(format!("http://127.0.0.1:{node_port}")));

    // The worker that comes next gets these, although neither Docker nor the archive has them by then.
    home.script(
        "for name in tagged archived; do
           docker create --name $name $PROBE_IMAGE true; docker cp single $name:/$name; docker commit $name $name:1; docker rm $name
         done
         docker save archived:1 | skerry load-image daily tagged:1 --archive -; docker rmi tagged:1 archived:1",
    );
    let booted = shell("docker inspect daily-control-plane -f '{{.State.StartedAt}}'");
    let ports = format!("loadBalancers: true, ports: ['{datagrams}:30053/udp', '{local}:30081']");
    assert_mentions(
        &home.apply("daily", &spec(1, &ports)).join("\n"),
        &["Change the published ports (in-place)"],
    );
    assert_eq!(shell("docker inspect daily-control-plane -f '{{.State.StartedAt}}'"), booted);
    assert!(TcpListener::bind(("127.0.0.1", node_port)).is_ok(), "the port that was removed is free");
    let pages = home.in_cluster(
        "daily",
        &format!(
            r#"server ingress 'nodeName: daily-web-1' 'ports: [{{containerPort: 80, hostPort: 8080}}]'
            kubectl expose pod shop --name balanced --type LoadBalancer --port 80 >&2
            kubectl -n kube-system expose deployment coredns --name outside --type NodePort --port 53 --protocol UDP \
              --overrides '{{"spec": {{"ports": [{{"port": 53, "protocol": "UDP", "nodePort": 30053}}]}}}}' >&2
            kubectl expose pod ingress --name local --type LoadBalancer --port 80 --overrides \
              '{{"spec": {{"externalTrafficPolicy": "Local", "internalTrafficPolicy": "Local", "ports": [{{"port": 80, "nodePort": 30081}}]}}}}' >&2
            fetch http://127.0.0.1:{host_port}
            fetch http://127.0.0.1:{local}
            kubectl wait --for jsonpath={{.status.loadBalancer.ingress[0].ip}} service/balanced >&2
            fetch http://$(field service/balanced {{.status.loadBalancer.ingress[0].ip}})
            persist timeout 2 busybox nslookup -type=a kubernetes.default.svc.cluster.local 127.0.0.1:{datagrams} | grep -o 10.96.0.1 | sed -n 1p
            docker exec daily-web-1 sh -c 'cat /single; echo >/single || echo refused'"#
        ),
    );
    assert_eq!(pages, "ingress\ningress\nshop\n10.96.0.1\nfrom the file\nrefused");
    let loaded = home.in_cluster(
        "daily",
        "for name in tagged archived; do
           PROBE_IMAGE=$name:1 pod $name 'nodeName: daily-web-1' 'imagePullPolicy: Never'
           ready $name; kubectl exec $name -- cat /$name; kubectl delete pod $name >&2
         done",
    );
    assert_eq!(loaded, "from the file\nfrom the file");
    until("the Service's link", || link(&home, "default/local").is_some());
    assert_eq!(
        home.in_cluster("daily", &format!("fetch {}", link(&home, "default/local").unwrap())),
        "ingress"
    );
    let balanced = link(&home, "default/balanced").unwrap();
    assert_eq!(home.in_cluster("daily", &format!("fetch {balanced}")), "shop");

    // A company's mirror, whose certificate nobody else trusts. It has what was pushed to the local registry.
    let gateway = shell("docker network inspect bridge -f '{{(index .IPAM.Config 0).Gateway}}'");
    let store = shell(&format!("docker volume inspect skerry-registry-{registry} -f '{{{{.Mountpoint}}}}'"));
    home.script(&format!(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mirror -addext subjectAltName=IP:{gateway} -keyout ca.key -out ca.pem"
    ));
    home.write(
        "mirror.yml",
        format!("{{version: 0.1, storage: {{filesystem: {{rootdirectory: {store}}}}}, http: {{addr: '{gateway}:{mirror}', tls: {{certificate: ca.pem, key: ca.key}}}}}}"),
    );
    let _mirror = Background::start(
        home.command("sh").args(["-c", "exec docker-registry serve mirror.yml >/dev/null 2>&1"]),
    );
    // What a pod has left in a node must not be unpacked into a folder that is mounted over it.
    home.write("later/own", "");
    home.in_cluster("daily", "local_volume db daily-web-1 /later; kubectl exec db -- touch /data/left");
    let company =
        format!("{ports}, mirrors: {{images.test: 'https://{gateway}:{mirror}'}}, certificates: [./ca.pem]");
    let company = spec(1, &company).replace("'./data:/data'", "'./data:/data', './later:/later'");
    let company = company.replace("mounts: ['./single", "mounts: ['./kubelet:/var/lib/kubelet', './single");
    assert_eq!(home.apply("daily", &company), ["Rebuild 2 nodes (disruptive)"]);
    assert_eq!(home.script("ls later"), "own");
    assert_mentions(
        &shell("docker exec daily-web-1 ctr -n k8s.io images list -q"),
        &["tagged:1", "archived:1"],
    );
    assert_mentions(&home.script("ls kubelet"), &["config.yaml", "pods"]);
    home.in_cluster("daily", "PROBE_IMAGE=images.test/shop:1 pod mirrored; ready mirrored");

    // The cluster takes the cache up at its next start, and has it trust the company's certificate.
    let tls = [("REGISTRY_HTTP_TLS_CERTIFICATE", "ca.pem"), ("REGISTRY_HTTP_TLS_KEY", "ca.key")];
    let upstream = Upstream::start(&home, "upstream", &tls);
    pull_through::turn_on(&home, &format!("cached.test=https://{}", upstream.address));
    assert_eq!(home.planned(), [""; 0]);

    home.run("stop daily").ok();
    assert!(TcpListener::bind(("127.0.0.1", host_port)).is_ok(), "a stopped cluster holds no port");
    home.run("start daily").ok();
    assert_eq!(home.in_cluster("daily", &format!("fetch {balanced}")), "shop");
    pull_through::serves_the_second_node_and_may_be_down(&home, &upstream);

    home.run("delete daily --yes").ok();
    assert_mentions(&shell(&format!("curl -s --noproxy '*' 127.0.0.1:{registry}/v2/_catalog")), &["shop"]);
    assert_eq!(home.json("registry")[0]["port"], registry);
    assert_mentions(
        &home.run("prune --dry-run").ok(),
        &[&format!("localhost:{registry}"), "images that you pushed"],
    );
    home.run(&format!("registry delete {registry} --yes")).ok();
    pull_through::stays_until_it_is_pruned(&home);
    home.assert_nothing_left();
}
