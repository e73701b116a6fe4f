//! The operator's metrics, for Prometheus.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels = Vec<(&'static str, String)>;
type Histograms = Family<Labels, Histogram, fn() -> Histogram>;

/// Everything that the operator counts and times.
pub struct Metrics {
    registry: Registry,
    leader: Gauge,
    reconciliations: Family<Labels, Counter>,
    operations: Histograms,
    claim_waits: Histograms,
    clusters: Family<Labels, Gauge>,
    pool_members: Family<Labels, Gauge>,
}

fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs.into_iter().map(|(key, value)| (key, value.into())).collect()
}

impl Default for Metrics {
    fn default() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("skerry"),
            leader: Gauge::default(),
            reconciliations: Family::default(),
            operations: Family::new_with_constructor(|| Histogram::new(exponential_buckets(1.0, 2.0, 12))),
            claim_waits: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.05, 3.0, 10))),
            clusters: Family::default(),
            pool_members: Family::default(),
        };
        let Self { registry, leader, reconciliations, operations, claim_waits, clusters, pool_members } =
            &mut metrics;
        registry.register("leader", "Whether this replica holds the Lease", leader.clone());
        registry.register("reconciliations", "Looks at a resource", reconciliations.clone());
        registry.register("operation_duration_seconds", "How long operations took", operations.clone());
        registry.register("claim_wait_seconds", "How long claims waited for a cluster", claim_waits.clone());
        registry.register("clusters", "Clusters by the reason of their Ready condition", clusters.clone());
        registry.register("ready_pool_members", "Members of each ready pool by state", pool_members.clone());
        metrics
    }
}

impl Metrics {
    /// Returns all metrics in the OpenMetrics text format.
    pub fn encode(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)?;
        Ok(text)
    }

    /// Says whether this replica holds the Lease.
    pub fn set_leader(&self, is_leader: bool) {
        self.leader.set(is_leader.into());
    }

    /// Counts one look at a resource of this kind.
    pub fn count_reconciliation(&self, kind: &str, has_succeeded: bool) {
        let result = if has_succeeded { "success" } else { "error" };
        self.reconciliations.get_or_create(&labels([("kind", kind), ("result", result)])).inc();
    }

    /// Times an operation on a cluster.
    pub fn observe_operation(&self, kind: &str, status: &str, duration: Duration) {
        let labels = labels([("kind", kind), ("status", status)]);
        self.operations.get_or_create(&labels).observe(duration.as_secs_f64());
    }

    /// Times a claim's wait for its cluster.
    pub fn observe_claim(&self, namespace: &str, wait: Duration) {
        self.claim_waits.get_or_create(&labels([("namespace", namespace)])).observe(wait.as_secs_f64());
    }

    /// Says how many clusters of a namespace have this reason in their Ready condition.
    pub fn set_clusters(&self, namespace: &str, reason: &str, count: u32) {
        self.clusters
            .get_or_create(&labels([("namespace", namespace), ("reason", reason)]))
            .set(count.into());
    }

    /// Says how many members of a ready pool are in this state, or with `None` that the pool has gone.
    pub fn set_pool_members(&self, namespace: &str, pool: &str, state: &str, count: Option<u32>) {
        let labels = labels([("namespace", namespace), ("pool", pool), ("state", state)]);
        if let Some(count) = count {
            self.pool_members.get_or_create(&labels).set(count.into());
        } else {
            self.pool_members.remove(&labels);
        }
    }
}
