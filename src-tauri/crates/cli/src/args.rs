//! The command line.

use clap::{Args, Parser, Subcommand, ValueEnum};

/// Real, throw-away Kubernetes clusters
#[derive(Parser)]
#[command(
    name = "skerry",
    version,
    after_help = "Examples:
  skerry create demo
  export KUBECONFIG=\"$(skerry kubeconfig demo --path)\"
  skerry delete demo"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// The form of the result
    #[arg(short, long, global = true, value_enum, default_value_t = Format::Text)]
    pub output: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Subcommand)]
pub enum Command {
    /// Create a cluster, and return when it is usable
    #[command(after_help = "Examples:
  skerry create
  skerry create demo --template three-nodes
  skerry create demo --release 1.34 --pool name=web,count=2,cores=1,memory=2Gi")]
    Create(Create),
    /// List the clusters
    #[command(visible_alias = "ls")]
    List,
    /// Show a cluster and its nodes
    Show { name: String },
    /// Print a cluster's kubeconfig
    Kubeconfig(Kubeconfig),
    /// Delete a cluster, with its workloads and data
    #[command(visible_alias = "rm")]
    Delete(Delete),
    /// Cancel what is being done to a cluster, here or in the window
    Cancel { name: String },
    /// List past and running operations, newest first
    History(History),
    /// List, save and delete templates
    #[command(subcommand)]
    Template(TemplateCommand),
    /// List the releases and local node images that a cluster can use
    Releases,
    /// Check that this computer can run clusters
    Doctor(Doctor),
}

#[derive(Args)]
pub struct Create {
    /// Lower-case letters, digits and hyphens; one is made up if this is left out
    pub name: Option<String>,
    #[command(flatten)]
    pub spec: SpecFlags,
    /// A label for the cluster; may be repeated
    #[arg(long = "label", value_name = "KEY=VALUE")]
    pub labels: Vec<String>,
}

#[derive(Args)]
pub struct SpecFlags {
    /// Start from this template
    #[arg(short, long)]
    pub template: Option<String>,
    /// The Kubernetes release, such as 1.34 [default: the newest that can run here]
    #[arg(long)]
    pub release: Option<String>,
    /// The node image [default: SKERRY_NODE_IMAGE, else the release's]
    #[arg(long)]
    pub image: Option<String>,
    /// A node pool: name=web,count=2,cores=1,memory=2Gi,label=KEY=VALUE,taint=KEY=VALUE:EFFECT; may be repeated
    #[arg(long = "pool", value_name = "SETTINGS")]
    pub pools: Vec<String>,
    /// How long the create may take in all, such as 15m
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<String>,
}

#[derive(Args)]
pub struct Kubeconfig {
    pub name: String,
    /// Print the path of the cluster's own file instead
    #[arg(long)]
    pub path: bool,
    /// Write a copy that only you can read
    #[arg(long, value_name = "FILE", conflicts_with = "path")]
    pub save: Option<std::path::PathBuf>,
}

#[derive(Args)]
pub struct Delete {
    pub name: String,
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Succeed if there is no such cluster
    #[arg(long)]
    pub ignore_missing: bool,
    /// If its engine does not answer, drop the record and the keys anyway
    #[arg(long)]
    pub forget: bool,
}

#[derive(Args)]
pub struct History {
    /// Only this cluster's
    pub name: Option<String>,
    /// Only those that mention all of these words
    #[arg(long, value_name = "WORDS", default_value = "", hide_default_value = true)]
    pub search: String,
    /// How many to list
    #[arg(long, default_value_t = 100)]
    pub limit: u32,
    /// Show one operation, with its steps and logs
    #[arg(long, conflicts_with_all = ["name", "search", "limit"])]
    pub id: Option<u32>,
}

#[derive(Subcommand)]
pub enum TemplateCommand {
    /// List the templates
    List,
    /// Save a spec as a template
    Save {
        name: String,
        #[command(flatten)]
        spec: SpecFlags,
        /// Overwrite a template of that name
        #[arg(long)]
        replace: bool,
    },
    /// Delete a template
    Delete { name: String },
}

#[derive(Args)]
pub struct Doctor {
    /// Check for a cluster of this many nodes
    #[arg(long, default_value_t = skerry_core::diagnosis::Demand::TYPICAL.new_nodes)]
    pub nodes: u32,
    /// Check for this release
    #[arg(long)]
    pub release: Option<String>,
}
