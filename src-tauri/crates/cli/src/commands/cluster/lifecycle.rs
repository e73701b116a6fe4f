//! `create`, `delete`, `start`, `stop` and `cancel`.

use std::time::Duration;

use console::style;
use serde_json::json;
use skerry_core::spec::file::SpecSource;
use skerry_core::text::counted;
use skerry_core::{Code, Error, Result};
use skerry_engine::{Approval, ClusterView, Engine, Operation, OperationStatus, Request, Status, wire_name};

use crate::args::cluster::{CreateArgs, DeleteArgs};
use crate::commands::shared::approval::execute_creation;
use crate::commands::shared::kubectl::{KubectlContext, point_kubectl};
use crate::commands::shared::operation::{Executed, execute};
use crate::commands::shared::spec_file::{SpecFile, with_excerpts};
use crate::commands::shared::starting_draft;
use crate::render::cluster::{expiry_note, links};
use crate::render::format::{duration_of, non_empty, or_dash, seconds};
use crate::render::output::Output;
use crate::render::prompt::confirm;

const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Creates a cluster, and says how to use it.
pub async fn create(engine: &Engine, arguments: CreateArgs, output: Output) -> Result<()> {
    if arguments.file.is_some() && arguments.spec.like.is_some() {
        return Err(Error::new(Code::Invalid, "A cluster cannot start from both --file and --like.")
            .remedy("Leave one of them out."));
    }
    let file = arguments.file.as_deref().map(SpecFile::read).transpose()?;
    let defaults = starting_draft::for_cluster(engine, &arguments.spec)?;
    let mut source = match &file {
        Some(file) => file.parse()?,
        None => SpecSource::from(defaults.clone()),
    };
    if source.draft.stock.is_some() {
        return Err(Error::new(Code::Invalid, "This file describes a ready pool, not a cluster.")
            .remedy("Use `skerry apply -f`."));
    }
    let name_in_source = non_empty(source.draft.name.clone());
    source.draft = arguments.spec.apply_to(source.draft)?;
    source.draft.name = arguments.name.or(name_in_source).unwrap_or(defaults.name);
    // A label that a copy brings along gives way to a flag's.
    if arguments.spec.like.is_some() {
        let key = |label: &str| label.split('=').next().map(str::to_owned);
        source.draft.labels.retain(|label| arguments.labels.iter().all(|given| key(given) != key(label)));
    }
    source.draft.labels.extend(arguments.labels);
    let approval = Approval { switch_context: arguments.switch_context, ..Approval::default() };
    let outcome = execute_creation(engine, &Request::Create(source), approval, arguments.yes).await;
    let executed = outcome.map_err(|error| with_excerpts(error, file.as_ref()))?;

    let cluster = engine.cluster(&executed.plan.cluster).await?;
    let context = KubectlContext::from_use_flag(arguments.switch_context);
    let kubectl_hints = point_kubectl(engine, &cluster.name, context).await?;
    let mut result = json!(cluster);
    result["currentContext"] = json!(engine.current_context());
    let mut lines = vec![created_headline(&cluster, executed.operation.as_ref())];
    lines.extend(cluster.expires_at.as_deref().map(expiry_note));
    lines.extend(links(&cluster));
    lines.extend(kubectl_hints);
    output.result(&result, || lines);
    Ok(())
}

fn created_headline(cluster: &ClusterView, operation: Option<&Operation>) -> String {
    let state = if cluster.status == Status::WaitingForNetwork {
        "is up, and waits for your pod network"
    } else {
        "is ready"
    };
    format!(
        "{} {state}: Kubernetes {}, {}, in {}.",
        style(&cluster.name).bold(),
        or_dash(cluster.version.as_ref()),
        counted(cluster.node_count, "node"),
        operation.map_or_else(|| seconds(0), duration_of),
    )
}

/// Deletes a cluster, with its workloads and data.
pub async fn delete(engine: &Engine, arguments: DeleteArgs, output: Output) -> Result<()> {
    let name = &arguments.name;
    match confirm_and_delete(engine, &arguments).await {
        Ok(Executed { operation, .. }) => {
            let notices: Vec<_> = operation.iter().flat_map(|operation| &operation.notices).collect();
            let result = json!({"name": name, "deleted": operation.is_some(), "notices": notices});
            output.result(&result, || vec![format!("Deleted {name}.")]);
        }
        Err(error) if error.code == Code::NotFound && arguments.ignore_missing => {
            output.result(&json!({"name": name, "deleted": false, "notices": []}), || vec![error.message]);
        }
        Err(error) => return Err(error),
    }
    Ok(())
}

async fn confirm_and_delete(engine: &Engine, arguments: &DeleteArgs) -> Result<Executed> {
    let name = &arguments.name;
    let mut approval = Approval::OF_DELETION;
    if !arguments.yes {
        let shown = engine.cluster(name).await?;
        let location = match &shown.created_by {
            Some(maker) => format!(", which {maker} made on {}", shown.connection),
            None if shown.is_managed || shown.name_on_hub.is_some() => {
                format!(" on the connection {}", shown.connection)
            }
            None => String::new(),
        };
        confirm(&format!("Delete {name}{location}, with its workloads and data?"), "--yes")?;
        // The answer holds for the cluster that was shown, not for one that has taken its name since.
        approval = engine.approval_to_delete(name, &shown.id, arguments.forget).await?;
    }
    execute(engine, &Request::Delete { name: name.clone(), forget: arguments.forget }, &approval).await
}

/// Carries out a request to start or to stop a cluster. Neither needs approval.
pub async fn start_or_stop(engine: &Engine, request: &Request, output: Output) -> Result<()> {
    let executed = execute(engine, request, &Approval::default()).await?;
    let name = &executed.plan.cluster;
    let state = if matches!(request, Request::Stop { .. }) {
        "stopped"
    } else if engine.spec(name)?.spec.docker.has_default_cni() {
        "ready"
    } else {
        "running"
    };
    let line = match &executed.operation {
        Some(operation) => format!("{name} is {state}, after {}.", duration_of(operation)),
        None => format!("{name} is {state} already."),
    };
    executed.report(vec![line], output);
    Ok(())
}

/// Cancels a cluster's operation, and returns once the process that runs it has stopped and cleaned up.
pub async fn cancel(engine: &Engine, name: &str, output: Output) -> Result<()> {
    let id = engine.cancel(name)?;
    while engine.operation(id)?.status == OperationStatus::Running {
        tokio::time::sleep(CANCEL_POLL_INTERVAL).await;
        engine.find_interrupted()?;
    }
    let operation = engine.operation(id)?;
    output.result(&operation, || {
        vec![format!(
            "The {} of {name} has ended: {}.",
            wire_name(operation.kind),
            wire_name(operation.status)
        )]
    });
    Ok(())
}
