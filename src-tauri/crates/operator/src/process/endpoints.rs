//! What the kubelet's probes and Prometheus ask for.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use skerry_core::error::LogError;
use skerry_core::{Code, Error, Result};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::metrics::Metrics;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Serves until what it returns is dropped.
pub async fn serve(
    address: SocketAddr,
    metrics: Arc<Metrics>,
    is_ready: Arc<AtomicBool>,
) -> Result<JoinSet<()>> {
    let cannot_listen = |error| {
        Error::new(Code::Blocked, format!("Could not listen on {address}: {error}."))
            .remedy("Choose another address with --listen.")
    };
    let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
    tracing::info!("serving probes and metrics on {}", listener.local_addr().map_err(cannot_listen)?);

    let readiness = move || async move {
        if is_ready.load(Ordering::Relaxed) {
            (StatusCode::OK, "ok\n")
        } else {
            (StatusCode::SERVICE_UNAVAILABLE, "The Lease cannot be had. The log says why.\n")
        }
    };
    let scrape = move || async move {
        let text = metrics.encode().map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
        text.map(|text| ([(CONTENT_TYPE, OPEN_METRICS)], text))
    };
    let router = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(scrape));
    let mut server = JoinSet::new();
    server.spawn(async move {
        axum::serve(listener, router).await.or_log("serving probes and metrics");
    });
    Ok(server)
}
