//! Puts the page, the commands and their guards together on a port of loopback.

use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::middleware;
use axum::serve::ListenerExt;
use skerry_api::Api;
use skerry_core::error::LogError;
use skerry_core::{Code, Error, Result};
use skerry_engine::Engine;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::downloads::{self, Downloads};
use crate::host::{self, BrowserHost};
use crate::page::{self, PageFiles};
use crate::secrets::Secrets;
use crate::{calls, guards};

/// A running server. Like the app, it is the keeper for as long as it runs.
pub struct Server {
    api: Api,
    address: String,
    downloads: Downloads,
    tasks: JoinSet<()>,
}

impl Server {
    /// Listens on the port, or on a free one. If the engine could not be opened, the page says why.
    pub async fn start(engine: Result<Engine>, files: PageFiles, port: Option<u16>) -> Result<Self> {
        let port = port.unwrap_or(0);
        let cannot_listen = |error| {
            Error::new(Code::Blocked, format!("Could not listen on port {port} of 127.0.0.1: {error}."))
                .remedy("Choose another with --port, or leave that out to get a free one.")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(cannot_listen)?;
        let secrets = Arc::new(Secrets::generate()?);
        let address =
            format!("http://{}/?token={}", listener.local_addr().map_err(cannot_listen)?, secrets.token);

        let host = Arc::new(BrowserHost::new());
        let api = Api::new(engine, host.clone());
        let downloads = Downloads::default();
        let router = calls::routes(api.clone(), downloads.clone())
            .merge(host::routes(host))
            .route_layer(middleware::from_fn_with_state(secrets.clone(), guards::signed_in))
            .merge(downloads::routes(downloads.clone(), secrets.clone()))
            .merge(page::routes(files, secrets))
            .layer(middleware::from_fn(guards::same_origin));
        // Events are small, and would otherwise wait for the browser to acknowledge the one before.
        let listener = listener.tap_io(|stream| {
            stream.set_nodelay(true).or_debug("turning off Nagle's algorithm");
        });

        let mut tasks = JoinSet::new();
        tasks.spawn(api.clone().run_background_tasks());
        tasks.spawn(async move {
            axum::serve(listener, router).await.or_log("serving the page");
        });
        Ok(Self { api, address, downloads, tasks })
    }

    /// Returns the address to open, which holds the token.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Returns the clusters that would be left half done if the process ended now.
    pub fn busy_clusters(&self) -> Vec<String> {
        self.api.busy_clusters()
    }

    /// Cancels the work on those clusters, and waits until it has ended.
    pub async fn cancel_work(&self) {
        self.api.cancel_work().await;
    }

    /// Stops listening, and leaves a detached keeper behind if there is work for one.
    pub fn stop(mut self) {
        self.tasks.abort_all();
        self.downloads.clear();
        self.api.before_exit();
    }
}
