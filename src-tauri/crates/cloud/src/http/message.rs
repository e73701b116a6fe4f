//! Requests and responses, as plain values that can be compared and sent again.

use std::time::Duration;

pub use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::Value;
use url::Url;

/// The body of a request.
#[derive(Clone, PartialEq)]
pub enum Body {
    /// The value is sent as `application/json`.
    Json(Value),
    /// The pairs are sent as `application/x-www-form-urlencoded`.
    Form(Vec<(&'static str, String)>),
}

/// An HTTP request without its credentials. It is not `Debug`, since a body may hold a secret.
#[derive(Clone)]
pub struct Request {
    /// The HTTP method.
    pub method: Method,
    /// The address, which must be on the client's own origin.
    pub url: Url,
    /// The body, if the request has one.
    pub body: Option<Body>,
    /// The name and value of an `If-Match` or `If-None-Match` header.
    pub condition: Option<(&'static str, String)>,
}

impl Request {
    /// Returns a request without a body or a condition.
    pub fn new(method: Method, url: Url) -> Self {
        Self { method, url, body: None, condition: None }
    }

    /// Gives the request a JSON body.
    pub fn with_json(self, body: Value) -> Self {
        Self { body: Some(Body::Json(body)), ..self }
    }

    /// Returns whether both requests ask for the same change, whatever their conditions.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        self.method == other.method && self.url == other.url && self.body == other.body
    }
}

/// An HTTP response, read to its end.
pub struct Response {
    /// The HTTP status code.
    pub status: u16,
    pub(super) headers: HeaderMap,
    /// The body, or null if it is not JSON.
    pub body: Value,
}

impl Response {
    /// Returns the header's value, if it is present and is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Returns the delay that a `Retry-After` header asks for, if it gives one in seconds.
    pub fn retry_after(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.header("retry-after")?.trim().parse().ok()?).ok()
    }

    /// Returns whether the status is in the 200s.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Returns whether the failure may be gone at the next attempt.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self.status, 408 | 409 | 424 | 500 | 502..=504)
    }
}

/// Reads a number that is not negative, whether the service wrote it as an integer, a decimal or a string.
pub fn whole_number(value: &Value) -> Option<u32> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 0.0).then_some(number as u32)
}
