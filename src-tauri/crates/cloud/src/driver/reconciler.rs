//! Sends changes to a service, and waits for it to finish them. The caller sets the deadline.

use std::time::Duration;

use skerry_core::error::LogError;
use skerry_core::provider::{Progress, ServiceState, Target};
use skerry_core::{Code, Error, Result};
use tokio::time::Instant;

use super::Driver;
use crate::backoff::{MAX_RETRIES, RequestBackoff};
use crate::http::{Method, Request, Response, one_sentence, without_secrets};
use crate::service::{DesiredState, ManagedService, OperationState, RemoteCluster};

/// The longest delay for a service that is busy. AKS refills its bucket of writes once a minute.
const MAX_BUSY_DELAY: Duration = Duration::from_secs(60);
/// How long an accepted change may take to show in the cluster's description.
const PROPAGATION_TIMEOUT: Duration = Duration::from_secs(180);
/// How long the service may be unreachable before a step gives up.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(300);
/// This many rounds are enough for an upgrade of the control plane and of every pool, twice.
const MAX_ROUNDS: usize = 250;
/// How often an operation may be answered with 404. A service may hand one out before it has recorded it.
const MAX_UNKNOWN_OPERATION_POLLS: u32 = 3;

/// Brings one cluster to what a step asks for.
pub struct Reconciler<'a, S> {
    pub driver: &'a Driver<S>,
    pub target: &'a Target,
    pub progress: Option<&'a dyn Progress>,
}

/// The delays for one change, by the reason for which it was turned away.
struct Retries {
    failed: RequestBackoff,
    busy: RequestBackoff,
}

impl Retries {
    fn new() -> Self {
        Self { failed: RequestBackoff::for_retries(), busy: RequestBackoff::for_polling(MAX_BUSY_DELAY) }
    }
}

/// The result of sending a change once.
#[derive(PartialEq)]
enum Attempt {
    /// The service has finished the request's work.
    Done,
    /// The request was turned away, and its delay is over. The caller should look again, and may repeat it.
    Retry,
}

/// A request whose work the service has finished.
struct Completed {
    request: Request,
    at: Instant,
}

impl<S: ManagedService> Reconciler<'_, S> {
    /// Tells the user what the step is waiting for.
    pub fn report(&self, detail: &str) {
        if let Some(progress) = self.progress {
            progress.advance(detail, None);
        }
    }

    /// Returns the delays between looks at this service's work.
    pub fn poll_backoff() -> RequestBackoff {
        RequestBackoff::for_polling(S::LONGEST_PAUSE)
    }

    /// Repeats a read while the service is unreachable, since it goes on with its work while the network is away.
    pub async fn retry_during_outage<T, F: Future<Output = Result<T>>>(
        &self,
        read: impl Fn() -> F,
    ) -> Result<T> {
        let started = Instant::now();
        let mut backoff = Self::poll_backoff();
        loop {
            match read().await {
                Err(error) if error.code == Code::EngineUnavailable && started.elapsed() < OUTAGE_TIMEOUT => {
                    tracing::debug!(cluster = self.target.cluster.name, %error, "waiting out an outage");
                    self.report("no answer; trying again");
                    backoff.wait(None).await;
                }
                result => return result,
            }
        }
    }

    /// Returns the cluster once the service is not working on it.
    pub async fn wait_until_idle(&self, handle: &str) -> Result<RemoteCluster> {
        let mut backoff = Self::poll_backoff();
        loop {
            let found = self.retry_during_outage(|| self.driver.service.get(handle)).await?;
            let remote = found.ok_or_else(|| self.driver.gone_error(self.target))?;
            let ServiceState::Working(description) = &remote.standing.state else { return Ok(remote) };
            self.report(description);
            backoff.wait(None).await;
        }
    }

    /// Fails if the service reports the cluster as failed.
    pub fn require_not_failed(&self, remote: &RemoteCluster) -> Result<()> {
        match &remote.standing.state {
            ServiceState::Failed(description) => {
                Err(self.work_failed(&format!("its state is {description}")))
            }
            _ => Ok(()),
        }
    }

    fn work_failed(&self, reason: &str) -> Error {
        let title = S::TITLE;
        let name = &self.target.cluster.name;
        Error::new(
            Code::Provider,
            format!("{title} could not finish its work on {name}: {}", one_sentence(reason)),
        )
        .remedy(format!("Try again. If it keeps failing, {title}'s own portal may say more."))
    }

    /// Waits for the operation that a successful response has announced.
    pub async fn wait_for_operation(&self, accepted: &Response) -> Result<()> {
        let service = &self.driver.service;
        // Without an operation to poll, the cluster's own state has to tell.
        let Some(operation) = service.ticket(accepted) else { return Ok(()) };
        let poll = Request::new(Method::GET, operation.url.clone());
        let mut backoff = Self::poll_backoff();
        let mut retry_after = accepted.retry_after();
        let mut unknown_polls = 0;
        while unknown_polls < MAX_UNKNOWN_OPERATION_POLLS {
            backoff.wait(retry_after).await;
            let response =
                self.retry_during_outage(|| service.client().send_expecting(&poll, &[403, 404])).await?;
            match response.status {
                // An account may be allowed a cluster and not its operations, which says nothing of the work.
                403 => break,
                404 => unknown_polls += 1,
                _ => match service.outcome(&operation, &response) {
                    OperationState::Running => self.report("under way"),
                    OperationState::Done => break,
                    OperationState::Failed(reason) => return Err(self.work_failed(&reason)),
                },
            }
            retry_after = response.retry_after();
        }
        Ok(())
    }

    /// Sends a change once, and waits either for its work or for the delay before the next attempt.
    async fn attempt(&self, request: &Request, retries: &mut Retries) -> Result<Attempt> {
        let client = self.driver.service.client();
        let earlier_attempts = retries.failed.count() + retries.busy.count();
        let (error, retry_after) = match client.send_at_most_once(request, earlier_attempts).await {
            Ok(response) if response.is_success() => {
                let redacted =
                    |error: Error| Error { message: without_secrets(error.message, request, &[]), ..error };
                self.wait_for_operation(&response).await.map_err(redacted)?;
                return Ok(Attempt::Done);
            }
            Ok(response) if response.status == 404 && request.method == Method::DELETE => {
                return Ok(Attempt::Done);
            }
            Ok(response) if client.adapter.is_busy(&response) || response.status == 429 => {
                self.report("waiting for its turn");
                retries.busy.wait(response.retry_after()).await;
                return Ok(Attempt::Retry);
            }
            Ok(response) if response.is_transient() || response.status == 412 => {
                (client.status_error(&response), response.retry_after())
            }
            Ok(response) => return Err(client.status_error(&response)),
            Err(unanswered) => (unanswered.error, None),
        };
        if retries.failed.count() >= MAX_RETRIES || error.code == Code::Denied {
            return Err(error);
        }
        tracing::warn!(cluster = self.target.cluster.name, %error, "a change failed, and may be sent again");
        retries.failed.wait(retry_after).await;
        Ok(Attempt::Retry)
    }

    /// Sends requests until the cluster is in the desired state.
    ///
    /// Each request is made from a fresh description of the cluster, so it undoes nobody's change, and one whose
    /// response was lost is not repeated.
    pub async fn reconcile(&self, handle: &str, desired: &DesiredState<'_>) -> Result<()> {
        let mut last: Option<Completed> = None;
        let mut retries = Retries::new();
        let mut backoff = Self::poll_backoff();
        let mut remote = self.wait_until_idle(handle).await?;
        let is_repair = matches!(desired, DesiredState::Sound);
        let may_stay_failed = self.require_not_failed(&remote).is_err() && !is_repair;
        for _ in 0..MAX_ROUNDS {
            let next = self.retry_during_outage(|| self.driver.service.next_call(&remote, desired)).await?;
            let Some(request) = next else {
                return if may_stay_failed { Ok(()) } else { self.require_not_failed(&remote) };
            };
            match last.as_ref().filter(|last| last.request.repeats(&request)) {
                Some(_) if is_repair => return self.require_not_failed(&remote),
                // The change does not show yet. The next would be made from the old state, and undo this one.
                Some(last) if last.at.elapsed() < PROPAGATION_TIMEOUT => backoff.wait(None).await,
                Some(_) => break,
                None => {
                    if self.attempt(&request, &mut retries).await? == Attempt::Done {
                        last = Some(Completed { request, at: Instant::now() });
                        retries = Retries::new();
                    }
                }
            }
            remote = self.wait_until_idle(handle).await?;
        }
        Err(self.work_failed("it never comes to the state that was asked for"))
    }

    /// Repeats a request that does no harm if it arrives twice, until its work is done.
    pub async fn send_until_done(&self, request: &Request) -> Result<()> {
        let mut retries = Retries::new();
        while self.attempt(request, &mut retries).await? == Attempt::Retry {}
        Ok(())
    }

    /// Deletes the cluster with that handle, and waits until it is gone.
    pub async fn remove(&self, handle: &str) -> Result<()> {
        let service = &self.driver.service;
        let mut is_accepted = false;
        let mut retries = Retries::new();
        let mut backoff = Self::poll_backoff();
        while let Some(remote) = self.retry_during_outage(|| service.get(handle)).await? {
            if is_accepted || remote.standing.is_deleting() {
                backoff.wait(None).await;
                continue;
            }
            // Whatever a service says to refuse it, a delete may be allowed once other work has ended.
            if matches!(remote.standing.state, ServiceState::Working(_)) && retries.failed.count() > 0 {
                self.wait_until_idle(handle).await.or_debug("waiting for other work before a delete");
            }
            is_accepted = self.attempt(&service.deletion(handle), &mut retries).await? == Attempt::Done;
        }
        Ok(())
    }
}
