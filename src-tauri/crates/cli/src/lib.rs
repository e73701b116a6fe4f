//! The `skerry` command: it reads arguments, calls the engine, and prints the result.
//!
//! `args` defines the command line, `commands` carries each command out, and `render` writes to the terminal.

#![warn(missing_docs)]

mod args;
mod commands;
#[cfg(feature = "serve")]
mod page;
mod platform;
mod render;

use std::process::ExitCode;
use std::sync::OnceLock;

use clap::FromArgMatches;
use skerry_core::error::LogError;
use skerry_core::text::printable;
use skerry_core::{Code, Error};
use skerry_engine::{Engine, Home};
use skerry_log::{FILTER_VARIABLE, Verbosity};

use args::command::{Cli, Command};
#[cfg(feature = "serve")]
pub use page::provide_page;
use render::output::{Output, print_stderr};
use render::progress::print_above_progress;

/// Runs the command that this process's arguments name, and returns its exit code.
pub async fn main() -> ExitCode {
    let matches = args::help::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let output = Output::new(cli.output);
    start_log(&cli);
    // This guards the database against a path in a command that never opens it, such as `import --save`.
    Home::locate().or_debug("locating the home");

    // kubectl runs `credential` in an environment that may know neither Docker nor a service, which a keeper
    // would inherit. `serve` is a keeper, and starts its own successor.
    let wakes_keeper =
        !matches!(cli.command, Command::Credential { .. } | Command::Keeper { .. } | Command::Serve(_));
    let opened = OnceLock::new();
    let outcome =
        Box::pin(commands::dispatch(cli.command, output, || opened.get_or_init(Engine::open).clone())).await;
    if wakes_keeper
        && let Some(Ok(engine)) = opened.get()
        && let Err(error) = engine.wake_keeper()
    {
        let reason = printable(&error.explanation());
        print_stderr(&format!("Nothing will expire clusters or fill ready pools. {reason}"));
    }

    match outcome.and_then(|code| output.check_written().map(|()| code)) {
        Ok(code) => code,
        Err(error) => {
            output.failure(&error);
            failure_code(&error)
        }
    }
}

/// Sets up the log. A keeper also logs to the file in its home, since nobody reads a detached one's standard error.
fn start_log(cli: &Cli) {
    // The operator's log is all that it prints.
    let is_always_shown =
        matches!(cli.command, Command::Operator(_)) && std::env::var_os(FILTER_VARIABLE).is_none();
    let verbosity = Verbosity::from_flag_count(cli.verbose.max(is_always_shown.into()));
    let keeper_home = match &cli.command {
        // If there is no home, the command itself reports that.
        Command::Keeper { home, .. } => home.clone().or_else(|| Home::locate().ok()),
        Command::Serve(_) => Home::locate().ok(),
        _ => None,
    };
    match keeper_home {
        Some(home) => skerry_log::to_terminal_and_file(verbosity, print_above_progress, &home),
        None => skerry_log::to_terminal(verbosity, print_above_progress),
    }
}

fn failure_code(error: &Error) -> ExitCode {
    match error.code {
        Code::Invalid => ExitCode::from(2),
        Code::Cancelled => ExitCode::from(130),
        _ => ExitCode::FAILURE,
    }
}
