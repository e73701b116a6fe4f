//! What the operator itself costs, on a real API server with a fake runtime. `scripts/bench operator` runs it.
//!
//! Its arguments choose among `claims`, `clusters:COUNT` and `members:COUNT`.

#![allow(clippy::unwrap_used)]

mod readiness;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use skerry_crds::claim::{ClaimSpec, ClusterClaim};
use skerry_crds::cluster::ClusterResource;
use skerry_crds::ready_pool::ReadyPoolResource;
use skerry_fake_hub::{Hub, OperatorProcess, Request};

use crate::readiness::create_and_await;

const POOL_SIZE: u32 = 20;
/// Longer than two of the operator's regular looks at a cluster.
const IDLE_TIME: Duration = Duration::from_secs(65);
/// The operator has settled once it has written nothing for this long. It never stops reading, as it looks for drift.
const QUIET_TIME: Duration = Duration::from_secs(2);
/// Long enough for a new operator to look at each cluster once, and too short for a second look.
const RESTART_TIME: Duration = Duration::from_secs(20);

fn main() {
    for part in std::env::args().skip(1) {
        let hub = Hub::start();
        match part.split_once(':').map(|(kind, count)| (kind, count.parse().unwrap())) {
            Some(("clusters", count)) => clusters(&hub, count),
            Some(("members", count)) => members(&hub, count),
            None if part == "claims" => claims(&hub),
            _ => panic!("there is no benchmark {part}"),
        }
    }
}

fn claims(hub: &Hub) {
    let _operator = hub.spawn_operator();
    println!("With no other cluster");
    single_claims(hub);
    let start = Instant::now();
    let served = create_and_await(hub, &new_claims("rush", 100));
    let clusters: BTreeSet<_> = served.into_iter().filter_map(|claim| claim.status?.cluster).collect();
    let time = start.elapsed();
    row(&format!("100 claims at once, on a pool of {POOL_SIZE}"), format!("{time:.1?}"));
    row("Different clusters among them", clusters.len());
}

/// Times claims on a full pool, from before each is sent until a watch shows it Ready.
fn single_claims(hub: &Hub) {
    hub.apply(&format!("{{kind: ReadyPool, metadata: {{name: ci}}, spec: {{size: {POOL_SIZE}}}}}"));
    let time_claim = |claim: ClusterClaim| {
        hub.wait_for("ci", |pool: &ReadyPoolResource| {
            pool.status.as_ref().is_some_and(|it| it.ready == POOL_SIZE)
        });
        let start = Instant::now();
        create_and_await(hub, &[claim]);
        let time = start.elapsed();
        // The pool's status is not yet about this claim.
        std::thread::sleep(Duration::from_millis(300));
        time.as_millis()
    };
    let mut times: Vec<_> = new_claims("single", 21).into_iter().map(time_claim).collect();
    times.sort();
    row("A claim, until Ready", format!("{} ms ({}–{}, of 21)", times[10], times[0], times[20]));
}

fn clusters(hub: &Hub, count: usize) {
    let spec = serde_json::json!({"nodePools": [{"name": "web", "count": 2}]});
    let new =
        |index| ClusterResource::new(&format!("shop-{index}"), serde_json::from_value(spec.clone()).unwrap());
    println!("With {count} Clusters");
    scale(hub, || drop(create_and_await(hub, &Vec::from_iter((0..count).map(new)))));
}

fn members(hub: &Hub, count: usize) {
    println!("With {count} claims on one pool, and their Clusters");
    hub.apply("{kind: ReadyPool, metadata: {name: ci}, spec: {size: 0}}");
    scale(hub, || drop(create_and_await(hub, &new_claims("job", count))));
}

fn scale(hub: &Hub, create: impl FnOnce()) {
    let operator = hub.spawn_operator();
    let start = Instant::now();
    let cost = measure(hub, &operator, || {
        create();
        row("Until all are Ready", format!("{:.1?}", start.elapsed()));
        await_quiet(hub);
    });
    row("To get there", cost);
    row(&format!("Idle for {IDLE_TIME:?}"), measure(hub, &operator, || std::thread::sleep(IDLE_TIME)));
    row("Most memory so far", format!("{} MiB", operator.peak_memory() >> 20));

    drop(operator);
    let operator = hub.spawn_operator();
    let cost = measure(hub, &operator, || std::thread::sleep(RESTART_TIME));
    row(&format!("The first {RESTART_TIME:?} after a restart"), cost);
    single_claims(hub);
    row("Most memory since the restart", format!("{} MiB", operator.peak_memory() >> 20));
}

/// Describes what the operator does during `work`. Its requests are counted by the API server, without the Lease's.
fn measure(hub: &Hub, operator: &OperatorProcess, work: impl FnOnce()) -> String {
    let (earlier, processor) = (requests(hub).len(), operator.processor_time());
    work();
    let processor = operator.processor_time() - processor;
    let requests = requests(hub).split_off(earlier);
    let mut kinds = BTreeMap::<_, usize>::new();
    for request in &requests {
        *kinds.entry(format!("{} {}", request.verb, request.resource)).or_default() += 1;
    }
    let writes = requests.iter().filter(|request| request.is_write()).count();
    let summary = format!("{processor:.2?} of processor time, {} requests, {writes} writes", requests.len());
    if std::env::var_os("BENCH_REQUESTS").is_some() { format!("{summary} {kinds:?}") } else { summary }
}

fn requests(hub: &Hub) -> Vec<Request> {
    hub.requests().into_iter().filter(|request| request.resource != "leases").collect()
}

fn await_quiet(hub: &Hub) {
    let mut seen = None;
    skerry_fake_hub::until("the operator to settle", || {
        std::thread::sleep(QUIET_TIME);
        let count = Some(hub.writes().len());
        std::mem::replace(&mut seen, count) == count
    });
}

fn new_claims(prefix: &str, count: usize) -> Vec<ClusterClaim> {
    let spec = ClaimSpec { pool: "ci".into(), ttl: None };
    (0..count).map(|index| ClusterClaim::new(&format!("{prefix}-{index}"), spec.clone())).collect()
}

fn row(measure: &str, result: impl std::fmt::Display) {
    println!("  {measure:<40} {result}");
}
