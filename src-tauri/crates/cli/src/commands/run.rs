//! `run`: runs a program on a cluster that lasts only as long as the program does.

use std::process::{ExitCode, ExitStatus};
use std::time::Duration;

use skerry_core::error::LogError;
use skerry_core::spec::draft::Draft;
use skerry_core::text::{printable, quoted};
use skerry_core::{Code, Error, Result};
use skerry_engine::{Approval, Engine, RunGuard};
use tokio::process::Command;

use super::ready_pools::wait_for_claim;
use super::shared::approval::execute_creation;
use super::shared::operation::execute;
use super::shared::spec_file::{SpecFile, with_excerpts};
use super::shared::starting_draft;
use crate::args::ready_pools::RunArgs;
use crate::platform::{self, Signals};
use crate::render::output::{Output, print_stderr};

/// The exit code with which shells say that there is no such program.
const PROGRAM_NOT_FOUND: u8 = 127;
/// Shells report a program that a signal has ended as this plus the signal's number.
const SIGNAL_EXIT_BASE: i32 = 128;

/// Gets a cluster, runs the program on it, deletes the cluster, and returns the program's exit code.
pub async fn run(engine: &Engine, arguments: RunArgs, output: Output) -> Result<ExitCode> {
    let Some((program, program_arguments)) = arguments.command.split_first() else {
        return Ok(ExitCode::FAILURE);
    };
    let Ok(program) = which::which(program) else {
        let message = format!("There is no program {}.", quoted(&program.to_string_lossy()));
        output.failure(
            &Error::new(Code::NotFound, message).remedy("Check its name and your PATH. No cluster was made."),
        );
        return Ok(PROGRAM_NOT_FOUND.into());
    };
    let guard = engine.begin_run()?;
    let mut signals = Signals::catch_for_child();
    let name = claim_or_create(engine, &arguments, &guard).await?;
    // If this fails, the user is told when the command ends and tries once more.
    engine.wake_keeper().or_log("waking the keeper");

    let mut command = Command::new(&program);
    command
        .args(program_arguments)
        .env("KUBECONFIG", engine.kubeconfig_path(&name).await?)
        .env("KIND_CLUSTER_NAME", &name);
    let was_signalled = tokio::time::timeout(Duration::ZERO, signals.next()).await.is_ok();
    let outcome = if was_signalled {
        Err(Error::new(Code::Cancelled, "Cancelled before the command began."))
    } else {
        supervise(command, &mut signals).await.map_err(|error| Error::file("run", &program, error))
    };

    if arguments.keep_on_failure && outcome.as_ref().is_ok_and(|status| !status.success()) {
        engine.keep_run_cluster(&guard)?;
        print_stderr(&format!(
            "Kept {name}. Use it with `skerry env {name}`, and remove it with `skerry delete {name}`."
        ));
    } else if let Some(deletion) = engine.end_run(&guard)?
        && let Err(error) = execute(engine, &deletion, &Approval::OF_DELETION).await
    {
        let reason = printable(&error.message);
        print_stderr(&format!("{name} is not deleted yet, and Skerry keeps trying. {reason}"));
    }
    outcome.map(exit_code)
}

/// Returns the name of the run's cluster. It comes from the ready pool, unless that is absent and there is a spec.
async fn claim_or_create(engine: &Engine, arguments: &RunArgs, guard: &RunGuard) -> Result<String> {
    let has_spec =
        arguments.file.is_some() || arguments.spec.has_origin() || arguments.spec.snapshot.is_some();
    if let Some(pool) = &arguments.from
        && (!has_spec || engine.ready_pool(pool).is_ok())
    {
        if arguments.spec.apply_to(Draft::default())? != Draft::default() {
            let pool = quoted(pool);
            print_stderr(&format!("The spec flags are not used: a claimed cluster has the spec of {pool}."));
        }
        return Ok(wait_for_claim(engine, pool, &arguments.wait, Some(guard)).await?.name);
    }
    let file = arguments.file.as_deref().map(SpecFile::read).transpose()?;
    let mut source = match &file {
        Some(file) => file.parse()?,
        None => Draft { name: String::new(), ..starting_draft::for_cluster(engine, &arguments.spec)? }.into(),
    };
    source.draft = arguments.spec.apply_to(source.draft)?;
    let outcome = execute_creation(engine, &guard.creation(source), Approval::default(), arguments.yes).await;
    let executed = outcome.map_err(|error| with_excerpts(error, file.as_ref()))?;
    Ok(executed.plan.cluster)
}

/// Runs the program to its end, and passes signals on to it.
async fn supervise(mut command: Command, signals: &mut Signals) -> std::io::Result<ExitStatus> {
    let mut child = command.spawn()?;
    loop {
        tokio::select! {
            status = child.wait() => return status,
            signal = signals.next() => {
                if let Some(id) = child.id() {
                    signal.forward_to(id);
                }
            }
        }
    }
}

fn exit_code(status: ExitStatus) -> ExitCode {
    let code = platform::fatal_signal(status).map(|signal| SIGNAL_EXIT_BASE + signal).or(status.code());
    code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}
