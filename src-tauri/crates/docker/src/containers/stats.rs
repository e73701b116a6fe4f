//! Reads a node's size and use from its container.

use bollard::Docker;
use bollard::models::{ContainerInspectResponse, ContainerStatsResponse};
use bollard::query_parameters::StatsOptions;
use futures::StreamExt;
use skerry_core::spec::values::{ByteSize, Cores, NodeSize};

pub fn nano_cpus(cores: Cores) -> i64 {
    i64::from(cores.0) * 1_000_000
}

/// What the container enforces. No limit counts as the host's size.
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

/// With `measures_cpu`, the engine takes a second to compare two samples.
pub async fn sample(docker: &Docker, container: &str, measures_cpu: bool) -> Option<ContainerStatsResponse> {
    let mut samples = docker.stats(container, Some(StatsOptions { stream: false, one_shot: !measures_cpu }));
    tokio::time::timeout(std::time::Duration::from_secs(20), samples.next()).await.ok()??.ok()
}

/// What the kernel cannot take back. That includes tmpfs and shared memory, which cgroup v2 counts as file cache.
pub fn memory_in_use(sample: &ContainerStatsResponse) -> ByteSize {
    const OF_CGROUP_V2: [&str; 5] = ["anon", "shmem", "kernel_stack", "slab_unreclaimable", "sock"];
    let figures = sample.memory_stats.as_ref().and_then(|memory| memory.stats.as_ref());
    let figure = |name: &str| figures?.get(name).copied();
    ByteSize(figure("total_rss").unwrap_or_else(|| OF_CGROUP_V2.into_iter().filter_map(figure).sum()))
}

pub fn cores_in_use(sample: &ContainerStatsResponse) -> Option<Cores> {
    let (now, before) = (sample.cpu_stats.as_ref()?, sample.precpu_stats.as_ref()?);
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
