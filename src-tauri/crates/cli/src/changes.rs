//! `plan`, `apply`, `scale`, `stop` and `start`.

use std::path::Path;

use console::Style;
use serde_json::json;
use skerry_core::Result;
use skerry_core::plan::{Change, Plan};
use skerry_core::text::{counted, printable};
use skerry_engine::{Approval, Engine, Operation, OperationKind, Request};

use crate::args::Consent;
use crate::follow::follow;
use crate::output::{Output, confirm, say, seconds};
use crate::plan_text::{diff, warnings};
use crate::spec_text::SpecText;

/// Returns whether there is anything to do.
pub async fn plan(engine: &Engine, path: &Path, output: Output) -> Result<bool> {
    let file = SpecText::read(path)?;
    let plan = engine.plan(&Request::Apply(file.parse()?)).await.map_err(|error| file.excerpt(error))?;
    output.result(&plan, || match plan.actions.is_empty() {
        true => [vec![nothing_to_do(&plan)], warnings(&plan, &Style::new())].concat(),
        false => {
            let consent = if plan.loses_data() { " --allow-data-loss" } else { "" };
            let next = format!(
                "To do exactly this: skerry apply -f {} --plan {}{consent}",
                printable(&path.display().to_string()),
                plan.id
            );
            [diff(&plan, &Style::new()), warnings(&plan, &Style::new()), vec![next]].concat()
        }
    });
    Ok(!plan.actions.is_empty())
}

pub async fn apply(
    engine: &Engine,
    path: &Path,
    consent: Consent,
    switch: bool,
    output: Output,
) -> Result<()> {
    let file = SpecText::read(path)?;
    carry_out(engine, &Request::Apply(file.parse()?), consent, switch, output)
        .await
        .map_err(|error| file.excerpt(error))
}

/// The user has approved the operation once, so only a plan that loses data needs more, or one with add-ons, whose
/// files may have changed since.
pub async fn resume(engine: &Engine, name: &str, consent: Consent, output: Output) -> Result<()> {
    let request = engine.resumption(name)?;
    let allow_data_loss = consent.allow_data_loss || matches!(request, Request::Delete { .. });
    let yes = consent.yes || !matches!(&request, Request::Apply(source) if !source.draft.addons.is_empty());
    carry_out(engine, &request, Consent { yes, allow_data_loss, ..consent }, false, output).await
}

pub async fn carry_out(
    engine: &Engine,
    request: &Request,
    consent: Consent,
    switch: bool,
    output: Output,
) -> Result<()> {
    let on_stderr = Style::new().for_stderr();
    let show = |plan: &Plan| diff(plan, &on_stderr).iter().for_each(|line| say(line));
    let mut approval =
        Approval { plan: consent.plan, allow_data_loss: consent.allow_data_loss, switch_context: switch };
    let asks = !consent.yes && approval.plan.is_none();
    if asks {
        let plan = engine.plan(request).await?;
        if !plan.actions.is_empty() {
            show(&plan);
            warnings(&plan, &on_stderr).iter().for_each(|line| say(line));
            approval.check(&plan)?;
            confirm(
                &format!("Apply {}?", counted(plan.actions.len(), "change")),
                &format!("--yes or --plan {}", plan.id),
            )?;
        }
        approval.plan = Some(plan.id);
    }
    let followed = follow(engine, request, &approval, |plan| {
        if !asks {
            show(plan)
        }
    })
    .await;
    // The user has to see what would be lost before they can allow it.
    if followed.as_ref().is_err_and(|error| error.code == skerry_core::Code::NeedsApproval) {
        engine.plan(request).await.iter().for_each(show);
    }
    let (plan, operation) = followed?;
    let line = match &operation {
        Some(Operation { kind: OperationKind::Adopt, .. }) => format!("Skerry now manages {}.", plan.cluster),
        Some(Operation { kind: OperationKind::Disown, .. }) => {
            format!("Skerry no longer manages {}, which keeps running.", plan.cluster)
        }
        Some(Operation { kind: OperationKind::Delete, .. }) => format!("Deleted {}.", plan.cluster),
        Some(operation) => format!(
            "{} is up to date: {} in {}.",
            plan.cluster,
            counted(plan.actions.len(), "change"),
            took(operation)
        ),
        None if !plan.actions.is_empty() => {
            format!("Saved the ready pool {}. It fills in the background.", plan.cluster)
        }
        None => nothing_to_do(&plan),
    };
    let pointing = match switch || plan.actions.iter().any(|action| action.change == Change::Create) {
        true => crate::access::pointing(engine, &plan.cluster, switch).await?,
        false => Vec::new(),
    };
    let publishes =
        plan.actions.iter().any(|action| matches!(action.change, Change::Create | Change::Publish));
    let links = match publishes && engine.spec(&plan.cluster).is_ok_and(|it| !it.spec.published().is_empty())
    {
        true => crate::clusters::links(&engine.cluster(&plan.cluster).await?),
        false => Vec::new(),
    };
    report(&plan, operation, [vec![line], links, pointing].concat(), output);
    Ok(())
}

/// Stops or starts a cluster.
pub async fn switch(engine: &Engine, request: &Request, output: Output) -> Result<()> {
    let (plan, operation) = follow(engine, request, &Approval::default(), |_| {}).await?;
    let state = match request {
        Request::Stop { .. } => "stopped",
        _ if engine.spec(&plan.cluster)?.spec.docker.has_default_cni() => "ready",
        _ => "running",
    };
    let line = match &operation {
        Some(operation) => format!("{} is {state}, after {}.", plan.cluster, took(operation)),
        None => format!("{} is {state} already.", plan.cluster),
    };
    report(&plan, operation, vec![line], output);
    Ok(())
}

pub fn report(plan: &Plan, operation: Option<Operation>, lines: Vec<String>, output: Output) {
    let mut result = json!(plan);
    result["operation"] = json!(operation);
    output.result(&result, || lines);
}

pub fn took(operation: &Operation) -> String {
    seconds(operation.duration_ms.unwrap_or_default())
}

pub fn nothing_to_do(plan: &Plan) -> String {
    format!("{} matches its spec. There is nothing to do.", plan.cluster)
}
