//! The pull-through cache with several clusters, which takes too long for every run.

use super::{CACHES, Upstream, cache_items, run, turn_on};
use crate::support::{Home, Outcome, assert_mentions, free_port, provided, sealed, shell, until};

/// The user `me` with the password `secret`.
const HTPASSWD: &str = "me:$2b$04$vX5BTJiFEEqQdOGiP4zcgeQnkOYwHiQ/5yMDbw/RGYapxTvV1zx8y";

#[test]
fn clusters_share_the_cache_and_nothing_else() {
    let home = Home::new();
    let public = Upstream::start(&home, "store", &[]);
    home.write("htpasswd", HTPASSWD);
    let login = [("REGISTRY_AUTH_HTPASSWD_REALM", "private"), ("REGISTRY_AUTH_HTPASSWD_PATH", "htpasswd")];
    let private = Upstream::start(&home, "store", &login);
    turn_on(&home, &format!("docker.io=http://{},http://{}", public.address, private.address));
    for create in [home.spawn("create one"), home.spawn("create two")] {
        let created = Outcome::from(create.wait_with_output().unwrap());
        assert!(!created.stderr.contains("pull-through"), "{}", created.stderr);
        created.ok();
    }
    assert_eq!(shell(&format!("{CACHES} | xargs -n 1 docker port")), "");

    // A tag that has moved is followed.
    for text in ["first", "second"] {
        public.push("library/shop:1", text);
        assert_eq!(run(&home, "one-control-plane", "shop:1"), text);
        let downloads = public.downloads();
        assert_eq!(run(&home, "two-control-plane", "shop:1"), text);
        assert_eq!(public.downloads(), downloads);
    }

    // Even nodes that route through the cache reach no further than it.
    let reached = shell(
        r#"cache=$(docker ps -q --filter label=skerry.dev/pull-through=docker.io)
        address() { docker inspect $1 -f "{{(index .NetworkSettings.Networks \"$(docker network ls -f name=skerry-$2- --format '{{.Name}}')\").IPAddress}}"; }
        docker exec one-control-plane ip route add $(address two-control-plane two) via $(address $cache one)
        docker exec two-control-plane ip route add $(address one-control-plane one) via $(address $cache two)
        for url in http://$(address $cache one):5000 https://$(address two-control-plane two):6443; do
          docker exec one-control-plane curl -sk --max-time 2 -o /dev/null $url && echo yes || echo no
        done"#,
    );
    assert_eq!(reached, "yes\nno");
    home.run("delete two --yes").ok();

    public.push("team/secret:1", "private");
    let secret = format!("--docker-server {} --docker-username me --docker-password secret", private.address);
    home.in_cluster("one", &format!("kubectl create secret docker-registry login {secret}"));
    assert_eq!(run(&home, "one-control-plane", &format!("{}/team/secret:1", private.address)), "private");
    let report = home.json("prune --dry-run");
    let names: Vec<_> = cache_items(&report["items"]).iter().map(|item| &item["name"]).collect();
    assert_eq!(names, ["docker.io"], "the private registry's cache is empty");

    // The images outlive the last cluster, and the keeper's clusters get them too.
    let downloads = public.downloads();
    home.run("delete one --yes").ok();
    home.run("ready-pool save ci --size 1 --max-size 1 --yes").ok();
    let member = home.json("claim ci")["name"].as_str().unwrap().to_owned();
    let node = format!("{member}-control-plane");
    assert_eq!(run(&home, &node, "shop:1"), "second");
    assert_eq!(public.downloads(), downloads);

    // A cluster goes on using a cache that was emptied, also after a restart of Docker.
    assert_eq!(cache_items(&home.json("prune --yes")["removed"]).len(), 1);
    assert!(cache_items(&home.json("prune --dry-run")["items"]).is_empty());
    sealed("--halt");
    sealed("true");
    until("the cluster to come back", || home.status(&member) == "ready");
    public.push("library/shop:1", "third");
    assert_eq!(run(&home, &node, "shop:1"), "third");
    assert_eq!(public.downloads().by_nodes, 0);
}

#[test]
fn a_copy_and_a_restored_cluster_use_the_cache_that_their_snapshot_did_not_have() {
    let home = Home::new();
    let upstream = Upstream::start(&home, "store", &[]);
    upstream.push("shop:1", "first");
    home.run("create source").ok();
    home.run("snapshot save source seeded").ok();
    turn_on(&home, &format!("cached.test=http://{}", upstream.address));

    home.run("snapshot restore source seeded --yes --allow-data-loss").ok();
    assert_eq!(run(&home, "source-control-plane", "cached.test/shop:1"), "first");
    let downloads = upstream.downloads();
    assert!(downloads.by_cache > 0 && downloads.by_nodes == 0, "{downloads:?}");

    home.run("delete source --yes").ok();
    home.run("create copy --snapshot seeded").ok();
    assert_eq!(run(&home, "copy-control-plane", "cached.test/shop:1"), "first");
    assert_eq!(upstream.downloads(), downloads);
}

#[test]
fn a_cluster_does_without_a_cache_that_cannot_run_or_is_turned_off() {
    let home = Home::new();
    let nowhere = format!("127.0.0.1:{}", free_port());
    let upstream = Upstream::start(&home, "store", &[]);
    let gateway = upstream.address.split(':').next().unwrap();
    turn_on(&home, &format!("http://{},down.test=http://{gateway}:{}", upstream.address, free_port()));
    let image = format!("{}/shop:1", upstream.address);
    let restart = || {
        home.run("stop demo").ok();
        home.run("start demo")
    };

    home.run(&format!("settings pull-through-image {nowhere}/registry:1")).ok();
    let created = home.run("create demo");
    assert_mentions(&created.stderr, &["The pull-through cache did not start", "pull-through-image"]);
    created.ok();
    upstream.push("shop:1", "direct");
    assert_eq!(run(&home, "demo-control-plane", &image), "direct");

    home.run(&format!("settings pull-through-image {}", provided("REGISTRY_IMAGE"))).ok();
    assert_mentions(&restart().stderr, &["does not run for down.test, so"]);

    home.run("settings pull-through-cache off").ok();
    assert_eq!(shell(CACHES), "");
    home.write_spec("demo", "");
    assert_eq!(home.planned(), [""; 0]);
    restart().ok();
    assert_eq!(shell("docker exec demo-control-plane sh -c 'cat /etc/containerd/certs.d/*/hosts.toml'"), "");
}
