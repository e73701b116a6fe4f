//! The arguments of `skerry snapshot`.

use std::path::PathBuf;

use clap::Subcommand;

use super::shared::{ApprovalFlags, TimeoutFlag};

/// The subcommands of `skerry snapshot`.
#[derive(Subcommand)]
pub enum SnapshotCommand {
    /// List the snapshots, with their sizes
    #[command(visible_alias = "ls")]
    List,
    /// Save a cluster with its workloads, data and images; it then runs as before
    Save {
        cluster: String,
        /// [default: CLUSTER-DATE-TIME]
        snapshot: Option<String>,
        /// Only show the plan, with the snapshot's size
        #[arg(long)]
        dry_run: bool,
        /// Accepted for symmetry with other commands; this one never asks
        #[arg(short, long, hide = true)]
        yes: bool,
        #[command(flatten)]
        timeout: TimeoutFlag,
    },
    /// Take a cluster back to a snapshot; it keeps its name, ports and kubeconfig
    Restore {
        cluster: String,
        snapshot: String,
        #[command(flatten)]
        approval: ApprovalFlags,
        #[command(flatten)]
        timeout: TimeoutFlag,
    },
    /// Delete a snapshot; its copies stay
    #[command(visible_alias = "rm")]
    Delete {
        snapshot: String,
        /// Do not ask
        #[arg(short, long)]
        yes: bool,
        /// Succeed if there is no such snapshot
        #[arg(long)]
        ignore_missing: bool,
    },
    /// Write a snapshot to one file, which holds the cluster's Secrets
    Export { snapshot: String, file: PathBuf },
    /// Add the snapshot in an exported file, and show its node image, mounts and ports
    Import {
        file: PathBuf,
        /// Its name here [default: the one that it was exported with]
        #[arg(long = "as", value_name = "SNAPSHOT")]
        name: Option<String>,
        /// Only show what the file holds
        #[arg(long)]
        dry_run: bool,
        /// Accepted for symmetry with other commands; this one never asks
        #[arg(short, long, hide = true)]
        yes: bool,
    },
}
