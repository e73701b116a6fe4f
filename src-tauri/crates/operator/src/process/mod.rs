//! The operator's process: it waits for the Lease, and runs the controllers of each namespace while it holds that.

mod election;
mod endpoints;
mod settings;
mod throttle;
mod workers;

use std::net::SocketAddr;
use std::sync::Arc;

use kube::{Client, Config};
use skerry_core::provider::Provider;
use skerry_core::{Code, Error, Result};
use skerry_crds::settings::HubSettings;
use skerry_pods::PodsProvider;

use self::election::Election;
pub use self::settings::read_settings;
use self::workers::Workers;
use crate::metrics::Metrics;

/// What one replica of the operator is started with.
pub struct Options {
    /// What the chart has set.
    pub settings: HubSettings,
    /// Where `/healthz`, `/readyz` and `/metrics` are served.
    pub listen: SocketAddr,
    /// The replica's name in the Lease. A process that is restarted under the same name goes on at once.
    pub identity: String,
}

/// Returns an identity that no other replica has.
pub fn new_identity() -> String {
    format!("operator-{:016x}", fastrand::u64(..))
}

/// Returns the provider that runs nodes as pods, which is what [`run`] gets on a real hub.
pub fn real_pods(client: Client, namespace: &str, settings: Arc<HubSettings>) -> Arc<dyn Provider> {
    Arc::new(PodsProvider::new(client, namespace, settings))
}

/// Is a replica of the operator until `stop` completes. The hub is that of `KUBECONFIG`, or else the pod's own.
///
/// It fails when it has lost the Lease, by which time nothing of its work is running any more.
pub async fn run(
    options: Options,
    pods: impl Fn(Client, &str, Arc<HubSettings>) -> Arc<dyn Provider> + Send + 'static,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let Options { settings, listen, identity } = options;
    settings::check(&settings)?;
    let config = Config::infer().await.map_err(no_hub)?;
    let client = Client::try_from(config.clone()).map_err(no_hub)?;
    let metrics = Arc::new(Metrics::default());
    let election = Election::new(client, &settings.operator_namespace, identity);
    let _server = endpoints::serve(listen, metrics.clone(), election.readiness()).await?;

    let mut stop = std::pin::pin!(stop);
    let mut term = tokio::select! {
        term = election.win() => term,
        () = &mut stop => return Ok(()),
    };
    tracing::info!("leading, and serving the namespaces {}", settings.namespaces.join(", "));
    metrics.set_leader(true);
    let mut workers = Workers::start(config, Arc::new(settings), metrics.clone(), pods)?;
    let outcome = tokio::select! {
        error = term.keep() => Err(error),
        error = workers.failure() => Err(error),
        () = &mut stop => Ok(()),
    };
    // The next leader begins as soon as the Lease is free, so all work has to have ended before.
    workers.stop().await;
    metrics.set_leader(false);
    term.resign().await;
    outcome
}

fn no_hub(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::EngineUnavailable, format!("The operator has no way to its hub: {cause}."))
        .remedy("Install it with the chart skerry-operator, or set KUBECONFIG.")
}
