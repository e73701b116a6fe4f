//! The pull-through cache. The test of the daily loop calls these, since it has a cluster of two nodes to restart.

mod slow;
mod upstream;

use serde_json::Value;

pub use self::upstream::Upstream;
use crate::support::{Home, provided, shell};

const CACHES: &str = "docker ps -aq --filter label=skerry.dev/pull-through";

/// Turns the cache on for these registries.
pub fn turn_on(home: &Home, registries: &str) {
    home.run(&format!("settings pull-through-image {}", provided("REGISTRY_IMAGE"))).ok();
    home.run(&format!("settings pull-through-registries {registries}")).ok();
    home.run("settings pull-through-cache on").ok();
}

/// Runs an image from [`Upstream::push`] on a node, and returns the text that it holds.
#[track_caller]
fn run(home: &Home, node: &str, image: &str) -> String {
    let cluster = node.trim_end_matches("-control-plane").trim_end_matches("-web-1");
    home.in_cluster(
        cluster,
        &format!(
            "PROBE_IMAGE={image} pod pulled 'nodeName: {node}, imagePullSecrets: [{{name: login}}]' 'imagePullPolicy: Always'
             ready pulled; kubectl exec pulled -- cat /text; kubectl delete pod pulled >&2"
        ),
    )
}

/// Returns the cache's items among those of a report of `skerry prune`.
fn cache_items(items: &Value) -> Vec<&Value> {
    items.as_array().unwrap().iter().filter(|item| item["kind"] == "pull-through-cache").collect()
}

/// Pulls from `cached.test` on both nodes of `daily`, and once more when the cache is down.
pub fn serves_the_second_node_and_may_be_down(home: &Home, upstream: &Upstream) {
    upstream.push("shop:1", "first");
    assert_eq!(run(home, "daily-control-plane", "cached.test/shop:1"), "first");
    let downloads = upstream.downloads();
    assert!(downloads.by_cache > 0 && downloads.by_nodes == 0, "{downloads:?}");
    assert_eq!(run(home, "daily-web-1", "cached.test/shop:1"), "first");
    assert_eq!(upstream.downloads(), downloads);

    shell(&format!("docker stop $({CACHES})"));
    upstream.push("shop:1", "second");
    assert_eq!(run(home, "daily-web-1", "cached.test/shop:1"), "second");
    assert!(upstream.downloads().by_nodes > 0);
}

/// Prunes when no cluster is left.
pub fn stays_until_it_is_pruned(home: &Home) {
    let report = home.json("prune --dry-run");
    let [item] = cache_items(&report["items"])[..] else { panic!("{report}") };
    assert!(item["name"] == "cached.test" && item["bytes"].as_u64().unwrap() > 0, "{item}");
    assert_eq!(cache_items(&home.json("prune --yes")["removed"]), [item]);
}
