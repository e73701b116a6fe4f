//! `plan`, `apply` and `resume`.

use std::path::Path;
use std::process::ExitCode;

use console::Style;
use skerry_core::Result;
use skerry_core::plan::Plan;
use skerry_core::text::printable;
use skerry_engine::{Engine, Request};

use crate::args::shared::ApprovalFlags;
use crate::commands::shared::approval::approve_and_execute;
use crate::commands::shared::kubectl::KubectlContext;
use crate::commands::shared::spec_file::SpecFile;
use crate::render::output::Output;
use crate::render::plan::{approving_flags, diff, nothing_to_do, warnings};

/// The exit code of `--exit-code` when there is something to do. Failures have taken 1 and 2.
const HAS_CHANGES: u8 = 3;

/// Prints what applying the spec file at `path` would do, and returns that plan.
pub async fn plan(engine: &Engine, path: &Path, output: Output) -> Result<Plan> {
    let file = SpecFile::read(path)?;
    let request = Request::Apply(file.parse()?);
    let plan = engine.plan(&request).await.map_err(|error| file.add_excerpts(error))?;
    output.result(&plan, || {
        let plain = Style::new();
        if plan.actions.is_empty() {
            return [vec![nothing_to_do(&plan)], warnings(&plan, &plain)].concat();
        }
        let path = printable(&path.display().to_string());
        let next = format!("To do exactly this: skerry apply -f {path} {}", approving_flags(&plan));
        [diff(&plan, &plain), warnings(&plan, &plain), vec![next]].concat()
    });
    Ok(plan)
}

/// Returns the exit code that `--exit-code` asks for.
pub fn exit_code_of(plan: &Plan) -> ExitCode {
    if plan.actions.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(HAS_CHANGES) }
}

/// Creates a cluster or a ready pool from the spec file at `path`, or brings it to that spec.
pub async fn apply(
    engine: &Engine,
    path: &Path,
    approval: ApprovalFlags,
    context: KubectlContext,
    output: Output,
) -> Result<()> {
    let file = SpecFile::read(path)?;
    let request = Request::Apply(file.parse()?);
    let outcome = approve_and_execute(engine, &request, approval, context, output).await;
    outcome.map_err(|error| file.add_excerpts(error))
}

/// Finishes an operation that was cut short or failed.
///
/// The user has approved it once, so only two kinds of plan need more: one that loses data without being a deletion,
/// and one with add-ons, whose files may have changed since.
pub async fn resume(engine: &Engine, name: &str, mut approval: ApprovalFlags, output: Output) -> Result<()> {
    let request = engine.resume_request(name)?;
    let has_addons = matches!(&request, Request::Apply(source) if !source.draft.addons.is_empty());
    approval.yes |= !has_addons;
    approval.allow_data_loss |= matches!(request, Request::Delete { .. });
    approve_and_execute(engine, &request, approval, KubectlContext::Keep, output).await
}
