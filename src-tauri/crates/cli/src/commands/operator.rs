//! `operator`: is one replica of a hub's operator. The hub is its store, so it opens no home.

use skerry_core::Result;
use skerry_operator::process::{self, Options};

use crate::args::operator::OperatorArgs;
use crate::platform::Signals;

/// Runs until a signal arrives, or the Lease is lost.
pub async fn run(arguments: OperatorArgs) -> Result<()> {
    let mut signals = Signals::catch();
    let options = Options {
        settings: process::read_settings(&arguments.settings)?,
        listen: arguments.listen,
        identity: arguments.identity.unwrap_or_else(process::new_identity),
    };
    let stop = async {
        signals.next().await;
    };
    Box::pin(process::run(options, process::real_pods, stop)).await
}
