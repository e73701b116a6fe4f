//! `drift`, `follow`, `unfollow` and `approve`: keeping a cluster in step with its spec and its spec file.

use std::process::ExitCode;

use console::Style;
use serde_json::json;
use skerry_core::Result;
use skerry_core::plan::{Plan, drift};
use skerry_engine::{AutoApply, Engine, Request};

use super::changes::exit_code_of;
use crate::args::cluster::{AutoApplyFlag, DriftArgs, FollowArgs};
use crate::args::shared::ApprovalFlags;
use crate::commands::shared::approval::approve_and_execute;
use crate::commands::shared::kubectl::KubectlContext;
use crate::render::cluster::{attention_notes, followed_file};
use crate::render::output::Output;
use crate::render::plan::{approving_flags, diff, nothing_to_do, warnings};

/// Shows how a cluster differs from its spec, or else restores the spec or accepts the difference.
pub async fn drift(engine: &Engine, arguments: DriftArgs, output: Output) -> Result<ExitCode> {
    let DriftArgs { name, restore, accept, exit_code, approval, .. } = arguments;
    if restore || accept {
        let request = if accept { Request::Accept { name } } else { Request::Restore { name } };
        approve_and_execute(engine, &request, approval, KubectlContext::Keep, output).await?;
        return Ok(ExitCode::SUCCESS);
    }
    let plan = engine.check_drift(&name).await?;
    output.result(&plan, || drift_lines(&name, &plan));
    Ok(if exit_code { exit_code_of(&plan) } else { ExitCode::SUCCESS })
}

fn drift_lines(name: &str, plan: &Plan) -> Vec<String> {
    if plan.actions.is_empty() {
        return vec![nothing_to_do(plan)];
    }
    let mut lines = diff(plan, &Style::new());
    lines.extend(warnings(plan, &Style::new()));
    lines.push(format!("To restore the spec: skerry drift {name} --restore {}", approving_flags(plan)));
    if drift::drift(plan).iter().any(|action| action.change.pool().is_some()) {
        lines.push(format!("To keep the pools as they are: skerry drift {name} --accept"));
    }
    lines
}

/// Links a cluster to its spec file or sets auto-apply, as the flags say, and shows what the cluster follows then.
pub async fn follow(engine: &Engine, arguments: FollowArgs, output: Output) -> Result<()> {
    let name = &arguments.name;
    if let Some(file) = &arguments.file {
        engine.follow(name, file).await?;
    }
    if let Some(flag) = arguments.auto_apply {
        let state = match flag {
            AutoApplyFlag::On => AutoApply::On,
            AutoApplyFlag::Off => AutoApply::Off,
            AutoApplyFlag::Paused => AutoApply::Paused,
        };
        engine.set_auto_apply(name, state)?;
    }
    let cluster = engine.cluster(name).await?;
    output.result(&cluster.following, || match &cluster.following {
        Some(following) => {
            [vec![format!("{name} follows {}.", followed_file(following))], attention_notes(&cluster)]
                .concat()
        }
        None => vec![format!("{name} follows no file.")],
    });
    Ok(())
}

/// Applies the change that waits on a cluster's hub, or in the file that it follows.
pub async fn approve(
    engine: &Engine,
    name: String,
    mut approval: ApprovalFlags,
    output: Output,
) -> Result<()> {
    // `--yes` stands for the plan that waits, not for whatever the files hold by now.
    if approval.yes && approval.plan.is_none() {
        approval.plan = Some(engine.waiting_plan(&name)?);
    }
    approve_and_execute(engine, &engine.approval_request(&name)?, approval, KubectlContext::Keep, output)
        .await
}

/// Unlinks a cluster from its spec file.
pub fn unfollow(engine: &Engine, name: &str, output: Output) -> Result<()> {
    engine.unfollow(name)?;
    output.result(&json!({"name": name, "following": null}), || {
        vec![format!("{name} no longer follows its file.")]
    });
    Ok(())
}
