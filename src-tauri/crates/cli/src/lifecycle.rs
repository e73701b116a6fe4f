//! `create`, `delete` and `cancel`.

use std::time::Duration;

use console::style;
use serde_json::json;
use skerry_core::text::{counted, printable};
use skerry_core::{Code, Result};
use skerry_engine::{Engine, OperationStatus, Origin, word};

use crate::args::{Create, Delete};
use crate::follow::follow;
use crate::output::{Output, confirm, or_dash, seconds};

pub async fn create(engine: &Engine, arguments: Create, output: Output) -> Result<()> {
    let mut draft = arguments.spec.apply_to(engine.new_draft(arguments.spec.template.as_deref())?)?;
    draft.name = arguments.name.unwrap_or(draft.name);
    draft.labels.extend(arguments.labels);
    let operation = follow(engine, engine.create(&draft, Origin::Cli)).await?;

    let cluster = engine.cluster(&operation.cluster).await?;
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
                seconds(operation.duration_ms.unwrap_or_default()),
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
        follow(engine, engine.delete(name, arguments.forget, Origin::Cli)).await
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
