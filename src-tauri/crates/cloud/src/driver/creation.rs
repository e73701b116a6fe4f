//! Creates and deletes a cluster so that nobody pays for two, or for one that they cannot see.

use std::time::Duration;

use skerry_core::{Code, Error, Result};
use tokio::time::Instant;

use super::journal::Journal;
use super::lookup::Lookup;
use super::reconciler::Reconciler;
use crate::backoff::{MAX_RETRIES, RequestBackoff};
use crate::http::{Response, WRITE_TIMEOUT};
use crate::service::ManagedService;

/// How long a cluster may take to show up after a create request whose response was lost.
const LOST_WINDOW: Duration = Duration::from_secs(30);
/// How long a cluster may take to show up after the service itself has answered that the create failed.
const FAILED_WINDOW: Duration = Duration::from_secs(8);

/// What to do after a create request that did not yield a cluster's handle.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Recovery {
    /// The request had no effect, and another would fare no better.
    Fail,
    /// The request had no effect, and is sent again.
    Resend,
    /// The name is taken, perhaps by an earlier request of this create, so one look settles it.
    LookOnce,
    /// The request probably failed. It is sent again unless the cluster shows up soon.
    SearchThenResend,
    /// The request may have arrived, and a second could make a second cluster. It is never sent again.
    SearchThenGiveUp,
}

impl Recovery {
    /// Returns the recovery for a request whose fate is unknown. `is_idempotent` says that the service refuses a
    /// second cluster under the same handle.
    fn after_lost_response(is_idempotent: bool) -> Self {
        if is_idempotent { Self::SearchThenResend } else { Self::SearchThenGiveUp }
    }

    /// Returns how long to look for the cluster, if the request may have made one.
    fn search_window(self) -> Option<Duration> {
        match self {
            Self::Fail | Self::Resend => None,
            Self::LookOnce => Some(Duration::ZERO),
            Self::SearchThenResend => Some(FAILED_WINDOW),
            Self::SearchThenGiveUp => Some(LOST_WINDOW),
        }
    }

    fn may_resend(self) -> bool {
        matches!(self, Self::Resend | Self::SearchThenResend)
    }
}

/// A cluster that a create request has made.
struct Created {
    handle: String,
    /// The response that accepted the request, unless it was lost.
    response: Option<Response>,
}

impl<S: ManagedService> Reconciler<'_, S> {
    /// Creates the cluster, or picks up a create that an earlier process sent.
    pub async fn create(&self) -> Result<()> {
        let Created { handle, response } = match self.find_handle().await? {
            Some(handle) => {
                tracing::info!(cluster = self.target.cluster.name, handle, "resuming an earlier create");
                Created { handle, response: None }
            }
            None if Journal::read(self.target).handle.is_some() => {
                return Err(self.driver.gone_error(self.target));
            }
            None => self.send_create().await?,
        };
        self.driver.save_handle(self.target, &handle).await?;
        if let Some(response) = response {
            self.wait_for_operation(&response).await?;
        }
        self.require_not_failed(&self.wait_until_idle(&handle).await?)?;
        self.remove_duplicates(&handle).await
    }

    /// Deletes the cluster, even one whose create request has had no response yet.
    pub async fn delete(&self) -> Result<()> {
        let Some(handle) = self.find_handle().await? else { return Ok(()) };
        self.remove(&handle).await?;
        self.remove_duplicates(&handle).await
    }

    /// Deletes the target's other clusters. A create that the service reported as failed may have gone through all
    /// the same.
    async fn remove_duplicates(&self, handle: &str) -> Result<()> {
        if !Journal::read(self.target).was_resent {
            return Ok(());
        }
        for remote in self.retry_during_outage(|| self.driver.labelled(self.target)).await? {
            if remote.name == self.target.cluster.name && !remote.handle.eq_ignore_ascii_case(handle) {
                tracing::warn!(cluster = remote.name, handle = remote.handle, "deleting a duplicate cluster");
                self.remove(&remote.handle).await?;
            }
        }
        Ok(())
    }

    /// Returns the cluster's handle if it exists, and waits for it while a create request may still take effect.
    async fn find_handle(&self) -> Result<Option<String>> {
        let unanswered_until = Journal::read(self.target).unanswered_until;
        match self.driver.look_up(self.target).await? {
            Lookup::Found(remote) => Ok(Some(remote.handle)),
            Lookup::Hidden(reason) => Err(self.driver.hidden_error(self.target, reason)),
            Lookup::Absent => {
                let Some(until) = unanswered_until else { return Ok(None) };
                let left = Duration::from_secs((until - now()).try_into().unwrap_or(0));
                self.search(left.min(WRITE_TIMEOUT + LOST_WINDOW)).await
            }
        }
    }

    /// Looks for a cluster with the target's id, at least once and for up to `window`.
    async fn search(&self, window: Duration) -> Result<Option<String>> {
        let started = Instant::now();
        let mut backoff = Self::poll_backoff();
        loop {
            self.report("looking whether the create arrived");
            let found = self.retry_during_outage(|| self.driver.labelled(self.target)).await?.pop();
            if found.is_some() || started.elapsed() >= window {
                return Ok(found.map(|remote| remote.handle));
            }
            backoff.wait(None).await;
        }
    }

    /// Writes into the journal how much longer a create request may take effect, if it may at all.
    async fn record_unanswered(&self, left: Option<Duration>, was_resent: bool) -> Result<()> {
        let unanswered_until = left.map(|left| now() + left.as_secs().cast_signed());
        let credentials_digest = self.driver.service.credentials_digest().await?;
        Journal { handle: None, unanswered_until, was_resent, credentials_digest }.save(self.target)?;
        match self.progress {
            Some(progress) => progress.persist_files().await,
            None => Ok(()),
        }
    }

    /// Sends the create request, and repeats it only where that cannot make a second cluster unnoticed.
    async fn send_create(&self) -> Result<Created> {
        let service = &self.driver.service;
        let client = service.client();
        let cluster = &self.target.cluster;
        let labels = cluster.labels.clone().into_iter().chain(self.driver.own_labels(self.target)).collect();
        let request = service.creation(cluster, &labels).await?;
        let if_lost = Recovery::after_lost_response(service.handle_for(cluster).is_some());
        let was_sent_earlier = Journal::read(self.target).unanswered_until.is_some();
        let mut retries = RequestBackoff::for_retries();
        loop {
            let is_first_attempt = retries.count() == 0;
            let is_resent = !is_first_attempt || was_sent_earlier;
            self.record_unanswered(Some(WRITE_TIMEOUT + LOST_WINDOW), is_resent).await?;
            let result = client.send_at_most_once(&request, retries.count()).await;
            let retry_after = result.as_ref().ok().and_then(Response::retry_after);
            let (error, recovery) = match result {
                Ok(response) if response.is_success() => match service.created_handle(cluster, &response) {
                    Some(handle) => return Ok(Created { handle, response: Some(response) }),
                    None => (client.unexpected_response("no id"), Recovery::SearchThenGiveUp),
                },
                Ok(response) => match response.status {
                    500 | 503 => (client.status_error(&response), Recovery::SearchThenResend),
                    408 | 501.. => (client.status_error(&response), if_lost),
                    412 if is_first_attempt => (self.driver.name_taken_error(&cluster.name), Recovery::Fail),
                    412 => (self.driver.name_taken_error(&cluster.name), Recovery::LookOnce),
                    _ if response.is_transient() => (client.status_error(&response), Recovery::Resend),
                    _ => (client.status_error(&response), Recovery::Fail),
                },
                Err(lost) if lost.may_have_arrived => (lost.error, if_lost),
                Err(unsent) => (unsent.error, Recovery::Fail),
            };
            tracing::warn!(cluster = cluster.name, %error, ?recovery, "a create request did not succeed");
            if let Some(window) = recovery.search_window()
                && let Some(handle) = self.search(window).await?
            {
                return Ok(Created { handle, response: None });
            }
            if recovery == Recovery::SearchThenGiveUp {
                self.record_unanswered(Some(Duration::ZERO), is_resent).await?;
                return Err(unconfirmed_error(&cluster.name, &error));
            }
            self.record_unanswered(None, is_resent).await?;
            if !recovery.may_resend() || retries.count() >= MAX_RETRIES {
                return Err(error);
            }
            retries.wait(retry_after).await;
        }
    }
}

fn unconfirmed_error(cluster: &str, cause: &Error) -> Error {
    let message = format!("It is not known whether the create arrived. {}", cause.message);
    Error::new(Code::Unconfirmed, message).remedy(format!(
        "It was not sent again. `skerry resume {cluster}` looks for the cluster, and creates it only if it is not there."
    ))
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
