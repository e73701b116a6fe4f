//! Decides when a request is sent again, and turns failed responses into errors.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde_json::Value;
use skerry_core::error::ValueError;
use skerry_core::{Code, Error, Result};
use tokio::time::{Instant, sleep, sleep_until};
use url::Url;

use super::adapter::ApiAdapter;
use super::address::Address;
use super::message::{Method, Request, Response};
use super::redact::one_sentence;
use super::transport::{READ_TIMEOUT, SendError, Transport};
use crate::backoff::{MAX_RETRIES, RequestBackoff};

/// A service that asks for a longer delay than this gets none, and its response counts as a failure.
const MAX_THROTTLE_DELAY: Duration = Duration::from_secs(120);
/// How often a request is sent again after a 429.
const MAX_THROTTLES: u32 = 10;
const MAX_PAGES: usize = 200;

/// The HTTP client of one service.
pub struct Client {
    /// The only origin to which the client sends requests, and so credentials.
    pub address: Address,
    pub(crate) adapter: Box<dyn ApiAdapter>,
    transport: Transport,
    /// The time before which the service's rate limit allows no request.
    not_before: Mutex<Instant>,
}

impl Client {
    /// Returns a client without touching the network. `title` is the service's name in messages.
    pub fn new(title: &'static str, address: Address, adapter: impl ApiAdapter + 'static) -> Self {
        Self {
            address,
            adapter: Box::new(adapter),
            transport: Transport::new(title),
            not_before: Mutex::new(Instant::now()),
        }
    }

    /// Sends a request that does no harm if it arrives twice, and repeats it after a transient failure. A 404 is
    /// returned like a success.
    pub async fn send_idempotent(&self, request: &Request) -> Result<Response> {
        self.send_expecting(request, &[404]).await
    }

    /// Sends as [`Self::send_idempotent`] does, but returns each of the `expected` statuses like a success.
    pub(crate) async fn send_expecting(&self, request: &Request, expected: &[u16]) -> Result<Response> {
        let started = Instant::now();
        let mut retries = RequestBackoff::for_retries();
        loop {
            let (error, retry_after) = match self.send_at_most_once(request, retries.count()).await {
                Ok(response) if response.is_success() || expected.contains(&response.status) => {
                    return Ok(response);
                }
                Ok(response) if response.is_transient() => {
                    (self.status_error(&response), response.retry_after())
                }
                Ok(response) => return Err(self.status_error(&response)),
                Err(SendError { error, may_have_arrived: true }) => (error, None),
                Err(unsent) => return Err(unsent.error),
            };
            let delay = retries.next_delay(retry_after);
            if retries.count() > MAX_RETRIES || started.elapsed() > READ_TIMEOUT || delay > MAX_THROTTLE_DELAY
            {
                return Err(error);
            }
            sleep(delay).await;
        }
    }

    /// Returns the JSON object at that address, or `None` if the service has no such thing.
    pub async fn find(&self, url: Url) -> Result<Option<Value>> {
        let response = self.send_idempotent(&Request::new(Method::GET, url)).await?;
        // A proxy's error page is no proof that a cluster is gone.
        let is_html =
            response.header("content-type").is_some_and(|content_type| content_type.contains("html"));
        if response.status == 404 && self.adapter.is_absent(&response) && !is_html {
            return Ok(None);
        }
        self.json_object(response).map(Some)
    }

    /// Sends a request that does no harm if it arrives twice, and returns the JSON object of its response.
    pub async fn fetch(&self, request: &Request) -> Result<Value> {
        self.json_object(self.send_idempotent(request).await?)
    }

    /// Returns the JSON object at that address, or `None` if the credentials are good but lack the right to read it.
    pub async fn fetch_if_allowed(&self, url: Url) -> Result<Option<Value>> {
        let response = self.send_expecting(&Request::new(Method::GET, url), &[403]).await?;
        if response.status == 403 {
            return Ok(None);
        }
        self.json_object(response).map(Some)
    }

    /// Returns every page of a list. `next` finds the link to the next page in each.
    pub async fn pages(&self, first: Url, next: fn(&Value) -> Option<&str>) -> Result<Vec<Value>> {
        let mut pages = Vec::new();
        let mut urls = vec![first];
        while let Some(url) = urls.get(pages.len()) {
            let page = self.fetch(&Request::new(Method::GET, url.clone())).await?;
            if let Some(link) = next(&page).filter(|link| !link.is_empty()) {
                let url = self.address.resolve_link(link)?;
                if urls.contains(&url) || urls.len() == MAX_PAGES {
                    return Err(self.unexpected_response("a list that does not end"));
                }
                urls.push(url);
            }
            pages.push(page);
        }
        Ok(pages)
    }

    fn json_object(&self, response: Response) -> Result<Value> {
        if !response.is_success() {
            return Err(self.status_error(&response));
        }
        if !response.body.is_object() {
            return Err(self.unexpected_response("something other than JSON"));
        }
        Ok(response.body)
    }

    /// Returns the error for a response that the service's API would not give. `what` follows “answered with”.
    pub fn unexpected_response(&self, what: &str) -> Error {
        self.transport.unexpected_response(&self.address, what)
    }

    /// Returns the error for a response whose status is a failure, with the service's own reason.
    pub fn status_error(&self, response: &Response) -> Error {
        let status = response.status;
        let (code, verb) = match status {
            300..=399 => return self.redirect_error(response),
            401 => (Code::Denied, "does not accept the credentials"),
            403 => (Code::Denied, "does not allow that"),
            429 => (Code::EngineUnavailable, "is limiting requests"),
            408 | 500.. => (Code::EngineUnavailable, "has a fault"),
            _ => (Code::Provider, "refused that"),
        };
        let ValueError { message, remedy } = self.adapter.explain(response);
        let reason = one_sentence(&message);
        let ending = if reason.is_empty() { ".".into() } else { format!(": {reason}") };
        let remedy = if code == Code::EngineUnavailable { "Try again in a while.".into() } else { remedy };
        Error::new(code, format!("{} {verb} (HTTP {status}){ending}", self.transport.title)).remedy(remedy)
    }

    /// Returns the error for a redirect that was not followed: it leads to another host, or is one too many.
    fn redirect_error(&self, response: &Response) -> Error {
        match self.address.resolve_link(response.header("location").unwrap_or_default()) {
            Ok(_) => self.unexpected_response("endless redirects"),
            Err(other_host) => other_host,
        }
    }

    /// Sends the request, and repeats it only where it is certain to have had no effect: after a failure to connect,
    /// a 429, or a 401 for which there are fresh credentials.
    ///
    /// `retries` is for the log, and counts how often the caller has sent the request before.
    pub(crate) async fn send_at_most_once(
        &self,
        request: &Request,
        mut retries: u32,
    ) -> Result<Response, SendError> {
        let mut credentials = self.adapter.credentials(false).await?;
        let mut throttles = RequestBackoff::for_retries();
        let mut has_refreshed = false;
        loop {
            let not_before = *self.not_before.lock().unwrap_or_else(PoisonError::into_inner);
            sleep_until(not_before).await;
            let response = match self.transport.send(&self.address, request, &credentials, retries).await {
                Err(unsent) if !unsent.may_have_arrived => {
                    RequestBackoff::for_retries().wait(None).await;
                    retries += 1;
                    self.transport.send(&self.address, request, &credentials, retries).await?
                }
                result => result?,
            };
            let quota_delay = self.adapter.quota_pause(&response).unwrap_or_default().min(MAX_THROTTLE_DELAY);
            *self.not_before.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now() + quota_delay;
            match response.status {
                429 if throttles.count() < MAX_THROTTLES
                    && response.retry_after() <= Some(MAX_THROTTLE_DELAY) =>
                {
                    throttles.wait(response.retry_after()).await;
                }
                401 if !has_refreshed => {
                    has_refreshed = true;
                    let fresh = self.adapter.credentials(true).await?;
                    if fresh == credentials {
                        return Ok(response);
                    }
                    credentials = fresh;
                }
                _ => return Ok(response),
            }
            retries += 1;
        }
    }
}
