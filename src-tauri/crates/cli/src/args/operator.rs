//! The arguments of `skerry operator`.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;

/// The arguments of `skerry operator`.
#[derive(Args)]
pub struct OperatorArgs {
    /// The hub's settings, as the chart writes them
    #[arg(long, value_name = "FILE")]
    pub settings: PathBuf,
    /// Where /healthz, /readyz and /metrics are served
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,
    /// This replica's name in the Lease, which no other may have [default: a new one]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub identity: Option<String>,
}
