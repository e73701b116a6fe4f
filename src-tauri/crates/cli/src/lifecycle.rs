//! `create`, `delete` and `cancel`.

use std::time::Duration;

use console::style;
use serde_json::json;
use skerry_core::file::Source;
use skerry_core::text::{counted, printable};
use skerry_core::{Code, Result};
use skerry_engine::{Approval, Engine, OperationStatus, Request, word};

use crate::args::{Create, Delete};
use crate::follow::follow;
use crate::output::{Output, confirm, or_dash, seconds};
use crate::spec_text::SpecText;

pub async fn create(engine: &Engine, arguments: Create, output: Output) -> Result<()> {
    let file = arguments.file.as_deref().map(SpecText::read).transpose()?;
    let fresh = engine.new_draft(arguments.spec.template.as_deref())?;
    let mut source = file.as_ref().map_or_else(|| Ok(Source::from(fresh.clone())), SpecText::parse)?;
    let stated = Some(source.draft.name.clone()).filter(|name| !name.is_empty());
    source.draft = arguments.spec.apply_to(source.draft)?;
    source.draft.name = arguments.name.or(stated).unwrap_or(fresh.name);
    source.draft.labels.extend(arguments.labels);
    let followed = follow(engine, &Request::Create(source), &Approval::default(), |_| {}).await;
    let (plan, operation) = followed.map_err(|error| match &file {
        Some(file) => file.excerpt(error),
        None => error,
    })?;

    let cluster = engine.cluster(&plan.cluster).await?;
    let current_context = skerry_engine::current_context();
    let mut result = json!(cluster);
    result["currentContext"] = json!(current_context);
    output.result(&result, || {
        let pointing = match &current_context {
            Some(context) => format!("kubectl still points at {}.", style(printable(context)).bold()),
            None => "kubectl has no current context.".into(),
        };
        vec![
            format!(
                "{} is ready: Kubernetes {}, {}, in {}.",
                style(&cluster.name).bold(),
                or_dash(cluster.version.as_ref()),
                counted(cluster.node_count, "node"),
                seconds(operation.and_then(|operation| operation.duration_ms).unwrap_or_default()),
            ),
            format!("{pointing} To use {} in this shell:", cluster.name),
            format!(
                "  {}",
                skerry_engine::kubeconfig_command(cluster.kubeconfig.as_deref().unwrap_or_default())
            ),
        ]
    });
    Ok(())
}

pub async fn delete(engine: &Engine, arguments: Delete, output: Output) -> Result<()> {
    let name = &arguments.name;
    let deleting = async {
        if !arguments.yes {
            engine.cluster(name).await?;
            confirm(&format!("Delete {name}, with its workloads and data?"), "--yes")?;
        }
        follow(
            engine,
            &Request::Delete { name: name.clone(), forget: arguments.forget },
            &Approval::OF_DELETION,
            |_| {},
        )
        .await
    };
    let (deleted, line) = match deleting.await {
        Ok(_) => (true, format!("Deleted {name}.")),
        Err(error) if error.code == Code::NotFound && arguments.ignore_missing => (false, error.message),
        Err(error) => return Err(error),
    };
    output.result(&json!({"name": name, "deleted": deleted}), || vec![line]);
    Ok(())
}

/// Returns once the other process has stopped and cleaned up.
pub async fn cancel(engine: &Engine, name: &str, output: Output) -> Result<()> {
    let id = engine.cancel(name)?;
    while engine.operation(id)?.status == OperationStatus::Running {
        tokio::time::sleep(Duration::from_millis(100)).await;
        engine.find_interrupted()?;
    }
    let operation = engine.operation(id)?;
    output.result(&operation, || {
        vec![format!("The {} of {name} has ended: {}.", word(operation.kind), word(operation.status))]
    });
    Ok(())
}
