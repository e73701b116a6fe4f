//! Reads what a node uses from its own cgroup, since a hub need not have a metrics server.

use std::time::Duration;

use skerry_core::error::LogError;
use skerry_core::spec::values::{ByteSize, Cores};
use skerry_node::runtime::NodeRuntime;
use skerry_node::topology::NodeIdentity;

const TIMEOUT: Duration = Duration::from_secs(10);

/// Prints the bytes that the kernel cannot take back.
const MEMORY: &str = r#"cat /sys/fs/cgroup/{memory/,}memory.stat 2>/dev/null |
    awk '$1 ~ /^(total_rss|anon|shmem|kernel_stack|slab_unreclaimable|sock)$/ { sum += $2 } END { printf "%.0f", sum }' || true"#;
/// Prints the thousandths of a core that were busy during one second.
const MILLICORES: &str = r#"microseconds() {
    if [[ -e /sys/fs/cgroup/cpuacct ]]; then echo $(($(</sys/fs/cgroup/cpuacct/cpuacct.usage) / 1000))
    else sed -n 's/^usage_usec //p' /sys/fs/cgroup/cpu.stat; fi
}
before=$(microseconds); sleep 1; echo $((($(microseconds) - before) / 1000))"#;

pub async fn memory(runtime: &dyn NodeRuntime, node: &NodeIdentity) -> Option<ByteSize> {
    measure(runtime, node, MEMORY).await.filter(|bytes| *bytes > 0).map(ByteSize)
}

pub async fn cores(runtime: &dyn NodeRuntime, node: &NodeIdentity) -> Option<Cores> {
    measure(runtime, node, MILLICORES).await?.try_into().ok().map(Cores)
}

async fn measure(runtime: &dyn NodeRuntime, node: &NodeIdentity, script: &str) -> Option<u64> {
    let asking = async { runtime.booted(node).await?.run("measure what it uses", script).await };
    let answer = tokio::time::timeout(TIMEOUT, asking).await.or_debug("waiting for a node's usage")?;
    answer.or_debug("measuring a node's usage")?.trim().parse().ok()
}
