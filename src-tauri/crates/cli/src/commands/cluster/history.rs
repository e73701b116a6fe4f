//! `history` and `logs`.

use std::path::PathBuf;

use console::style;
use serde_json::json;
use skerry_core::Result;
use skerry_core::error::LogError;
use skerry_core::text::printable;
use skerry_engine::{Engine, HistoryQuery, LogEntry, Operation, wire_name};

use crate::args::cluster::HistoryArgs;
use crate::render::format::{or_dash, printable_lines, seconds, table};
use crate::render::output::Output;
use crate::render::progress::plain_step_line;

/// Lists operations, or shows the one that `--id` names.
pub fn run(engine: &Engine, arguments: HistoryArgs, output: Output) -> Result<()> {
    if let Some(id) = arguments.id {
        return show(engine, id, output);
    }
    let query = HistoryQuery { cluster: arguments.name, search: arguments.search, limit: arguments.limit };
    let operations = engine.history(&query)?;
    output.list(&operations, "No operations.", || {
        table(["ID", "STARTED", "CLUSTER", "OPERATION", "STATUS", "TOOK", "FROM"], operations.iter().map(row))
    });
    Ok(())
}

fn show(engine: &Engine, id: u32, output: Output) -> Result<()> {
    engine.find_interrupted()?;
    let operation = engine.operation(id)?;
    let logs = engine.logs(id)?;
    let mut result = json!(operation);
    result["logs"] = json!(logs);
    output.result(&result, || details(&operation, &logs));
    Ok(())
}

fn row(operation: &Operation) -> [String; 7] {
    let started = operation.started_at.parse::<jiff::Timestamp>().ok();
    [
        operation.id.to_string(),
        or_dash(started.map(|time| time.to_zoned(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M"))),
        printable(&operation.cluster),
        wire_name(operation.kind),
        wire_name(operation.status),
        or_dash(operation.duration_ms.map(seconds)),
        wire_name(operation.origin),
    ]
}

fn details(operation: &Operation, logs: &[LogEntry]) -> Vec<String> {
    let [_, started, cluster, kind, status, took, _] = row(operation);
    let mut lines =
        vec![format!("{kind} {cluster}: {status} (started {started}, took {took})"), String::new()];
    lines.extend(operation.steps.iter().map(plain_step_line));
    lines.extend(operation.notices.iter().map(|notice| format!("note: {}", printable(notice))));
    if let Some(error) = &operation.error {
        lines.push(format!("error: {}", printable(&error.message)));
        lines.extend(error.log.iter().chain(&error.remedy).map(|line| format!("  {}", printable(line))));
    }
    for entry in logs {
        lines.extend([String::new(), style(format!("── {}", printable(&entry.source))).bold().to_string()]);
        lines.extend(entry.text.lines().map(printable));
    }
    lines
}

/// Saves a bundle of a cluster's logs at `file`, or else under a name of its own in the current folder.
pub async fn save_logs(engine: &Engine, name: &str, file: Option<PathBuf>, output: Output) -> Result<()> {
    let time = jiff::Zoned::now().strftime("%Y%m%d-%H%M%S");
    let path = file.unwrap_or_else(|| format!("{name}-logs-{time}.tar.gz").into());
    let path = std::path::absolute(&path).or_debug("making the bundle's path absolute").unwrap_or(path);
    let notes = engine.save_logs(name, &path, false).await?;
    let result = json!({"path": path.display().to_string(), "notes": notes});
    output.result(&result, || printable_lines(&notes));
    Ok(())
}
