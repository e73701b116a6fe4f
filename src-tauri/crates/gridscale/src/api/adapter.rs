//! Tells the shared HTTP client how gridscale takes credentials, reports failures and limits requests.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use skerry_cloud::account::Account;
use skerry_cloud::{ApiAdapter, Response};
use skerry_core::Result;
use skerry_core::error::ValueError;

use super::errors::reason;

/// gridscale counts requests in windows of this length, so no reset is further away.
const RATE_WINDOW: Duration = Duration::from_secs(60);
/// A server's clock that is within this many seconds of this computer's counts as agreeing with it.
const CLOCK_TOLERANCE_SECONDS: i64 = 2;

/// Returns the account's API token, which is empty if it has none.
pub async fn token(account: &Account) -> Result<&str> {
    match &account.secret {
        Some(secret) => secret.reveal().await,
        None => Ok(""),
    }
}

/// The adapter for one gridscale account.
pub struct GridscaleAdapter {
    pub account: Arc<Account>,
}

#[async_trait]
impl ApiAdapter for GridscaleAdapter {
    async fn credentials(&self, _: bool) -> Result<Vec<(&'static str, String)>> {
        let user = self.account.setting("userId").unwrap_or_default();
        Ok(vec![("x-auth-userid", user.into()), ("x-auth-token", token(&self.account).await?.into())])
    }

    fn explain(&self, response: &Response) -> ValueError {
        let message = ["description", "message", "title"]
            .iter()
            .find_map(|key| response.body[key].as_str().filter(|text| !text.is_empty()));
        let remedy = match response.status {
            401 => self.account.credentials_remedy(),
            402 => "Add a payment method in gridscale's panel.".into(),
            403 => "Check that the token may write to this project.".into(),
            404 => "Check the connection's address.".into(),
            416 => {
                "The account has reached a limit. Free some resources, or ask gridscale to raise it.".into()
            }
            _ => "Change the spec accordingly, or try again.".into(),
        };
        ValueError::new(reason(message.unwrap_or_default()), remedy)
    }

    fn is_busy(&self, response: &Response) -> bool {
        response.status == 424
    }

    /// Waits for the rate limit's reset. That is a time in milliseconds, by a clock that need not agree with this computer's.
    fn quota_pause(&self, response: &Response) -> Option<Duration> {
        if response.status != 429 && response.header("ratelimit-remaining") != Some("0") {
            return None;
        }
        let reset: i64 = response.header("ratelimit-reset")?.trim().parse().ok()?;
        let own_clock = jiff::Timestamp::now();
        let dated = response.header("date").and_then(|date| jiff::fmt::rfc2822::parse(date).ok());
        let skewed = dated
            .map(|date| date.timestamp())
            .filter(|time| (time.as_second() - own_clock.as_second()).abs() > CLOCK_TOLERANCE_SECONDS);
        let left = reset.saturating_sub(skewed.unwrap_or(own_clock).as_millisecond());
        Some(Duration::from_millis(left.try_into().ok()?).min(RATE_WINDOW))
    }
}
