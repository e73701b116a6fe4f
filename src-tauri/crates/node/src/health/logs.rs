//! Saves the logs of a cluster's nodes before a failure takes them away.

use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use skerry_core::error::LogError;
use skerry_core::provider::Progress;

use crate::runtime::{Machine, MachineStatus, NodeRuntime, last_lines};

const LINES_KEPT: usize = 300;
const LINES_SHOWN: usize = 8;
/// How long to wait for a boot signal. Logs are read long after the boot, so a machine that has none by then is broken.
const BOOT_SIGNAL_TIMEOUT: Duration = Duration::from_secs(3);
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// Older errors are not shown. Every component logs some while it starts, and repeats whatever still matters.
const RECENT_SECONDS: i64 = 30;

const JOURNAL: &str = "journalctl --no-pager --quiet -o short-iso -n 200 -u kubelet -u containerd || true";
const SYSTEM_PODS: &str = "tail -v -n 25 /var/log/pods/kube-system_*/*/*.log 2>/dev/null || true";

/// The logs of one node.
#[derive(Default)]
struct NodeLogs {
    /// The console's log comes first.
    logs: Vec<Log>,
    /// The time by the node's clock, in seconds since 1970.
    now: Option<i64>,
}

struct Log {
    title: String,
    lines: Vec<String>,
}

/// Hands every node's logs to `progress`, and returns the recent lines that speak of a failure, in the order of the slots.
pub async fn collect(runtime: &dyn NodeRuntime, progress: &dyn Progress) -> Vec<String> {
    let statuses = runtime.machines().await.or_log("listing the machines for their logs").unwrap_or_default();
    let mut shown = Vec::new();
    for NodeLogs { logs, now } in join_all(statuses.iter().map(|status| read_node(runtime, status))).await {
        for (index, log) in logs.iter().enumerate().filter(|(_, log)| !log.lines.is_empty()) {
            progress.log(&log.title, &log.lines.join("\n"));
            // Every boot has errors on the console, so those only count for a node which has no other log.
            if index == 0 && logs.len() > 1 {
                continue;
            }
            let errors: Vec<_> =
                log.lines.iter().filter(|line| is_error(line) && !is_old(line, now)).collect();
            let last = &errors[errors.len().saturating_sub(LINES_SHOWN / 2)..];
            shown.extend(last.iter().map(|line| line.chars().take(300).collect()));
        }
    }
    shown.truncate(LINES_SHOWN);
    shown
}

fn is_error(line: &str) -> bool {
    let line = line.to_lowercase();
    ["error", "fail", "fatal", "panic"].iter().any(|word| line.contains(word))
}

/// Returns whether the line is from well before `now`, by the node's clock. A line without a time is never old.
fn is_old(line: &str, now: Option<i64>) -> bool {
    let time = line.split(' ').next().and_then(|word| word.parse::<Timestamp>().ok());
    time.zip(now).is_some_and(|(time, now)| now - time.as_second() > RECENT_SECONDS)
}

async fn read_node(runtime: &dyn NodeRuntime, status: &MachineStatus) -> NodeLogs {
    if !status.has_machine() {
        return NodeLogs::default();
    }
    let log = |source: &str, text: Option<String>| Log {
        title: format!("{}: {source}", status.node.name),
        lines: last_lines(&text.unwrap_or_default(), LINES_KEPT),
    };
    let mut logs = vec![log("console", runtime.console(status, LINES_KEPT).await)];
    let mut now = None;
    if let Some(machine) = try_connect(runtime, status, BOOT_SIGNAL_TIMEOUT).await {
        let read = |script| try_read(&machine, script, READ_TIMEOUT);
        let (journal, pods, time) = tokio::join!(read(JOURNAL), read(SYSTEM_PODS), read("date +%s"));
        logs.extend([log("kubelet and containerd", journal), log("system pods", pods)]);
        now = time.and_then(|time| time.trim().parse().ok());
    }
    NodeLogs { logs, now }
}

/// Returns the machine if it gives its boot signal in time. A node whose logs are wanted is often too broken for that.
pub(crate) async fn try_connect(
    runtime: &dyn NodeRuntime,
    status: &MachineStatus,
    timeout: Duration,
) -> Option<Machine> {
    let connecting = tokio::time::timeout(timeout, runtime.booted_listed(status));
    connecting.await.or_debug("waiting for a node's boot signal")?.or_debug("reaching a node for its logs")
}

/// Returns what a script that reads logs prints, if it succeeds in time.
pub(crate) async fn try_read(machine: &Machine, script: &str, timeout: Duration) -> Option<String> {
    let reading = tokio::time::timeout(timeout, machine.run("read its logs", script));
    reading.await.or_debug("waiting for a node's logs")?.or_debug("reading a node's logs")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_from_the_start_up_is_old_in_either_log() {
        let now = "2026-03-04T10:03:00Z".parse::<Timestamp>().ok().map(|time| time.as_second());
        for ending in
            [".123456789Z stderr F failed", "+0000 node kubelet[7]: failed", "+00:00 node kubelet[7]: failed"]
        {
            assert!(is_old(&format!("2026-03-04T10:00:05{ending}"), now), "{ending}");
            assert!(!is_old(&format!("2026-03-04T10:02:50{ending}"), now), "{ending}");
        }
        assert!(!is_old("mount failed", now));
    }
}
