//! The arguments of the commands that manage ready pools or take clusters from them.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::shared::ApprovalFlags;
use super::spec_flags::SpecFlags;

/// How long a claim waits for a ready cluster, unless the user says otherwise.
const DEFAULT_CLAIM_TIMEOUT: &str = "10m";

/// The subcommands of `skerry ready-pool`.
#[derive(Subcommand)]
pub enum ReadyPoolCommand {
    /// List the ready pools, and the memory that they hold
    #[command(visible_alias = "ls")]
    List,
    /// Create a ready pool or change it; `skerry apply` does the same from a file
    Save {
        name: String,
        /// How many to keep ready [default: 1]
        #[arg(long)]
        size: Option<String>,
        /// How many there may be, claimed ones included
        #[arg(long)]
        max_size: Option<String>,
        #[command(flatten)]
        spec: Box<SpecFlags>,
        #[command(flatten)]
        approval: ApprovalFlags,
    },
}

/// The arguments of `skerry claim`.
#[derive(Args)]
pub struct ClaimArgs {
    pub pool: String,
    /// How long to wait if none is ready
    #[arg(long, value_name = "DURATION", default_value = DEFAULT_CLAIM_TIMEOUT)]
    pub timeout: String,
    /// Add it to your kubeconfig, and make it the current context
    #[arg(long = "use")]
    pub switch_context: bool,
}

/// The arguments of `skerry run`.
#[derive(Args)]
pub struct RunArgs {
    /// Claim from this ready pool. Where there is no such pool, a cluster is made from --file, --template, --like or --snapshot
    #[arg(long, value_name = "POOL")]
    pub from: Option<String>,
    /// The spec of the cluster to create
    #[arg(short, long, conflicts_with_all = ["template", "like"])]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub spec: SpecFlags,
    /// How long to wait for a ready pool
    #[arg(long, value_name = "DURATION", default_value = DEFAULT_CLAIM_TIMEOUT)]
    pub wait: String,
    /// Keep the cluster if the command fails
    #[arg(long)]
    pub keep_on_failure: bool,
    /// Do not ask about the node image, mounts and ports of an imported snapshot
    #[arg(short, long)]
    pub yes: bool,
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
}
