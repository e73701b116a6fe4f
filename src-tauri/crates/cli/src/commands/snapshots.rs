//! `snapshot`.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use console::Style;
use serde_json::json;
use skerry_core::text::{counted, listed, printable};
use skerry_core::{Code, Error, Result};
use skerry_engine::{Approval, Engine, Request, SnapshotView};

use super::shared::approval::{approve_and_execute, show};
use super::shared::kubectl::KubectlContext;
use super::shared::operation::execute_announcing;
use crate::args::snapshots::SnapshotCommand;
use crate::platform::Signals;
use crate::render::format::{age, duration_of, explanation, non_empty, note, or_dash, size, table};
use crate::render::output::{Output, print_stderr};
use crate::render::plan::diff;
use crate::render::progress::TransferDisplay;
use crate::render::prompt::confirm;

/// Runs a subcommand of `snapshot`. Without one, it lists the snapshots.
pub async fn run(engine: &Engine, command: Option<SnapshotCommand>, output: Output) -> Result<()> {
    match command.unwrap_or(SnapshotCommand::List) {
        SnapshotCommand::List => list(engine, output),
        SnapshotCommand::Save { cluster, snapshot, dry_run, .. } => {
            let snapshot = snapshot.map_or_else(|| engine.proposed_snapshot_name(&cluster), Ok)?;
            Box::pin(save(engine, &cluster, &snapshot, dry_run, output)).await
        }
        SnapshotCommand::Restore { cluster, snapshot, approval, .. } => {
            let request = Request::RestoreSnapshot { name: cluster, snapshot };
            Box::pin(approve_and_execute(engine, &request, approval, KubectlContext::Keep, output)).await
        }
        SnapshotCommand::Delete { snapshot, yes, ignore_missing } => match engine.snapshot(&snapshot) {
            Err(error) if error.code == Code::NotFound && ignore_missing => {
                output.result(&json!({"name": snapshot, "deleted": false, "notices": []}), || {
                    vec![error.message]
                });
                Ok(())
            }
            found => delete(engine, &found?, yes, output).await,
        },
        SnapshotCommand::Export { snapshot, file } => export(engine, &snapshot, &file, output).await,
        SnapshotCommand::Import { file, name, dry_run, .. } => {
            import(engine, &file, name.as_deref(), dry_run, output).await
        }
    }
}

fn list(engine: &Engine, output: Output) -> Result<()> {
    let snapshots = engine.snapshots()?;
    let row = |snapshot: &SnapshotView| {
        let known = |text: String| or_dash(non_empty(text).filter(|_| snapshot.error.is_none()));
        let imported = if snapshot.is_imported { " (imported)" } else { "" };
        [
            snapshot.name.clone(),
            known(format!("{}{imported}", snapshot.cluster)),
            known(snapshot.version.clone()),
            known(snapshot.node_count.to_string()),
            known(size(snapshot.bytes)),
            or_dash(snapshot.created_at.as_deref().map(age)),
        ]
    };
    output.list(&snapshots, "No snapshots. Save one with `skerry snapshot save CLUSTER SNAPSHOT`.", || {
        table(["NAME", "CLUSTER", "VERSION", "NODES", "SIZE", "AGE"], snapshots.iter().map(row))
    });
    for error in snapshots.iter().filter_map(|snapshot| snapshot.error.as_ref()) {
        print_stderr(&explanation(error));
    }
    Ok(())
}

async fn save(engine: &Engine, cluster: &str, name: &str, dry_run: bool, output: Output) -> Result<()> {
    let request = Request::SaveSnapshot { name: cluster.into(), snapshot: name.into() };
    if dry_run {
        let plan = engine.plan(&request).await?;
        output.result(&plan, || diff(&plan, &Style::new()));
        return Ok(());
    }
    let executed = execute_announcing(engine, &request, &Approval::default(), show).await?;
    let snapshot = engine.snapshot(name)?;
    let mut result = json!(snapshot);
    result["plan"] = json!(executed.plan);
    result["operation"] = json!(executed.operation);
    output.result(&result, || {
        let duration = or_dash(executed.operation.as_ref().map(duration_of));
        vec![format!("Saved {cluster} as {name}: {}, in {duration}.", size(snapshot.bytes)), copy_hint(name)]
    });
    Ok(())
}

fn copy_hint(name: &str) -> String {
    format!("Make a copy with `skerry create NAME --snapshot {name}`.")
}

async fn delete(engine: &Engine, snapshot: &SnapshotView, yes: bool, output: Output) -> Result<()> {
    let SnapshotView { name, used_by, .. } = snapshot;
    if !yes {
        let users =
            non_empty(listed(used_by)).map(|users| format!(", which is used by {users}")).unwrap_or_default();
        confirm(&printable(&format!("Delete the snapshot {name}{users}?")), "--yes")?;
    }
    let notices = engine.delete_snapshot(name).await?;
    for notice in &notices {
        print_stderr(&note(notice));
    }
    output.result(&json!({"name": name, "deleted": true, "notices": notices}), || {
        vec![format!("Deleted the snapshot {name}.")]
    });
    Ok(())
}

async fn export(engine: &Engine, name: &str, file: &Path, output: Output) -> Result<()> {
    let exported =
        transfer("Export the snapshot", |progress| engine.export_snapshot(name, file, progress)).await?;
    print_stderr(&note(&exported.notice));
    output.result(&exported, || {
        vec![format!("Wrote {name} to {}: {}.", printable(&exported.path), size(exported.bytes))]
    });
    Ok(())
}

async fn import(
    engine: &Engine,
    file: &Path,
    name: Option<&str>,
    dry_run: bool,
    output: Output,
) -> Result<()> {
    let review = engine.review_import(file, name).await?;
    if let Some(blocker) = review.blocker {
        return Err(blocker);
    }
    if dry_run {
        output.result(&review.snapshot, || contents("The file holds", &review.snapshot));
        return Ok(());
    }
    let checksum = Some(review.checksum.as_str());
    let snapshot =
        transfer("Import the snapshot", |progress| engine.import_snapshot(file, name, checksum, progress))
            .await?;
    output.result(&snapshot, || [contents("Imported", &snapshot), vec![copy_hint(&snapshot.name)]].concat());
    Ok(())
}

fn contents(lead: &str, snapshot: &SnapshotView) -> Vec<String> {
    let SnapshotView { name, cluster, version, .. } = snapshot;
    let (nodes, size) = (counted(snapshot.node_count, "node"), size(snapshot.bytes));
    let headline =
        format!("{lead} {name}: {cluster} on Kubernetes {version}, {nodes}, {size}. Its spec uses:");
    let access = snapshot.host_access.iter().map(|line| format!("  {line}"));
    [headline].into_iter().chain(access).map(|line| printable(&line)).collect()
}

/// Shows the progress of an export or an import. Ctrl-C ends it through its own clean-up, so no half file stays.
async fn transfer<T, F: Future<Output = Result<T>>>(
    title: &str,
    start: impl FnOnce(Box<dyn FnMut(u8) -> Result<()> + Send>) -> F,
) -> Result<T> {
    let mut signals = Signals::catch();
    let display = TransferDisplay::new(title);
    let is_cancelled = Arc::new(AtomicBool::new(false));
    let must_stop = is_cancelled.clone();
    let mut work = std::pin::pin!(start(Box::new(move |percent| {
        display.update(percent);
        if must_stop.load(Ordering::Relaxed) {
            return Err(Error::new(Code::Cancelled, "Cancelled. Nothing was changed."));
        }
        Ok(())
    })));
    tokio::select! {
        outcome = &mut work => return outcome,
        _ = signals.next() => is_cancelled.store(true, Ordering::Relaxed),
    }
    work.await
}
