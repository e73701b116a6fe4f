//! The part of an HTTP client that each service supplies.

use std::time::Duration;

use async_trait::async_trait;
use skerry_core::Result;
use skerry_core::error::ValueError;

use super::message::Response;

/// Tells a [`Client`](crate::Client) how one service's API takes credentials and reports failures.
#[async_trait]
pub trait ApiAdapter: Send + Sync {
    /// Returns the headers that carry the credentials. If the last ones were refused, it returns fresh ones where
    /// there can be any.
    async fn credentials(&self, were_refused: bool) -> Result<Vec<(&'static str, String)>>;

    /// Returns the service's own reason for a failure, which may be empty, and what to do about it.
    fn explain(&self, response: &Response) -> ValueError;

    /// Returns whether the failure only says that other work has to end first.
    fn is_busy(&self, _: &Response) -> bool {
        false
    }

    /// Returns whether a 404 says that the very thing that was asked for does not exist.
    fn is_absent(&self, _: &Response) -> bool {
        true
    }

    /// Returns how long the service wants no further request, apart from what `Retry-After` says.
    fn quota_pause(&self, _: &Response) -> Option<Duration> {
        None
    }
}
