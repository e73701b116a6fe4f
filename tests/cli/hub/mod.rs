//! A hub as a connection, on a real API server whose operator has a fake runtime.

mod clusters;
mod connections;
mod ready_pools;
mod teammates;

use serde_json::Value;

use crate::support::{Home, eventually};

/// Returns the user's list once it has exactly these clusters. It does not wait long for a hub.
fn listed(home: &Home, names: &[&str]) -> Vec<Value> {
    eventually(&format!("the list has {names:?}"), || {
        let clusters = home.json("list").as_array().unwrap().clone();
        let is_known = clusters.iter().all(|cluster| cluster["status"] != "unreachable");
        (is_known && clusters.iter().map(|cluster| &cluster["name"]).eq(names)).then_some(clusters)
    })
}

/// Returns the seconds from now until a time in RFC 3339.
fn seconds_until(time: &Value) -> i64 {
    time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second() - skerry_engine::unix_time()
}
