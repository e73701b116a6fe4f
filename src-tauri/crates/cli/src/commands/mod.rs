//! Carries out the commands. Each one calls the engine, and hands the answer to `render`.

mod cluster;
mod connections;
mod host;
mod keeper;
mod operator;
mod prune;
mod ready_pools;
mod run;
mod serve;
mod settings;
mod shared;
mod snapshots;
mod specs;
mod templates;

use std::process::ExitCode;

use serde_json::json;
use skerry_core::Result;
use skerry_engine::{Engine, Extension, Request};

use self::cluster::{
    access, addons, changes, drift, expiry, history, images, inspect, lifecycle, links, pods, workloads,
};
use self::shared::approval::approve_and_execute;
use self::shared::kubectl::KubectlContext;
use crate::args::command::Command;
use crate::args::help;
use crate::args::shared::ApprovalFlags;
use crate::render::output::Output;

/// Runs `command`. It calls `open_engine` only if it needs one, so that the other commands work without a home.
pub async fn dispatch(
    command: Command,
    output: Output,
    open_engine: impl Fn() -> Result<Engine>,
) -> Result<ExitCode> {
    let timeout = match command.timeout_flag() {
        Some(flag) => flag.parse()?,
        None => None,
    };
    let engine = || open_engine().map(|engine| engine.with_timeout(timeout));
    if let Some(name) = command.subject() {
        Box::pin(engine()?.refresh_hubs(Some(name))).await?;
    }
    match command {
        Command::Create(arguments) => lifecycle::create(&engine()?, arguments, output).await?,
        Command::List => inspect::list(&engine()?, output).await?,
        Command::Show { name } => inspect::show(&engine()?, &name, output).await?,
        Command::Top { name } => inspect::top(&engine()?, &name, output).await?,
        Command::Delete(arguments) if arguments.ready_pool => {
            ready_pools::delete(&engine()?, arguments, output).await?
        }
        Command::Delete(arguments) => lifecycle::delete(&engine()?, arguments, output).await?,
        Command::Stop(arguments) => {
            lifecycle::start_or_stop(&engine()?, &Request::Stop { name: arguments.name }, output).await?
        }
        Command::Start(arguments) => {
            lifecycle::start_or_stop(&engine()?, &Request::Start { name: arguments.name }, output).await?
        }
        Command::Extend { name, duration, from_now } => {
            let extension = if from_now { Extension::FromNow(duration) } else { Extension::By(duration) };
            expiry::extend(&engine()?, &name, &extension, output).await?
        }
        Command::Keep { name } => expiry::extend(&engine()?, &name, &Extension::Forever, output).await?,
        Command::Plan { file, exit_code } => {
            let plan = changes::plan(&engine()?, &file.file, output).await?;
            if exit_code {
                return Ok(changes::exit_code_of(&plan));
            }
        }
        Command::Apply { file, switch_context, approval, .. } => {
            let context = KubectlContext::from_use_flag(switch_context);
            changes::apply(&engine()?, &file.file, approval, context, output).await?
        }
        Command::Scale { name, pool, count, approval, .. } => {
            let request = Request::Scale { name, pool, count };
            approve_and_execute(&engine()?, &request, approval, KubectlContext::Keep, output).await?
        }
        Command::Cancel { name } => lifecycle::cancel(&engine()?, &name, output).await?,
        Command::Resume { name, approval, .. } => {
            changes::resume(&engine()?, &name, approval, output).await?
        }
        Command::Spec { name, ready_pool: false } => specs::print_cluster(&engine()?, &name, output)?,
        Command::Spec { name, ready_pool: true } => specs::print_ready_pool(&engine()?, &name, output)?,
        Command::Import { file, save } => specs::import(&file, save.as_deref(), output)?,
        Command::Schema => specs::print_schema(),
        Command::Template(command) => templates::run(&engine()?, command, output)?,
        Command::Snapshot { command } => Box::pin(snapshots::run(&engine()?, command, output)).await?,
        Command::Kubeconfig(arguments) => access::kubeconfig(&engine()?, arguments, output).await?,
        Command::Env { name, shell } => access::env(&engine()?, &name, shell.as_deref(), output).await?,
        Command::Context { name: Some(name) } => access::switch_context(&engine()?, &name, output).await?,
        Command::Context { name: None } => access::list_contexts(&engine()?, output)?,
        Command::Exports { name } => access::exports(&engine()?, name.as_deref(), output)?,
        Command::Workloads(arguments) => workloads::list(&engine()?, arguments, output).await?,
        Command::Pod(command) => pods::run(&engine()?, command, output).await?,
        Command::Restart(arguments) => workloads::restart(&engine()?, arguments, output).await?,
        Command::Open(arguments) => links::run(&engine()?, arguments, output).await?,
        Command::LoadImage(arguments) => images::load(&engine()?, arguments, output).await?,
        Command::Registry { command } => images::registry(&engine()?, command, output).await?,
        Command::Run(arguments) => return run::run(&engine()?, arguments, output).await,
        Command::Claim(arguments) => ready_pools::claim(&engine()?, arguments, output).await?,
        Command::ReadyPool { command } => ready_pools::run(&engine()?, command, output).await?,
        Command::Addons { name } => addons::list(&engine()?, &name, output).await?,
        Command::Catalogue => addons::catalogue(output),
        Command::Secret { name, addon: Some(addon), key: Some(key) } => {
            addons::print_secret(&engine()?, &name, &addon, &key, output).await?
        }
        Command::Secret { name, .. } => addons::list_secrets(&engine()?, &name, output).await?,
        Command::Drift(arguments) => return drift::drift(&engine()?, arguments, output).await,
        Command::Follow(arguments) => drift::follow(&engine()?, arguments, output).await?,
        Command::Unfollow { name } => drift::unfollow(&engine()?, &name, output)?,
        Command::Approve { name, approval, .. } => drift::approve(&engine()?, name, approval, output).await?,
        Command::Gitops(arguments) => addons::export_to_gitops(&engine()?, arguments, output).await?,
        Command::Connection { command } => connections::run(&engine()?, command, output).await?,
        Command::Adopt { connection, cluster: None, .. } => {
            connections::list_unmanaged(&engine()?, &connection, output).await?
        }
        Command::Adopt { connection, cluster: Some(cluster), name, yes, .. } => {
            let engine = engine()?;
            let request = engine.adoption_request(&connection, &cluster, name).await?;
            let approval = ApprovalFlags { yes, ..ApprovalFlags::default() };
            approve_and_execute(&engine, &request, approval, KubectlContext::Keep, output).await?
        }
        Command::Disown { name, yes, .. } => {
            let request = Request::Disown { name };
            let approval = ApprovalFlags { yes, ..ApprovalFlags::default() };
            approve_and_execute(&engine()?, &request, approval, KubectlContext::Keep, output).await?
        }
        Command::Terraform { name } => specs::print_terraform(&engine()?, &name, output).await?,
        Command::Credential { name } => access::credential(&engine()?, &name).await?,
        Command::History(arguments) => history::run(&engine()?, arguments, output)?,
        Command::Logs { name, save } => history::save_logs(&engine()?, &name, save, output).await?,
        Command::Doctor(arguments) => return host::doctor(arguments, output).await,
        Command::Releases { connection } => host::releases(&engine()?, connection, output).await?,
        Command::Settings { name, value } => {
            settings::run(&engine()?, name.as_deref(), value.as_deref(), output).await?
        }
        Command::Prune(arguments) => prune::run(&engine()?, arguments, output).await?,
        Command::Serve(arguments) => serve::run(engine(), arguments, output).await?,
        Command::Completions { shell } => {
            let script = help::completions(shell);
            output.result(&json!({"script": script}), || vec![script.clone()])
        }
        Command::Keeper { home, detach: true } => keeper::detach(home)?,
        Command::Keeper { home, detach: false } => keeper::run(home).await?,
        Command::Operator(arguments) => operator::run(arguments).await?,
        Command::Manual { folder } => help::write_manual(&folder)?,
    }
    Ok(ExitCode::SUCCESS)
}
