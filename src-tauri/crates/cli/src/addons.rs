//! `addons`, `catalogue`, `secret` and `gitops`.

use std::path::PathBuf;

use console::Style;
use serde_json::json;
use skerry_core::Result;
use skerry_core::text::{counted, listed, printable};
use skerry_engine::{AddonView, Engine, HandoverOptions, word};

use crate::output::{Output, confirm, or_dash, say, table};
use crate::plan_text::unified;

#[derive(clap::Args)]
pub struct Gitops {
    name: String,
    /// For these files alone; it is made if it is absent
    folder: PathBuf,
    /// Only show the diff
    #[arg(long, conflicts_with_all = ["commit", "push", "yes"])]
    dry_run: bool,
    /// Commit these files, and nothing else
    #[arg(long)]
    commit: bool,
    /// Commit them, and push the branch
    #[arg(long)]
    push: bool,
    /// The commit's message
    #[arg(short, long)]
    message: Option<String>,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

pub async fn list(engine: &Engine, name: &str, output: Output) -> Result<()> {
    let addons = engine.addons(name).await?.addons;
    let row = |addon: &AddonView| {
        let kind = format!("{}{}", addon.kind, if addon.once { ", once" } else { "" });
        let needs = or_dash(Some(listed(&addon.depends_on)).filter(|it| !it.is_empty()));
        [
            addon.name.clone(),
            kind,
            word(addon.state),
            needs,
            printable(addon.detail.as_deref().unwrap_or_default()),
        ]
    };
    output.result(&addons, || match addons.is_empty() {
        true => vec![format!("{name} has no add-ons.")],
        false => table(["NAME", "KIND", "STATUS", "DEPENDS ON", ""], addons.iter().map(row)),
    });
    Ok(())
}

pub fn catalogue(output: Output) {
    let entries = skerry_engine::catalogue();
    let rows = entries.iter().map(|entry| {
        let answers: String =
            entry.questions.iter().map(|question| format!(",{}=…", question.name)).collect();
        [format!("{}{answers}", entry.id), entry.summary.clone()]
    });
    output.result(&entries, || table(["--addon", ""], rows));
}

pub async fn secret(
    engine: &Engine,
    name: &str,
    addon: Option<String>,
    key: Option<String>,
    output: Output,
) -> Result<()> {
    if let Some((addon, key)) = addon.zip(key) {
        let value = engine.secret(name, &addon, &key)?;
        output.result(&json!({"addon": addon, "key": key, "value": value}), || vec![value.trim_end().into()]);
        return Ok(());
    }
    let secrets = engine.addons(name).await?.secrets;
    output.result(&secrets, || match secrets.is_empty() {
        true => vec![format!("{name} has no generated secrets.")],
        false => table(["ADD-ON", "KEY"], secrets.iter().map(|it| [it.addon.clone(), it.key.clone()])),
    });
    Ok(())
}

pub async fn hand_over(engine: &Engine, arguments: Gitops, output: Output) -> Result<()> {
    let Gitops { name, folder, dry_run, commit, push, message, yes } = arguments;
    let mut handover = engine.plan_handover(&name, &folder).await?;
    let diff = |plain: &Style| {
        let files = handover.changes.iter().flat_map(|change| {
            [
                vec![plain.clone().bold().apply_to(printable(&change.file)).to_string()],
                unified(&change.diff, usize::MAX, plain),
            ]
        });
        files.flatten().chain(handover.notes.iter().map(|note| printable(note))).collect::<Vec<_>>()
    };
    if dry_run {
        output.result(&handover, || {
            diff(&Style::new())
                .into_iter()
                .chain([format!("{} would change.", counted(handover.changes.len(), "file"))])
                .collect()
        });
        return Ok(());
    }
    diff(&Style::new().for_stderr()).iter().for_each(|line| say(line));
    let options = HandoverOptions { approved: Some(handover.id.clone()), commit, push, message };
    if !yes && !handover.changes.is_empty() {
        confirm(&format!("Change {}?", counted(handover.changes.len(), "file")), "--yes")?;
        handover = engine.plan_handover(&name, &folder).await?;
    }
    let done = handover.carry_out(&name, &options).await?;
    let mut result = json!(handover);
    result["done"] = json!(done);
    output.result(&result, || done.iter().map(|line| printable(line)).collect());
    Ok(())
}
