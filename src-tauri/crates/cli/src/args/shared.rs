//! The flags that several commands share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use skerry_core::spec::values::Seconds;
use skerry_core::{Error, Result};

/// The values of `--output`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// The flag that names a spec file.
#[derive(Args)]
pub struct SpecFileFlag {
    /// The spec file, or - for standard input
    #[arg(short, long)]
    pub file: PathBuf,
}

/// The flags with which the user approves a plan in advance.
#[derive(Args, Default)]
pub struct ApprovalFlags {
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Go ahead only if the plan still has this id
    #[arg(long, value_name = "ID")]
    pub plan: Option<String>,
    /// Allow actions that lose data
    #[arg(long)]
    pub allow_data_loss: bool,
}

/// The time limit of a command that changes an existing cluster. Commands that take a spec's flags have their own.
#[derive(Args)]
pub struct TimeoutFlag {
    /// How long it may take in all, such as 15m [default: a limit for each step]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<String>,
}

impl TimeoutFlag {
    /// Returns the limit, or `None` if the flag was not given.
    pub fn parse(&self) -> Result<Option<Seconds>> {
        self.timeout.as_deref().map(parse_timeout).transpose()
    }
}

/// Parses a duration, and blames a mistake on `--timeout`.
pub fn parse_timeout(text: &str) -> Result<Seconds> {
    text.parse::<Seconds>().map_err(|error| Error::invalid(vec![error.at("--timeout")]))
}
