//! `history` and `logs`.

use std::path::PathBuf;

use console::style;
use serde_json::json;
use skerry_core::Result;
use skerry_core::text::printable;
use skerry_engine::{Engine, HistoryQuery, LogEntry, Operation, word};

use crate::args::History;
use crate::follow::step_line;
use crate::output::{Output, or_dash, seconds, table};

pub fn run(engine: &Engine, arguments: History, output: Output) -> Result<()> {
    if let Some(id) = arguments.id {
        engine.find_interrupted()?;
        let (operation, logs) = (engine.operation(id)?, engine.logs(id)?);
        let mut result = json!(operation);
        result["logs"] = json!(logs);
        output.result(&result, || details(&operation, &logs));
        return Ok(());
    }
    let History { name: cluster, search, limit, .. } = arguments;
    let operations = engine.history(&HistoryQuery { cluster, search, limit })?;
    output.result(&operations, || match operations.is_empty() {
        true => vec!["No operations.".into()],
        false => table(
            ["ID", "STARTED", "CLUSTER", "OPERATION", "STATUS", "TOOK", "FROM"],
            operations.iter().map(row),
        ),
    });
    Ok(())
}

fn row(operation: &Operation) -> [String; 7] {
    let started = operation.started_at.parse::<jiff::Timestamp>().ok();
    [
        operation.id.to_string(),
        or_dash(started.map(|time| time.to_zoned(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M"))),
        printable(&operation.cluster),
        word(operation.kind),
        word(operation.status),
        or_dash(operation.duration_ms.map(seconds)),
        word(operation.origin),
    ]
}

fn details(operation: &Operation, logs: &[LogEntry]) -> Vec<String> {
    let [_, started, cluster, kind, status, took, _] = row(operation);
    let mut lines =
        vec![format!("{kind} {cluster}: {status} (started {started}, took {took})"), String::new()];
    lines.extend(operation.steps.iter().map(|step| step_line(step, false)));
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

pub async fn save_logs(engine: &Engine, name: &str, file: Option<PathBuf>, output: Output) -> Result<()> {
    let time = jiff::Zoned::now().strftime("%Y%m%d-%H%M%S");
    let path = file.unwrap_or_else(|| format!("{name}-logs-{time}.tar.gz").into());
    let path = std::path::absolute(&path).unwrap_or(path);
    let notes = engine.save_logs(name, &path, false).await?;
    let result = serde_json::json!({"path": path.display().to_string(), "notes": notes});
    output.result(&result, || notes.iter().map(|note| printable(note)).collect());
    Ok(())
}
