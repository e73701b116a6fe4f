//! Saves the logs of a cluster's nodes before a failure takes them away.

use std::time::Duration;

use bollard::Docker;
use bollard::query_parameters::LogsOptions;
use futures::TryStreamExt;
use futures::future::join_all;
use skerry_core::progress::Progress;
use tokio::time::timeout;

use crate::daemon::Daemon;
use crate::inventory::{Holdings, NodeParts, Owner};
use crate::shell::{Shell, last_lines};

const LINES_KEPT: usize = 300;
const LINES_SHOWN: usize = 8;
const BOOTED_BY_NOW: Duration = Duration::from_secs(1);
const READ_LIMIT: Duration = Duration::from_secs(10);

const JOURNAL: &str = "journalctl --no-pager --quiet -n 200 -u kubelet -u containerd || true";
const SYSTEM_PODS: &str = "tail -v -n 25 /var/log/pods/kube-system_*/*/*.log 2>/dev/null || true";

/// Returns the last lines that speak of a failure, the control plane's before the workers'.
pub async fn collect(daemon: &Daemon, owner: &Owner, progress: &dyn Progress) -> Vec<String> {
    let holdings = Holdings::of(daemon, owner).await.unwrap_or_default();
    let mut telling = Vec::new();
    for logs in join_all(holdings.nodes.values().map(|node| of_node(&daemon.docker, node))).await {
        // Every boot grumbles on the console, so that only counts for a node which has no other log.
        let first_telling = usize::from(logs.len() > 1);
        for (index, (source, lines)) in logs.iter().enumerate().filter(|(_, (_, lines))| !lines.is_empty()) {
            progress.log(source, &lines.join("\n"));
            let complaints: Vec<_> =
                lines.iter().filter(|line| index >= first_telling && is_complaint(line)).collect();
            let last = &complaints[complaints.len().saturating_sub(LINES_SHOWN / 2)..];
            telling.extend(last.iter().map(|line| line.chars().take(300).collect()));
        }
    }
    telling.truncate(LINES_SHOWN);
    telling
}

fn is_complaint(line: &str) -> bool {
    let line = line.to_lowercase();
    ["error", "fail", "fatal", "panic"].iter().any(|word| line.contains(word))
}

pub async fn console(docker: &Docker, container: &str, lines: usize) -> Option<String> {
    let options =
        LogsOptions { stdout: true, stderr: true, tail: lines.to_string(), ..LogsOptions::default() };
    let reading = docker.logs(container, Some(options)).map_ok(|chunk| chunk.to_string()).try_collect();
    timeout(READ_LIMIT, reading).await.ok()?.ok()
}

async fn of_node(docker: &Docker, node: &NodeParts) -> Vec<(String, Vec<String>)> {
    let Some(id) = node.container_id() else { return Vec::new() };
    let mut texts = vec![("console", console(docker, id, LINES_KEPT).await)];
    if let Ok(Ok(shell)) = timeout(BOOTED_BY_NOW, Shell::after_boot(docker, id)).await {
        for (source, script) in [("kubelet and containerd", JOURNAL), ("system pods", SYSTEM_PODS)] {
            texts.push((
                source,
                timeout(READ_LIMIT, shell.run("read its logs", script)).await.ok().and_then(Result::ok),
            ));
        }
    }
    let lines = |text: Option<String>| last_lines(&text.unwrap_or_default(), LINES_KEPT);
    texts.into_iter().map(|(source, text)| (format!("{}: {source}", node.seat.name), lines(text))).collect()
}
