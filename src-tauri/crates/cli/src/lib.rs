//! The `skerry` command: arguments in, terminal output out. The engine does the rest.

mod access;
mod args;
mod changes;
mod clusters;
mod flags;
mod follow;
mod history;
mod host;
mod lifecycle;
mod output;
mod settings;
mod signals;
mod spec_text;
mod templates;

use std::process::ExitCode;

use clap::Parser;
use skerry_core::{Code, Result};
use skerry_engine::{Engine, Request};

use args::{Cli, Command};
use output::Output;

pub async fn main() -> ExitCode {
    let cli = Cli::parse();
    let output = Output(cli.output);
    run(cli.command, output).await.unwrap_or_else(|error| {
        output.failure(&error);
        ExitCode::from(match error.code {
            Code::Invalid => 2,
            Code::Cancelled => 130,
            _ => 1,
        })
    })
}

async fn run(command: Command, output: Output) -> Result<ExitCode> {
    let engine = Engine::open;
    match command {
        Command::Create(arguments) => lifecycle::create(&engine()?, arguments, output).await?,
        Command::Delete(arguments) => lifecycle::delete(&engine()?, arguments, output).await?,
        Command::Cancel { name } => lifecycle::cancel(&engine()?, &name, output).await?,
        Command::Plan(file) => changes::plan(&engine()?, &file.file, output).await?,
        Command::Apply { file, switch, consent } => {
            changes::apply(&engine()?, &file.file, consent, switch, output).await?
        }
        Command::Scale { name, pool, count, consent } => {
            changes::carry_out(&engine()?, &Request::Scale { name, pool, count }, consent, false, output)
                .await?
        }
        Command::Stop(power) => {
            changes::switch(&engine()?, &Request::Stop { name: power.name }, output).await?
        }
        Command::Start(power) => {
            changes::switch(&engine()?, &Request::Start { name: power.name }, output).await?
        }
        Command::Spec { name } => spec_text::print(&engine()?, &name, output)?,
        Command::Schema => spec_text::print_schema(),
        Command::Top { name } => clusters::top(&engine()?, &name, output).await?,
        Command::List => clusters::list(&engine()?, output).await?,
        Command::Show { name } => clusters::show(&engine()?, &name, output).await?,
        Command::Kubeconfig(arguments) => access::kubeconfig(&engine()?, arguments, output).await?,
        Command::Env { name, shell } => access::env(&engine()?, &name, shell.as_deref(), output).await?,
        Command::Context { name } => access::context(&engine()?, name, output).await?,
        Command::Exports { name } => access::exports(&engine()?, name.as_deref(), output)?,
        Command::Settings { name, value } => {
            settings::run(&engine()?, name.as_deref(), value.as_deref(), output)?
        }
        Command::History(arguments) => history::run(&engine()?, arguments, output)?,
        Command::Template(command) => templates::run(&engine()?, command, output)?,
        Command::Releases => host::releases(&engine()?, output).await?,
        Command::Doctor(arguments) => {
            if !host::doctor(arguments, output).await? {
                return Ok(ExitCode::FAILURE);
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
