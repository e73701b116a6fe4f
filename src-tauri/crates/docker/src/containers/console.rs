//! Reads what a container has written to its console.

use std::time::Duration;

use bollard::Docker;
use bollard::query_parameters::LogsOptions;
use futures::{StreamExt, TryStreamExt};
use skerry_core::error::LogError;
use skerry_core::{Code, Error, Result};
use skerry_node::runtime::failure_lines;
use tokio::time::timeout;

use crate::client::errors::DockerResult;

const READ_TIMEOUT: Duration = Duration::from_secs(10);

/// Returns the console's last lines, if Docker gives them in time.
pub async fn tail(docker: &Docker, container: &str, lines: usize) -> Option<String> {
    let options =
        LogsOptions { stdout: true, stderr: true, tail: lines.to_string(), ..LogsOptions::default() };
    let reading = docker.logs(container, Some(options)).map_ok(|chunk| chunk.to_string()).try_collect();
    let doing = format!("reading the console of {container}");
    timeout(READ_TIMEOUT, reading).await.or_log(&doing)?.or_debug(&doing)
}

/// Follows a container's console from `since` on, until a line satisfies `is_awaited`. It fails if the container
/// stops first.
pub async fn await_line(
    docker: &Docker,
    container: &str,
    since: jiff::Timestamp,
    is_awaited: fn(&str) -> bool,
) -> Result<()> {
    let since = i32::try_from(since.as_second()).unwrap_or_default();
    let options = LogsOptions { follow: true, stdout: true, stderr: true, since, ..LogsOptions::default() };
    let mut console = docker.logs(container, Some(options));
    let mut text = String::new();
    while let Some(chunk) = console.next().await {
        let line_start = text.rfind('\n').map_or(0, |end| end + 1);
        text += &chunk.for_job(&format!("read the console of {container}"))?.to_string();
        if text[line_start..].lines().any(is_awaited) {
            return Ok(());
        }
    }
    Err(Error::new(Code::Provider, format!("The node {container} stopped while it was booting."))
        .remedy("Run `skerry doctor`; its console may name the cause.")
        .log(failure_lines(&text)))
}
