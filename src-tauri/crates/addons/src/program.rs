//! Runs the user's own helm, kustomize and git.

use std::path::Path;
use std::time::Duration;

use skerry_core::error::ValueError;
use skerry_core::text::printable;
use skerry_kubernetes::process::{output_tail, unattended};
use tokio::process::Command;
use tokio::sync::Semaphore;

/// The time limit of a program that changes nothing in the cluster.
pub const RENDER_TIMEOUT: Duration = Duration::from_secs(180);

/// Each running program takes three file descriptors, of which macOS gives a process 256.
static RUNNING: Semaphore = Semaphore::const_new(24);

/// Returns the command for a program on the `PATH`, or an error that says how to install it.
pub fn command(program: &str) -> Result<Command, ValueError> {
    let package = if program == "helm" { "kubernetes-helm" } else { program };
    let path = which::which(program).map_err(|_| {
        let remedy = format!(
            "Install it, as with `brew install {program}` or `conda install -c conda-forge {package}`, \
             and put it on your PATH."
        );
        ValueError::new(format!("{program} is not installed."), remedy)
    })?;
    Ok(unattended(&path))
}

/// Runs the command, and returns its standard output. `job` completes the sentence "PROGRAM could not …".
pub async fn run(
    command: &mut Command,
    timeout: Duration,
    job: &str,
    remedy: &str,
) -> Result<String, ValueError> {
    let path = Path::new(command.as_std().get_program());
    let program = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let _permit = RUNNING.acquire().await;
    // Neither the arguments nor the output are logged: a URL may hold credentials, and a chart may print a Secret.
    tracing::debug!(program, job, "running a program");
    let cause = match tokio::time::timeout(timeout, command.output()).await {
        Ok(Ok(output)) if output.status.success() => {
            return Ok(String::from_utf8_lossy(&output.stdout).into());
        }
        Ok(Ok(output)) => output_tail(if output.stderr.is_empty() { &output.stdout } else { &output.stderr }),
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("it did not end within {} s", timeout.as_secs()),
    };
    tracing::debug!(program, job, "the program failed");
    let message = format!("{program} could not {job}: {}.", cause.trim_end_matches('.'));
    Err(ValueError::new(printable(&message), remedy))
}
