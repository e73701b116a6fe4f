//! The command line, as clap reads it.
//!
//! The doc comments of commands, arguments and values here are the text of `--help`.

pub mod cluster;
pub mod command;
pub mod help;
pub mod host;
pub mod operator;
mod pool_flag;
pub mod prune;
pub mod ready_pools;
pub mod serve;
pub mod shared;
pub mod snapshots;
pub mod spec_flags;
mod subject;
pub mod workloads;
