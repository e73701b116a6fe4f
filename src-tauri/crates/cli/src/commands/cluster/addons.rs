//! `addons`, `catalogue`, `secret` and `gitops`.

use console::Style;
use serde_json::json;
use skerry_core::Result;
use skerry_core::text::{counted, listed, printable};
use skerry_engine::{AddonView, Engine, GitOpsExport, GitOpsExportOptions, wire_name};

use crate::args::cluster::GitopsArgs;
use crate::render::format::{non_empty, or_dash, printable_lines, table};
use crate::render::output::{Output, print_stderr_lines};
use crate::render::plan::unified_diff;
use crate::render::prompt::confirm;

/// Lists a cluster's add-ons, with their health.
pub async fn list(engine: &Engine, name: &str, output: Output) -> Result<()> {
    let addons = engine.addons(name).await?.addons;
    output.list(&addons, &format!("{name} has no add-ons."), || {
        table(["NAME", "KIND", "STATUS", "DEPENDS ON", ""], addons.iter().map(row))
    });
    Ok(())
}

fn row(addon: &AddonView) -> [String; 5] {
    [
        addon.name.clone(),
        format!("{}{}", addon.kind, if addon.once { ", once" } else { "" }),
        wire_name(addon.state),
        or_dash(non_empty(listed(&addon.depends_on))),
        printable(addon.detail.as_deref().unwrap_or_default()),
    ]
}

/// Lists the add-ons that `--addon` knows, each with the answers that it takes.
pub fn catalogue(output: Output) {
    let entries = skerry_engine::catalogue();
    let rows = entries.iter().map(|entry| {
        let answers: String =
            entry.questions.iter().map(|question| format!(",{}=…", question.name)).collect();
        [format!("{}{answers}", entry.id), entry.summary.clone()]
    });
    output.result(&entries, || table(["--addon", ""], rows));
}

/// Prints the value of a secret that was generated for an add-on.
pub async fn print_secret(engine: &Engine, name: &str, addon: &str, key: &str, output: Output) -> Result<()> {
    let value = engine.reveal_secret(name, addon, key).await?;
    output.result(&json!({"addon": addon, "key": key, "value": value}), || vec![value.trim_end().into()]);
    Ok(())
}

/// Lists a cluster's generated secrets, without their values.
pub async fn list_secrets(engine: &Engine, name: &str, output: Output) -> Result<()> {
    let secrets = engine.addons(name).await?.secrets;
    output.list(&secrets, &format!("{name} has no generated secrets."), || {
        table(["ADD-ON", "KEY"], secrets.iter().map(|secret| [secret.addon.clone(), secret.key.clone()]))
    });
    Ok(())
}

/// Writes a cluster's add-ons into a folder or a git repository, after showing the diff.
pub async fn export_to_gitops(engine: &Engine, arguments: GitopsArgs, output: Output) -> Result<()> {
    let GitopsArgs { name, folder, dry_run, commit, push, message, yes } = arguments;
    let mut export = engine.plan_gitops_export(&name, &folder).await?;
    let files = counted(export.changes.len(), "file");
    if dry_run {
        let mut lines = export_diff(&export, &Style::new());
        lines.push(format!("{files} would change."));
        output.result(&export, || lines);
        return Ok(());
    }
    print_stderr_lines(&export_diff(&export, &Style::new().for_stderr()));
    let options = GitOpsExportOptions { approved: Some(export.id.clone()), commit, push, message };
    if !yes && !export.changes.is_empty() {
        confirm(&format!("Change {files}?"), "--yes")?;
        // The files may have changed while the question was open. The approved id then no longer matches.
        export = engine.plan_gitops_export(&name, &folder).await?;
    }
    let done = export.apply(&name, &options).await?;
    let mut result = json!(export);
    result["done"] = json!(done);
    output.result(&result, || printable_lines(&done));
    Ok(())
}

fn export_diff(export: &GitOpsExport, plain: &Style) -> Vec<String> {
    let mut lines = Vec::new();
    for change in &export.changes {
        lines.push(plain.clone().bold().apply_to(printable(&change.file)).to_string());
        lines.extend(unified_diff(&change.diff, usize::MAX, plain));
    }
    lines.extend(printable_lines(&export.notes));
    lines
}
