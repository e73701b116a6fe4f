//! Reads a node's size and use from its container.

use std::time::Duration;

use bollard::Docker;
use bollard::models::{ContainerInspectResponse, ContainerStatsResponse};
use bollard::query_parameters::StatsOptions;
use futures::StreamExt;
use skerry_core::error::LogError;
use skerry_core::spec::values::{ByteSize, Cores, NodeSize};

const SAMPLE_TIMEOUT: Duration = Duration::from_secs(20);

/// What a sample of a container's statistics has to tell.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Memory,
    /// Docker takes a second for this, since it compares two readings.
    MemoryAndCpu,
}

/// Converts cores into Docker's unit, which is a billionth of a core.
pub fn nano_cpus(cores: Cores) -> i64 {
    i64::from(cores.0) * 1_000_000
}

/// Returns the limits that the container enforces. A missing limit counts as the host's size.
pub fn limit(container: &ContainerInspectResponse, host: NodeSize) -> NodeSize {
    let config = container.host_config.as_ref();
    let set = |value: Option<i64>| value.filter(|value| *value > 0).map(i64::unsigned_abs);
    NodeSize {
        cores: set(config.and_then(|config| config.nano_cpus))
            .map_or(host.cores, |nano| Cores((nano / 1_000_000) as u32))
            .min(host.cores),
        memory: set(config.and_then(|config| config.memory)).map_or(host.memory, ByteSize).min(host.memory),
    }
}

/// Returns one sample of a container's statistics, if Docker gives it in time.
pub async fn sample(docker: &Docker, container: &str, measure: Measure) -> Option<ContainerStatsResponse> {
    let options = StatsOptions { stream: false, one_shot: measure == Measure::Memory };
    let mut samples = docker.stats(container, Some(options));
    let doing = format!("reading the statistics of {container}");
    tokio::time::timeout(SAMPLE_TIMEOUT, samples.next()).await.or_debug(&doing)??.or_debug(&doing)
}

/// Returns the memory that the kernel cannot reclaim. That includes tmpfs and shared memory, which cgroup v2 counts
/// as file cache.
pub fn memory_in_use(sample: &ContainerStatsResponse) -> ByteSize {
    const OF_CGROUP_V2: [&str; 5] = ["anon", "shmem", "kernel_stack", "slab_unreclaimable", "sock"];
    let figures = sample.memory_stats.as_ref().and_then(|memory| memory.stats.as_ref());
    let figure = |name: &str| figures?.get(name).copied();
    ByteSize(figure("total_rss").unwrap_or_else(|| OF_CGROUP_V2.into_iter().filter_map(figure).sum()))
}

/// Returns the cores that were busy between the sample's two readings.
pub fn cores_in_use(sample: &ContainerStatsResponse) -> Option<Cores> {
    let now = sample.cpu_stats.as_ref()?;
    let before = sample.precpu_stats.as_ref()?;
    let used = now.cpu_usage.as_ref()?.total_usage?.checked_sub(before.cpu_usage.as_ref()?.total_usage?)?;
    let elapsed =
        now.system_cpu_usage?.checked_sub(before.system_cpu_usage?).filter(|elapsed| *elapsed > 0)?;
    Some(Cores::from(used as f64 / elapsed as f64 * f64::from(now.online_cpus?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_in_use_has_what_cannot_be_reclaimed_and_no_file_cache() {
        let in_use = |figures: serde_json::Value| {
            let sample = serde_json::json!({"memory_stats": {"stats": figures}});
            memory_in_use(&serde_json::from_value(sample).unwrap()).0
        };
        let of_v2 = serde_json::json!({
            "anon": 4000, "file": 90_300, "shmem": 300, "kernel_stack": 20, "slab_unreclaimable": 1, "slab_reclaimable": 70_000,
        });
        assert_eq!(in_use(of_v2), 4321);
        assert_eq!(in_use(serde_json::json!({"total_rss": 500, "total_cache": 9000})), 500);
    }
}
