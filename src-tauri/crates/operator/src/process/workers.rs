//! Runs the controllers on a runtime of their own.
//!
//! Ending that runtime ends every task that they have spawned, and kills the programs that those run. And however busy
//! they are, they cannot hold up the renewal of the Lease or a probe.

use std::sync::Arc;
use std::time::Duration;

use kube::{Client, Config};
use skerry_core::error::LogError;
use skerry_core::provider::Provider;
use skerry_core::{Code, Error, Result};
use skerry_crds::settings::HubSettings;
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::context::Context;
use crate::metrics::Metrics;
use crate::run_controllers;

/// How long a task that computes or blocks is waited for. Twice this is less than the time by which a replica
/// that cannot renew the Lease is ahead of the next leader.
const STOP_TIMEOUT: Duration = Duration::from_secs(2);

/// The controllers of all namespaces.
pub struct Workers {
    /// It is only absent while it is being stopped.
    runtime: Option<Runtime>,
    namespaces: JoinSet<()>,
    folder: TempDir,
}

impl Workers {
    /// Starts the controllers of each namespace.
    pub fn start(
        config: Config,
        settings: Arc<HubSettings>,
        metrics: Arc<Metrics>,
        pods: impl Fn(Client, &str, Arc<HubSettings>) -> Arc<dyn Provider>,
    ) -> Result<Self> {
        let folder = TempDir::with_prefix("skerry-operator-")
            .map_err(|error| Error::file("create a folder in", &std::env::temp_dir(), error))?;
        let runtime = Runtime::new().map_err(|error| {
            Error::new(Code::HostUnfit, format!("The operator could not start its threads: {error}."))
        })?;
        let handle = runtime.handle().clone();
        let mut workers = Self { runtime: Some(runtime), namespaces: JoinSet::new(), folder };

        // The client's own tasks belong to that runtime too, so no request that it has queued outlives it.
        let _entered = handle.enter();
        let client = super::throttle::throttled(Client::try_from(config).map_err(super::no_hub)?);
        for namespace in &settings.namespaces {
            let folder = workers.folder.path().join(namespace);
            skerry_files::create_private_folder(&folder)?;
            workers.namespaces.spawn(run_controllers(Arc::new(Context {
                client: client.clone(),
                namespace: namespace.clone(),
                settings: settings.clone(),
                pods: pods(client.clone(), namespace, settings.clone()),
                folder,
                metrics: metrics.clone(),
            })));
        }
        Ok(workers)
    }

    /// Waits until the controllers of a namespace end, which they only do by a panic.
    pub async fn failure(&mut self) -> Error {
        self.namespaces.join_next().await;
        Error::new(Code::Unknown, "The controllers of a namespace have ended.")
            .remedy("Start the operator again, as Kubernetes does, and report the lines above as a bug.")
    }

    /// Ends all work where it stands. The statuses and Secrets hold what the next leader needs.
    pub async fn stop(mut self) {
        // A controller panics if its tasks are ended under it, so it goes first.
        timeout(STOP_TIMEOUT, self.namespaces.shutdown()).await.or_log("ending the controllers");
        let Some(runtime) = self.runtime.take() else { return };
        let stopping = tokio::task::spawn_blocking(move || runtime.shutdown_timeout(STOP_TIMEOUT));
        stopping.await.or_log("stopping the controllers");
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        // A runtime that is simply dropped would wait, which no task may do.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
