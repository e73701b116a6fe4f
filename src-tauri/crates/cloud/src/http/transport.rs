//! Sends one request once, and tells whether a request without a response may have arrived.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use skerry_core::{Code, Error, Result};

use super::address::Address;
use super::message::{Body, Method, Request, Response};
use super::redact::{one_sentence, without_secrets};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a GET may take.
pub const READ_TIMEOUT: Duration = Duration::from_secs(20);
/// How long any other request may take.
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 3;
const MAX_RESPONSE_BYTES: usize = 64 << 20;

/// The failure of a request that got no response.
pub struct SendError {
    pub error: Error,
    /// Whether the service may have received the request, and so may act on it.
    pub may_have_arrived: bool,
}

impl From<Error> for SendError {
    fn from(error: Error) -> Self {
        Self { error, may_have_arrived: false }
    }
}

/// The connection to one service.
pub struct Transport {
    /// The service's name in messages.
    pub title: &'static str,
    /// It is built at the first request, since that reads the system's certificates.
    http: OnceLock<Result<reqwest::Client>>,
}

impl Transport {
    pub fn new(title: &'static str) -> Self {
        Self { title, http: OnceLock::new() }
    }

    /// Sends the request and logs it. `retries` counts how often it has been sent before.
    ///
    /// The log gets the path alone, since a query, a header or a body may hold a secret.
    pub async fn send(
        &self,
        address: &Address,
        request: &Request,
        credentials: &[(&'static str, String)],
        retries: u32,
    ) -> Result<Response, SendError> {
        let started = Instant::now();
        let result = self.round_trip(address, request, credentials).await;
        tracing::debug!(
            service = self.title,
            method = %request.method,
            path = request.url.path(),
            status = result.as_ref().ok().map(|response| response.status),
            may_have_arrived = result.as_ref().err().map(|failure| failure.may_have_arrived),
            duration_ms = started.elapsed().as_millis(),
            retries,
            "request"
        );
        result
    }

    async fn round_trip(
        &self,
        address: &Address,
        request: &Request,
        credentials: &[(&'static str, String)],
    ) -> Result<Response, SendError> {
        let builder = self.build_request(address, request, credentials)?;
        let mut response = builder.send().await.map_err(|error| self.no_response(address, &error))?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.no_response(address, &error))? {
            if bytes.len() + chunk.len() > MAX_RESPONSE_BYTES {
                let error = self.unexpected_response(address, "more than 64 MiB");
                return Err(SendError { error, may_have_arrived: true });
            }
            bytes.extend(chunk);
        }
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        if !response.status().is_success() {
            text = without_secrets(text, request, credentials);
        }
        let body = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        Ok(Response { status: response.status().as_u16(), headers: response.headers().clone(), body })
    }

    fn build_request(
        &self,
        address: &Address,
        request: &Request,
        credentials: &[(&'static str, String)],
    ) -> Result<reqwest::RequestBuilder> {
        let url = address.resolve_link(request.url.as_str())?;
        let timeout = if request.method == Method::GET { READ_TIMEOUT } else { WRITE_TIMEOUT };
        let http = self.http.get_or_init(|| build_client(address)).as_ref().map_err(Clone::clone)?;
        let mut builder = http.request(request.method.clone(), url).timeout(timeout);
        for (name, value) in credentials.iter().chain(&request.condition) {
            let mut value = HeaderValue::from_str(value).map_err(|_| {
                Error::new(Code::Denied, "The credentials hold a line break or another control character.")
                    .remedy("Copy them again.")
            })?;
            value.set_sensitive(true);
            builder = builder.header(*name, value);
        }
        Ok(match &request.body {
            Some(Body::Json(body)) => builder.header(CONTENT_TYPE, "application/json").body(body.to_string()),
            Some(Body::Form(pairs)) => builder
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()),
            None if request.method == Method::POST => builder.header(CONTENT_LENGTH, 0),
            None => builder,
        })
    }

    /// Returns the error for a response that the service's API would not give. `what` follows “answered with”.
    pub fn unexpected_response(&self, address: &Address, what: &str) -> Error {
        Error::new(Code::Provider, format!("{} answered with {what}.", self.title))
            .remedy(format!("Check that {address} is the right address, and any proxy."))
    }

    fn no_response(&self, address: &Address, error: &reqwest::Error) -> SendError {
        let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
        let cause = match causes.skip(1).last() {
            Some(cause) if !error.is_timeout() => one_sentence(&cause.to_string()),
            _ => "it took too long.".into(),
        };
        let message = format!("{} does not answer at {address}: {cause}", self.title);
        SendError {
            error: Error::new(Code::EngineUnavailable, message)
                .remedy("Check the network, and the connection's address."),
            may_have_arrived: !error.is_connect(),
        }
    }
}

fn build_client(address: &Address) -> Result<reqwest::Client> {
    #[allow(
        deprecated,
        reason = "kube uses ring too, and a second library would need a C toolchain of its own"
    )]
    if rustls::crypto::ring::default_provider().install_default().is_err() {
        tracing::trace!("the process has its TLS provider already");
    }
    let origin = address.clone();
    let redirects = reqwest::redirect::Policy::custom(move |attempt| {
        let is_safe = origin.is_same_origin(attempt.url()) && attempt.previous().len() <= MAX_REDIRECTS;
        if is_safe { attempt.follow() } else { attempt.stop() }
    });
    // No connection is kept: on one that the other side has closed, a request would look lost though it never left.
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("skerry/", env!("CARGO_PKG_VERSION")))
        .redirect(redirects)
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_max_idle_per_host(0);
    if address.is_loopback() {
        builder = builder.no_proxy();
    }
    builder.build().map_err(|error| {
        Error::new(Code::HostUnfit, format!("HTTPS cannot be set up: {error}."))
            .remedy("Install this system's CA certificates.")
    })
}
