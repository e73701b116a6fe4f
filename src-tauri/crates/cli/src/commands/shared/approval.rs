//! Shows a plan, gets the user's approval, carries the plan out, and reports what was done.

use console::Style;
use skerry_core::error::{LogError, WithoutMessage};
use skerry_core::plan::{Change, Plan};
use skerry_core::text::{counted, printable};
use skerry_core::{Code, Result};
use skerry_engine::{Approval, Engine, OperationKind, Request};

use super::kubectl::{KubectlContext, point_kubectl};
use super::operation::{Executed, execute, execute_announcing};
use crate::args::shared::ApprovalFlags;
use crate::render::cluster::links;
use crate::render::format::duration_of;
use crate::render::output::{Output, print_stderr_lines};
use crate::render::plan::{diff, nothing_to_do, warnings};
use crate::render::prompt::confirm;

/// Carries out `request`. The user is asked first, unless `flags` approve it in advance.
pub async fn approve_and_execute(
    engine: &Engine,
    request: &Request,
    flags: ApprovalFlags,
    context: KubectlContext,
    output: Output,
) -> Result<()> {
    let must_ask = !flags.yes && flags.plan.is_none();
    let mut approval = Approval {
        plan: flags.plan,
        allow_data_loss: flags.allow_data_loss,
        switch_context: context == KubectlContext::Switch,
    };
    if must_ask {
        let plan = engine.plan(request).await?;
        ask(&plan, &approval)?;
        approval.plan = Some(plan.id);
    }
    let show_unless_shown = |plan: &Plan| {
        if !must_ask {
            show(plan);
        }
    };
    let mut outcome = execute_announcing(engine, request, &approval, show_unless_shown).await;
    // The user has to see what would be lost before they can allow it.
    if outcome.as_ref().is_err_and(|error| error.code == Code::NeedsApproval)
        && let Some(plan) =
            engine.plan(request).await.without_message().or_log("planning again to show what needs approval")
    {
        show(&plan);
        // What an imported snapshot asks for is approved by --yes, now that it has been shown.
        if approval.check(&plan).is_ok() {
            outcome = Box::pin(execute(engine, request, &Approval { plan: Some(plan.id), ..approval })).await;
        }
    }
    report(engine, &outcome?, context, output).await
}

/// Creates a cluster, which needs no approval unless it takes mounts or the like from an imported snapshot. `yes`
/// approves those in advance.
pub async fn execute_creation(
    engine: &Engine,
    request: &Request,
    approval: Approval,
    yes: bool,
) -> Result<Executed> {
    let reason = match Box::pin(execute(engine, request, &approval)).await {
        Err(error) if error.code == Code::NeedsApproval => error.message,
        outcome => return outcome,
    };
    let plan = Box::pin(engine.plan(request)).await?;
    show(&plan);
    if !yes {
        approval.check(&plan)?;
        confirm(&format!("{} Go ahead?", printable(&reason)), "--yes")?;
    }
    Box::pin(execute(engine, request, &Approval { plan: Some(plan.id), ..approval })).await
}

/// Prints the plan on standard error.
pub fn show(plan: &Plan) {
    print_stderr_lines(&diff(plan, &Style::new().for_stderr()));
}

/// Shows the plan and asks whether to apply it, unless it is empty or the flags rule it out anyway.
fn ask(plan: &Plan, approval: &Approval) -> Result<()> {
    if plan.actions.is_empty() {
        return Ok(());
    }
    show(plan);
    print_stderr_lines(&warnings(plan, &Style::new().for_stderr()));
    approval.check(plan)?;
    let question = format!("Apply {}?", counted(plan.actions.len(), "change"));
    confirm(&question, &format!("--yes or --plan {}", plan.id))
}

/// Prints what was done and, for a new cluster or new ports, how to reach them.
async fn report(engine: &Engine, executed: &Executed, context: KubectlContext, output: Output) -> Result<()> {
    let plan = &executed.plan;
    let has_change = |change: Change| plan.actions.iter().any(|action| action.change == change);
    let is_new = has_change(Change::Create);
    let mut kubectl_hints = Vec::new();
    if is_new || context == KubectlContext::Switch {
        kubectl_hints = point_kubectl(engine, &plan.cluster, context).await?;
    }
    let mut lines = vec![headline(executed)];
    if (is_new || has_change(Change::Publish)) && publishes_ports(engine, &plan.cluster) {
        lines.extend(links(&engine.cluster(&plan.cluster).await?));
    }
    lines.extend(kubectl_hints);
    executed.report(lines, output);
    Ok(())
}

fn publishes_ports(engine: &Engine, name: &str) -> bool {
    let cluster = engine.spec(name).or_debug("reading the spec for its published ports");
    cluster.is_some_and(|cluster| !cluster.spec.published_entries().is_empty())
}

fn headline(executed: &Executed) -> String {
    let plan = &executed.plan;
    let name = &plan.cluster;
    let Some(operation) = &executed.operation else {
        if plan.actions.is_empty() {
            return nothing_to_do(plan);
        }
        return format!("Saved the ready pool {name}. It fills in the background.");
    };
    match operation.kind {
        OperationKind::Adopt => format!("Skerry now manages {name}."),
        OperationKind::Disown => format!("Skerry no longer manages {name}, which keeps running."),
        OperationKind::Restore => format!("{name} is restored, after {}.", duration_of(operation)),
        OperationKind::Save => format!("Saved {name}, in {}.", duration_of(operation)),
        OperationKind::Delete => format!("Deleted {name}."),
        _ => {
            let changes = counted(plan.actions.len(), "change");
            format!("{name} is up to date: {changes} in {}.", duration_of(operation))
        }
    }
}
